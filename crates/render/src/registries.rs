//! Moves a unit's images to other registries.
//!
//! An overlay maps prefixes of image names to a mirror. Names are compared in the full form that
//! Docker gives them, so `nginx` matches `docker.io`. The original of each moved image is kept, for
//! the list of what to carry into an air gap.

use std::collections::BTreeMap;

use unitsmith_model::Result;
use unitsmith_workspace::Recipe;
use unitsmith_yaml::Node;

use crate::rendered::Rendered;

/// Rewrites the images in the objects and in the recipe's declared ones, and records their origins.
pub(crate) fn apply(recipe: &Recipe, rendered: &mut Rendered) -> Result<()> {
    let mut origins = BTreeMap::new();
    let mut replace = |image: &str| {
        let moved = rewrite(&recipe.registries, image)?;
        origins.insert(moved.clone(), image.into());
        Some(moved)
    };
    let declared: Vec<_> =
        recipe.extra_images.iter().map(|image| (image, replace(image))).collect();
    rendered.extra_images =
        declared.iter().map(|(old, new)| new.as_ref().unwrap_or(old).clone()).collect();
    // Each may be spelled with or without what Docker implies.
    let spellings = |(old, new): (&String, Option<String>)| {
        let full = full_name(old);
        let short = ["", "docker.io/", "docker.io/library/"]
            .map(|implied| full.strip_prefix(implied).map(String::from));
        let all = short
            .into_iter()
            .flatten()
            .filter(|name| name.contains([':', '/']))
            .chain([old.clone()]);
        all.filter_map(|old| Some((old, new.clone()?))).collect::<Vec<_>>()
    };
    let declared: Vec<_> = declared.into_iter().flat_map(spellings).collect();
    for object in rendered
        .objects
        .iter_mut()
        .filter(|object| !recipe.registries.is_empty() && !object.is_crd())
    {
        let found = object.replace_images(&mut replace);
        if found.is_some() || !declared.is_empty() {
            let mut node = found.unwrap_or_else(|| object.node().clone());
            replace_words(&mut node, &declared);
            *object = object.with_node(&node)?;
        }
    }
    rendered.image_origins = origins;
    Ok(())
}

/// With the registry and the folder that Docker implies.
fn full_name(image: &str) -> String {
    let hub = |name: &str| {
        format!("docker.io/{}{name}", if name.contains('/') { "" } else { "library/" })
    };
    match image.split_once('/') {
        Some(("docker.io" | "index.docker.io" | "registry-1.docker.io", name)) => hub(name),
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => image.into(),
        _ => hub(image),
    }
}

/// By the longest prefix of the image's full name. None if it stays.
fn rewrite(registries: &BTreeMap<String, String>, image: &str) -> Option<String> {
    let full = full_name(image);
    let rest = |prefix: &str| {
        let borders: &[char] = if prefix.contains('/') { &['/', ':', '@'] } else { &['/'] };
        full.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(borders))
    };
    // An image that is in the mirror already, or that Flux has yet to substitute.
    if registries.values().any(|target| rest(target).is_some()) || image.starts_with('$') {
        return None;
    }
    // In sorted order a prefix comes before what extends it, so the last match is the longest.
    let longest =
        registries.iter().rev().find_map(|(from, to)| Some(format!("{to}{}", rest(from)?)));
    longest.or_else(|| Some(format!("{}/{full}", registries.get("*")?)))
}

/// A declared image is replaced wherever it stands as a word, as in a ConfigMap's file.
fn replace_words(node: &mut Node, images: &[(String, String)]) {
    node.items_mut().iter_mut().for_each(|item| replace_words(item, images));
    node.pairs_mut().iter_mut().for_each(|(_, value)| replace_words(value, images));
    let Some(text) = node.as_str().filter(|text| images.iter().any(|(old, _)| text.contains(old)))
    else {
        return;
    };
    let is_border = |letter: char| !letter.is_ascii_alphanumeric() && !"._-/:@".contains(letter);
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(is_border);
        let new = images.iter().find(|(old, _)| old == word).map_or(word, |(_, new)| new);
        format!("{new}{}", &piece[word.len()..])
    };
    *node = Node::from(text.split_inclusive(is_border).map(replace).collect::<String>())
        .placed(node.pos());
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_longest_prefix_of_the_full_name_is_replaced() {
        let registries = [
            ("docker.io", "m.io/hub"),
            ("quay.io", "m.io/q"),
            ("quay.io/a/b", "m.io/b"),
            ("*", "m.io/any"),
        ];
        let registries = registries.map(|(from, to)| (from.to_string(), to.to_string())).into();
        for (image, moved) in [
            ("nginx:1", Some("m.io/hub/library/nginx:1")),
            ("rancher/shell", Some("m.io/hub/rancher/shell")),
            ("quay.io/a/b:v1@sha256:00", Some("m.io/b:v1@sha256:00")),
            ("quay.io/a/bc:v1", Some("m.io/q/a/bc:v1")),
            ("quay.io.example.com/a:1", Some("m.io/any/quay.io.example.com/a:1")),
            ("m.io/q/a:1", None),
        ] {
            assert_eq!(super::rewrite(&registries, image).as_deref(), moved);
        }
    }
}
