//! The commands of the README and of the tutorial, as a reader would type them.

use unitsmith_testkit::{Registry, commit, git, repository};

use crate::sandbox::Sandbox;

pub(crate) fn reader(sandbox: Sandbox) -> Option<Sandbox> {
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    ["git", "sed", "mv", "mkdir", "cat"].into_iter().try_fold(sandbox, Sandbox::with_tool)
}

/// The part of a page between two headings.
pub(crate) fn part(page: &str, from: &str, to: &str) -> String {
    let page = std::fs::read_to_string(repository().join(page)).unwrap();
    page.split_once(from).unwrap().1.split_once(to).unwrap().0.into()
}

/// A block is commands, or else lines that earlier commands have printed, up to any `…`.
pub(crate) fn follow(sandbox: &Sandbox, text: &str) {
    let mut printed = String::new();
    for block in text.split("```").skip(1).step_by(2) {
        if let Some(commands) = block.strip_prefix("sh\n") {
            let script = commands.lines().map(|line| match line.strip_suffix("# exits 1") {
                Some(failing) => format!("code=0; {failing} || code=$?; test $code = 1\n"),
                None => format!("{line}\n"),
            });
            let script = format!("cd platform 2>&- || true\n{}", script.collect::<String>());
            printed += &sandbox.shell(&script).ok().to_string();
        } else {
            for line in block.lines().map(|line| line.trim_end_matches('…')) {
                assert!(printed.contains(line), "no {line:?} in:\n{printed}");
            }
        }
    }
}

#[test]
fn the_readme_leads_from_nothing_to_a_published_release() {
    let (Some(sandbox), Some(registry)) = (Sandbox::mirrored().and_then(reader), Registry::open())
    else {
        return;
    };
    let text = part("README.md", "## From nothing", "## Limits");
    let sandbox = sandbox.env("UNITSMITH_PLAIN_HTTP", &registry.host);
    follow(&sandbox, &text.replace("registry.example.com", &registry.host));
    assert!(sandbox.read("platform/flux.yaml").contains("kind: OCIRepository"));
}

/// The tutorial as far as its plan's commits, with what each command has printed checked.
fn through_the_tutorial() -> Option<Sandbox> {
    let sandbox = Sandbox::catalog_with_history().and_then(reader)?;
    commit(&sandbox.path("."));
    follow(&sandbox, &part("docs/tutorial.md", "# Tutorial", "## Rehearse"));
    Some(sandbox)
}

#[test]
fn the_tutorials_commands_do_what_it_says_and_an_api_server_takes_each_step() {
    let Some(sandbox) = through_the_tutorial() else { return };
    assert!(sandbox.read("plan.md").contains("```mermaid"));
    assert_eq!(git(&sandbox.path("."), "rev-list --count start..HEAD").trim(), "7");
    let side = |back: usize| format!("management-legacy@HEAD~{back}");
    for back in (0..7).rev() {
        git(&sandbox.path("."), &format!("checkout --quiet tutorial~{back}"));
        sandbox.run("build management-legacy --out ../dist").ok();
        sandbox.run("snapshot --check").ok();
    }
    let with_server =
        sandbox.with_tool("etcd").and_then(|with_etcd| with_etcd.with_tool("kube-apiserver"));
    let Some(sandbox) = with_server else { return };
    for back in 0..7 {
        sandbox.run(&format!("rehearse {} {}", side(back + 1), side(back))).ok();
    }
}
