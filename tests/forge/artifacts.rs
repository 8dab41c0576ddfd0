//! Artifacts, which the pull request's own code made.

use crate::support::*;
use serde_json::json;
use std::io::Write;
use yoke_testkit::github::{Fault, GitHub, When};
use yoke_testkit::http::Response;
use zip::write::SimpleFileOptions;

fn with_run() -> (GitHub, u64) {
    let hub = with_pull();
    let run = hub.start_run("prove.yml", "pull_request", "work");
    (hub, run)
}

#[test]
fn the_newest_artifact_of_its_name_is_read_until_it_expires() {
    let (hub, run) = with_run();
    hub.upload(run, "evidence", &[("evidence.json", b"old")]);
    hub.upload(
        run,
        "evidence",
        &[("evidence.json", b"new"), ("ui/é.png", b"\0")],
    );
    hub.upload(run, "other", &[("evidence.json", b"other")]);
    let forge = connect(&hub);
    // The stand-in fails the test if the token follows the redirect.
    let files = forge.artifact(run, "evidence").unwrap().unwrap();
    assert_eq!(
        files,
        [
            ("evidence.json".into(), b"new".to_vec()),
            ("ui/é.png".into(), vec![0])
        ]
        .into()
    );
    assert_eq!(forge.artifact(run, "missing").unwrap(), None);
    hub.on(
        When::next("GET", "/zip"),
        Fault::before(|hub| hub.expire_artifacts()),
    );
    for _ in 0..2 {
        assert_eq!(forge.artifact(run, "evidence").unwrap(), None);
    }
}

#[test]
fn a_download_must_match_its_digest() {
    let (hub, run) = with_run();
    hub.upload(run, "other", &[("evidence.json", b"swapped")]);
    let id = hub.upload(run, "evidence", &[("evidence.json", b"true")]);
    let digest = format!(
        "sha256:{}",
        yoke_core::domain::sha256(&hub.state().artifacts[1].zip)
    );
    let listed = json!({ "id": id, "name": "evidence", "size_in_bytes": 100, "expired": false, "digest": digest });
    let listed = Response::json(200, &json!({ "artifacts": [listed] }));
    hub.on(
        When::next("GET", "/artifacts?").always(),
        Fault::Reply(listed),
    );
    let swapped = Fault::Reply(Response::new(200, hub.state().artifacts[0].zip.clone()));
    hub.on(When::next("GET", "/storage/"), swapped.clone());
    assert_eq!(
        connect(&hub).artifact(run, "evidence").unwrap().unwrap()["evidence.json"],
        b"true"
    );
    hub.on(When::next("GET", "/storage/").always(), swapped);
    fails(
        connect(&hub).artifact(run, "evidence"),
        "does not match its digest",
    );
}

#[test]
fn unsafe_names_and_links_are_refused() {
    let (hub, run) = with_run();
    let forge = connect(&hub);
    for name in [
        "../up",
        "/root",
        "a/../../up",
        "a\\b",
        "C:x",
        "a\nb",
        "a//b",
        "./a",
    ] {
        hub.upload(run, "evidence", &[(name, b"x")]);
        fails(forge.artifact(run, "evidence"), "unsafe name");
    }
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.add_symlink("evidence.json", "elsewhere", SimpleFileOptions::default())
        .unwrap();
    hub.state().artifacts.last_mut().unwrap().zip = zip.finish().unwrap().into_inner();
    fails(forge.artifact(run, "evidence"), "is a link");
    hub.state().artifacts.last_mut().unwrap().zip = b"no zip".to_vec();
    fails(forge.artifact(run, "evidence"), "not a zip file");
}

#[test]
fn bombs_are_refused() {
    let (hub, run) = with_run();
    let forge = connect(&hub);
    let names: Vec<_> = (0..2001).map(|n| n.to_string()).collect();
    hub.upload(
        run,
        "evidence",
        &Vec::from_iter(names.iter().map(|name| (name.as_str(), &b""[..]))),
    );
    fails(forge.artifact(run, "evidence"), "more than 2000 files");

    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("0", SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![0; 8 << 20]).unwrap();
    // Entries that share their bytes cost the sender nothing.
    (1..40).for_each(|n| zip.shallow_copy_file("0", &n.to_string()).unwrap());
    hub.state().artifacts.last_mut().unwrap().zip = zip.finish().unwrap().into_inner();
    fails(
        forge.artifact(run, "evidence"),
        "unpacks to more than 256 MiB",
    );
}
