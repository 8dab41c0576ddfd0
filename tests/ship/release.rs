//! `scripts/release.sh`, and the download that `prove/action.yml` makes of its result.

use crate::scripts::Project;
use std::sync::{Arc, Mutex};
use yoke_testkit::http::{Response, Server};
use yoke_testkit::{Scratch, Yoke};

fn image(digit: &str) -> String {
    format!("localhost/acme/yoke-action@sha256:{}", digit.repeat(64))
}

#[test]
#[ignore = "needs bash and GNU tools"]
fn the_major_tag_moves_to_a_commit_that_names_the_image_by_digest() {
    let project = Project::at("1.9.0");
    let repo = &project.0;
    for (version, digit) in [("1.9.0", "a"), ("1.10.0", "b")] {
        project.raise_to(version);
        let archive = project.pack(version);
        assert_eq!(
            project.release(&["version"]).exits(0).stdout.trim(),
            version
        );
        assert_eq!(
            project.release(&["notes"]).exits(0).stdout.trim(),
            format!("News of {version}.")
        );
        project
            .release(&[
                "pin",
                "dist",
                &image(digit),
                "http://127.0.0.1/acme/releases/download/v",
            ])
            .exits(0);

        assert_eq!(
            repo.git(&["rev-parse", "v1"]),
            repo.git(&["rev-parse", &format!("v{version}")])
        );
        assert_eq!(
            repo.git(&["rev-parse", "v1^"]),
            repo.git(&["rev-parse", "main"])
        );
        assert_eq!(
            repo.git(&["diff", "--name-only", "main", "v1"]),
            ".pre-commit-hooks.yaml\nCargo.toml\naction.yml\npyproject.toml\nrelease/SHA256SUMS\nrelease/url"
        );
        assert!(
            repo.git(&["show", "v1:action.yml"])
                .contains(&format!("  image: docker://{}\n", image(digit)))
        );
        assert!(
            repo.read("Cargo.toml")
                .contains("\nrepository = \"http://127.0.0.1/acme\"\n")
        );
        assert!(
            repo.read("pyproject.toml")
                .contains(&format!("yoke-action=={version}"))
        );
        assert!(!repo.read(".pre-commit-hooks.yaml").contains("rust"));
        Yoke::new("sha256sum", repo.path().join("dist"))
            .run(&["-c", "SHA256SUMS"])
            .exits(0)
            .says(&archive);
        repo.switch("main");
    }
    project
        .release(&["version"])
        .exits(1)
        .says("v1.10.0 is released already");
    project.raise_to("1.9.1");
    project
        .release(&["pin", "dist", &image("c"), "x"])
        .exits(1)
        .says("v1.10.0 is released already");
}

#[test]
#[ignore = "needs bash and GNU tools"]
fn a_release_that_is_not_ready_changes_nothing() {
    Project::at("1.0.0-rc1")
        .release(&["version"])
        .exits(1)
        .says("write it as X.Y.Z");
    let project = Project::at("1.0.0");
    project
        .release(&["pin", "dist", &image("a"), "x"])
        .exits(1)
        .says("holds no binary");
    project.pack("binary");
    project
        .release(&["pin", "dist", "localhost/yoke:latest", "x"])
        .exits(1)
        .says("by digest");
    project
        .release(&["pin", "dist"])
        .exits(1)
        .says("wrong arguments");
    project.0.write("LICENSE", "edited");
    project
        .release(&["pin", "dist", &image("a"), "x"])
        .exits(1)
        .says("has changes");
    project.0.commit_files(
        "Drop the notes",
        &[("CHANGELOG.md", "## 1.0.0\n\n## 0.9.0\nOld news.\n")],
    );
    project
        .release(&["pin", "dist", &image("a"), "x"])
        .exits(1)
        .says("says nothing under");
    assert_eq!(
        (
            project.0.git(&["tag"]),
            project.0.git(&["branch", "--show-current"])
        ),
        (String::new(), "main".into())
    );
}

#[test]
#[ignore = "needs bash, curl and GNU tools"]
fn a_download_is_used_only_with_the_checksum_that_the_ref_holds() {
    let project = Project::at("1.0.0");
    let pack =
        |text: &str| std::fs::read(project.0.path().join("dist").join(project.pack(text))).unwrap();
    let (swapped, released) = (
        pack("#!/bin/sh\necho swapped\n"),
        pack("#!/bin/sh\necho released\n"),
    );
    let served = Arc::new(Mutex::new(Some(released)));
    let file = Arc::clone(&served);
    let server = Server::start(move |request| {
        let found = file
            .lock()
            .unwrap()
            .clone()
            .filter(|_| request.target.starts_with("/v1.0.0/yoke-"));
        Some(found.map_or_else(|| Response::new(404, ""), |bytes| Response::new(200, bytes)))
    });
    project
        .release(&[
            "pin",
            "dist",
            &image("a"),
            &format!("{}/v1.0.0", server.url()),
        ])
        .exits(0);

    let runner = Scratch::folder();
    let script = project.0.path().join("scripts/fetch-binary.sh");
    let fetch = |folder: &str| Yoke::new("bash", &runner).run(&[script.to_str().unwrap(), folder]);
    fetch("good").exits(0);
    Yoke::new(runner.path().join("good/yoke"), &runner)
        .run(&[])
        .says("released");

    let installer = project.0.path().join("dist/install.sh");
    let install = || {
        let shell = Yoke::new("sh", &runner).env("YOKE_INSTALL_DIR", runner.path().join("bin"));
        shell.run(&[installer.to_str().unwrap()])
    };
    install().exits(0).says("is not on your PATH");

    *served.lock().unwrap() = Some(swapped);
    fetch("bad").exits(1).says("has the checksum");
    install().exits(1).says("has the checksum");
    assert!(runner.read("bin/yoke").contains("released"));
    *served.lock().unwrap() = None;
    fetch("bad").exits(1).says("cannot download");
    assert!(!runner.path().join("bad").exists());
}

#[test]
#[ignore = "needs bash, GNU tools and a static C library"]
fn a_ref_with_no_release_is_built_from_source() {
    let project = Project::at("1.0.0");
    project
        .0
        .write("src/main.rs", "fn main() { println!(\"from source\") }\n");
    project.0.write(
        "Cargo.lock",
        "version = 4\n\n[[package]]\nname = \"yoke\"\nversion = \"1.0.0\"\n",
    );
    // The toolchain itself: rustup's proxies need the real home folder.
    let toolchain = std::path::Path::new(env!("CARGO"))
        .parent()
        .unwrap()
        .display();
    let bash = project
        .bash()
        .env("CARGO_HOME", project.0.path().join("target/home"));
    let bash = bash.env("PATH", format!("{toolchain}:/usr/bin:/bin"));
    bash.run(&["scripts/fetch-binary.sh", "built"])
        .exits(0)
        .says("built from source");
    Yoke::new(project.0.path().join("built/yoke"), &project.0)
        .run(&[])
        .says("from source");
}
