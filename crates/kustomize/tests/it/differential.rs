//! Seeded random inputs, built by both tools. `UNITSMITH_SEEDS=FIRST..END` makes the run longer.

use rayon::prelude::*;
use unitsmith_testkit::{folder, seeds, tool};

use crate::oracle::{assert_none, difference, ours, theirs};
use crate::random::{self, Files, Rng};

/// `rare` are seeds that reach behaviour which the first `usual` ones do not.
fn compare(usual: u64, rare: &[u64], generate: fn(&mut Rng) -> Files) {
    let Some(kustomize) = tool("kustomize") else { return };
    let one = |seed| {
        let input = folder(generate(&mut Rng::new(seed)));
        let top = input.path().join("top");
        let (ours, expected) = (ours(&top, &[]), theirs(&kustomize, &top, &[]));
        // For some keys, and some references, kustomize's own answer varies between runs.
        let always_differs =
            || (0..5).all(|_| difference(&ours, &theirs(&kustomize, &top, &[])).is_some());
        // kustomize hashes other kinds by the lines and columns of its own tree. We refuse them.
        let is_refused = ours.as_ref().is_err_and(|error| error.contains("can get a name hash"));
        let has_crashed = expected.as_ref().is_err_and(|error| error.contains("panic: "));
        let what = difference(&ours, &expected);
        let what = what.filter(|_| !is_refused && !has_crashed && always_differs());
        (
            expected.is_ok(),
            what.map(|what| format!("seed {seed}, kept in {}: {what}", input.keep().display())),
        )
    };
    let (built, differences): (Vec<_>, Vec<_>) =
        seeds(usual).into_par_iter().chain(rare.par_iter().copied()).map(one).unzip();
    let count = built.iter().filter(|built| **built).count();
    println!("kustomize built {count} of {} inputs", built.len());
    assert_none(differences.into_iter().flatten().collect(), built.len());
    assert!(count * 10 > built.len(), "too few inputs build for the comparison to mean much");
}

#[test]
fn awkward_scalars() {
    compare(100, &[], random::scalars);
}

#[test]
fn merge_patches() {
    compare(100, &[965, 1069, 1176, 1199, 1419, 1724, 1949, 2043], random::merges);
}

#[test]
fn kustomizations() {
    compare(150, &[178, 459, 484, 492, 771, 1035, 1041, 1202, 1495], random::kustomizations);
}

#[test]
fn documents_inside_strings() {
    compare(50, &[201], random::embedded);
}

#[test]
fn labels_set_more_than_once() {
    compare(50, &[807, 1634], random::labels);
}

#[test]
fn mistakes() {
    compare(300, &[585, 822, 866, 1222, 1244, 1385, 2996, 4024, 8597, 10755], random::broken);
}

#[test]
fn slips_of_the_keyboard() {
    compare(150, &[], random::mistyped);
}

#[test]
fn damaged_yaml() {
    compare(200, &[2627, 2898], random::damaged);
}
