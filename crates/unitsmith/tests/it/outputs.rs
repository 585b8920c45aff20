//! The files that options name: links, pipes and modes are the user's, and stay.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use unitsmith_testkit::commit;

use crate::sandbox::Sandbox;

/// Each command, up to the name of its file, with a word of what it writes.
const COMMANDS: [(&str, &str); 3] = [
    ("check --report json=", "\"findings\""),
    ("export starter --sbom=", "CycloneDX"),
    ("kustomize build plain --output=", "ConfigMap"),
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::starter();
    sandbox.write("plain/kustomization.yaml", "configMapGenerator: [{name: a}]");
    commit(&sandbox.path("."));
    sandbox
}

#[test]
fn a_link_stays_and_its_file_keeps_its_mode() {
    for (command, word) in COMMANDS {
        let sandbox = sandbox();
        for name in ["private", "twin"] {
            sandbox.write(name, "old");
            fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o640)).unwrap();
        }
        symlink("private", sandbox.path("link")).unwrap();
        symlink("later", sandbox.path("../dangling")).unwrap();
        fs::hard_link(sandbox.path("twin"), sandbox.path("second")).unwrap();
        for (named, written) in
            [("link", "private"), ("../dangling", "../later"), ("second", "twin")]
        {
            sandbox.run(&format!("{command}{named}")).ok();
            assert!(sandbox.read(written).contains(word), "{command}{named}");
        }
        assert!(sandbox.path("link").is_symlink() && sandbox.path("../dangling").is_symlink());
        for name in ["private", "twin"] {
            assert_eq!(sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o640);
        }
        symlink("circle", sandbox.path("circle")).unwrap();
        sandbox.run(&format!("{command}circle")).exits(2).says("circle");
    }
}

#[test]
fn a_pipe_and_a_descriptor_are_written_to() {
    for (command, word) in COMMANDS {
        let Some(sandbox) = sandbox().with_tool("mkfifo") else { return };
        sandbox.shell("mkfifo pipe").ok();
        let pipe = sandbox.path("pipe");
        let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
        sandbox.run(&format!("{command}pipe")).ok();
        assert!(sandbox.path("pipe").metadata().unwrap().file_type().is_fifo());
        assert!(reader.join().unwrap().contains(word));

        sandbox.shell(&format!("unitsmith {command}/dev/fd/3 3>&1 >log")).ok().says(word);
        sandbox.shell(&format!("{{ unitsmith {command}/dev/stdout; echo last; }} >log")).ok();
        assert!(sandbox.read("log").contains(word) && sandbox.read("log").ends_with("last\n"));
        sandbox.shell(&format!("echo first >log; unitsmith {command}/dev/fd/3 3>>log")).ok();
        let log = sandbox.read("log");
        assert!(log.starts_with("first\n") && log.contains(word), "{log}");
    }
}
