//! The Dockerfile's last stage, built as a release builds it, around the binary under test.

use crate::scripts::Project;
use serde_json::Value;
use yoke_testkit::github::{Event, GitHub, Method, Options, Protection, REPO};
use yoke_testkit::{Ran, Scratch, Yoke};

/// A project whose `buildah` keeps its images to itself.
struct Store(Project);

impl Store {
    fn new(binary: &[u8]) -> Self {
        let project = Project::at("1.0.0");
        let at = project.0.path().display();
        let settings = format!(
            "[storage]\ndriver = \"vfs\"\ngraphroot = \"{at}/graph\"\nrunroot = \"{at}/run\"\n"
        );
        project.0.write("storage.conf", settings);
        project.pack(binary);
        Self(project)
    }

    fn run(&self, program: &str, args: &[&str]) -> Ran {
        let folder = self.0.0.path();
        let command =
            Yoke::new(program, folder).env("CONTAINERS_STORAGE_CONF", folder.join("storage.conf"));
        command
            .env("HOME", folder)
            .env("BUILDAH_ISOLATION", "chroot")
            .run(args)
    }

    fn publish(&self, variables: &[&str]) -> Ran {
        self.run(
            "env",
            &[
                variables,
                &[
                    "bash",
                    "scripts/release.sh",
                    "image",
                    "dist",
                    "oci:published:1.0.0",
                ],
            ]
            .concat(),
        )
    }

    fn blob(&self, digest: &str) -> Value {
        serde_json::from_str(&self.0.0.read(&format!(
            "published/blobs/{}",
            digest.trim().replace(':', "/")
        )))
        .unwrap()
    }
}

#[test]
#[ignore = "needs root, buildah, and the static binary that .ci/run links"]
fn the_gate_runs_in_an_image_that_holds_only_the_binary_and_certificates() {
    let scratch = Scratch::folder();
    Yoke::new("strip", &scratch)
        .run(&["-o", "yoke", env!("CARGO_BIN_EXE_yoke")])
        .exits(0);
    let store = Store::new(&std::fs::read(scratch.path().join("yoke")).unwrap());
    // The binary under test is not optimised, and so is larger than a release may be.
    let list = store.blob(&store.publish(&["MAX_IMAGE_BYTES=30000000"]).exits(0).stdout);
    let manifest = store.blob(list["manifests"][0]["digest"].as_str().unwrap());
    let config = store.blob(manifest["config"]["digest"].as_str().unwrap());
    assert_eq!(config["config"]["Entrypoint"], serde_json::json!(["/yoke"]));
    let container = store
        .run("buildah", &["from", "--quiet", "oci:published:1.0.0"])
        .exits(0)
        .stdout;
    let files = store
        .run("buildah", &["mount", container.trim()])
        .exits(0)
        .stdout;
    let files = store
        .run(
            "find",
            &[files.trim(), "!", "-type", "d", "-printf", "%P\n"],
        )
        .stdout;
    let mut files: Vec<_> = files.lines().collect();
    files.sort_unstable();
    assert_eq!(files, ["etc/ssl/certs/ca-certificates.crt", "yoke"]);

    let hub = GitHub::start_with(
        Options {
            tls: true,
            ..Options::default()
        },
        &[],
    );
    hub.protect("main", Protection::requiring("yoke"));
    scratch.write("ca.pem", std::fs::read(hub.certificate().unwrap()).unwrap());
    let deliver = |event: Event| {
        scratch
            .write("event.json", event.payload.to_string())
            .write("output", "");
        let variables = [
            format!("GITHUB_API_URL={}", hub.api_url()),
            format!("GITHUB_SERVER_URL={}", hub.server_url()),
            format!("GITHUB_REPOSITORY={REPO}"),
            format!("GITHUB_EVENT_NAME={}", event.name),
            format!("INPUT_GITHUB-TOKEN={}", hub.token()),
            "GITHUB_EVENT_PATH=/github/workspace/event.json".into(),
            "GITHUB_OUTPUT=/github/workspace/output".into(),
            "GITHUB_WORKSPACE=/github/workspace".into(),
            "SSL_CERT_FILE=/github/workspace/ca.pem".into(),
        ];
        let volume = format!("{}:/github/workspace", scratch.path().display());
        let mut args = vec!["run", "--volume", &volume];
        args.extend(variables.iter().flat_map(|variable| ["--env", variable]));
        args.extend([container.trim(), "/yoke", "action"]);
        store.run("buildah", &args).exits(0);
        scratch.read("output")
    };
    let head = hub.push("work", "Work", &[("a.txt", "a\n")]);
    let number = hub.open("agent", "work", "Add a file");
    let outputs = deliver(hub.pull_event("pull_request", "opened", number));
    assert!(
        outputs.contains("verdict=pass\n") && outputs.contains("report=yoke-report.json\n"),
        "{outputs}"
    );
    assert!(hub.may_merge(number).is_err());
    deliver(hub.comment_event(hub.comment(number, "ada", &format!("/yoke approve {head}"))));
    hub.merge(number, "ada", Method::Squash).unwrap();
    deliver(hub.pull_event("pull_request", "closed", number));
    assert!(
        hub.file("yoke/state", ".cloverleaf/yoke/PR-1.jsonl")
            .unwrap()
            .contains("\"merge\"")
    );
}

#[test]
#[ignore = "needs root and buildah"]
fn a_release_lists_an_image_for_each_processor_and_refuses_one_over_15_mb() {
    let store = Store::new(b"small");
    let dist = store.0.0.path().join("dist");
    let archive = std::fs::read(dist.join(store.0.pack("small"))).unwrap();
    for processor in ["amd64", "arm64"] {
        store
            .0
            .0
            .write(format!("dist/yoke-linux-{processor}.tar.gz"), &archive);
    }
    let list = store.blob(&store.publish(&[]).exits(0).stdout);
    let platforms = list["manifests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|image| &image["platform"]["architecture"]);
    assert_eq!(platforms.collect::<Vec<_>>(), ["amd64", "arm64"]);

    let mut noise = vec![0; 15_000_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    Store::new(&noise)
        .publish(&[])
        .exits(1)
        .says("over the limit of 15000000");
}
