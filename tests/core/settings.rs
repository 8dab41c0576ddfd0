//! `.yoke/gate.yaml` and CODEOWNERS.

use yoke_core::change::Snapshot;
use yoke_core::policy::codeowners::CodeOwners;
use yoke_testkit::{Scratch, yoke};

const SETTINGS: &str = ".yoke/gate.yaml";

fn with_settings(bytes: impl AsRef<[u8]>) -> Scratch {
    let repo = Scratch::with(&[]);
    repo.write(SETTINGS, bytes).commit("Settings");
    repo.branch("pr").commit_files("Edit", &[("a.txt", "a\n")]);
    repo
}

#[test]
fn settings_read_the_same_however_they_were_saved() {
    let text = "# ours\nwork:\n  required: true\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        text.into(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        utf16,
    ] {
        yoke!(&with_settings(bytes))
            .run(&["check"])
            .exits(1)
            .says("work/");
    }
    for empty in ["", "# nothing yet\n", "approval:\n  # count: 2\n"] {
        yoke!(&with_settings(empty)).run(&["check"]).exits(0);
    }
    yoke!(&with_settings("approval:\nwork:\n  required: true\n"))
        .run(&["check"])
        .exits(1)
        .says("work/");
    let pasted = [
        ("mode:\u{a0}enforce\n", "no-break space"),
        ("```yaml\nmode: enforce\n```\n", "code fence"),
        ("approval: {count: '2'}", "whole number"),
    ];
    for (text, cause) in pasted {
        yoke!(&with_settings(text))
            .run(&["check"])
            .exits(2)
            .says(cause);
    }
    yoke!(&with_settings("aproval:\n"))
        .run(&["check"])
        .exits(2)
        .says("did you mean `approval`?");
}

#[test]
fn a_wrong_setting_gets_its_line_and_remedy() {
    let deep = format!("branches: {}{}", "[".repeat(5000), "]".repeat(5000));
    for (text, message) in [
        (
            "mode: enforce\naproval:\n  count: 2\n",
            "gate.yaml:2: unknown key `aproval`; did you mean `approval`?",
        ),
        (
            "approval:\n  required: on_risk\n",
            "gate.yaml:2: unknown value `on_risk`; did you mean `on-risk`?",
        ),
        ("approval:\n  count: two\n", "gate.yaml:2:"),
        ("mode: advisory\nmode: enforce\n", "gate.yaml:2:"),
        ("approval:\n  count: 0\n", "use 1 or more"),
        ("state-branch: a..b\n", "git does not allow"),
        (
            "approval:\n  codeowners: true\n",
            "there is no CODEOWNERS file",
        ),
        (&deep, "gate.yaml:1:"),
    ] {
        yoke!(&with_settings(text))
            .run(&["check"])
            .exits(2)
            .says(message);
    }
    yoke!(&with_settings(b"# caf\xe9\n"))
        .run(&["check"])
        .exits(2)
        .says("gate.yaml:1:")
        .says("save the file as UTF-8");
    yoke!(&with_settings(vec![b'#'; 17 << 20]))
        .run(&["check"])
        .exits(2)
        .says("over the limit of 16 MiB");
}

#[test]
fn only_the_change_that_mends_broken_settings_is_judged() {
    let repo = with_settings("mode: [\n");
    yoke!(&repo)
        .run(&["check"])
        .exits(2)
        .says("only a change that mends them");
    repo.commit_files("Still broken", &[(SETTINGS, "mode: {\n")]);
    yoke!(&repo).run(&["check"]).exits(2).says("still broken");
    repo.commit_files("Mend", &[(SETTINGS, "work:\n  required: true\n")]);
    let rules = yoke!(&repo)
        .run(&["check", "--format", "json"])
        .exits(0)
        .rules();
    assert!(
        rules.contains(&"warning policy/mends-settings".into()),
        "{rules:?}"
    );
}

#[test]
fn the_last_matching_line_of_codeowners_wins() {
    let text = "\u{feff}* @All\r\n*.js\t@js # scripts\n/build/logs/ @logs\ndocs/* @docs\napps/ @org/apps a@example.com\n/apps/free\nmy\\ dir/ @space\n/pages/[id].ts @page\n";
    let folder = Scratch::folder();
    let owners = CodeOwners::load(&Snapshot::of_folder(
        folder.write(".github/CODEOWNERS", text).path(),
    ))
    .unwrap();
    for (path, expected) in [
        ("a.rs", "all"),
        ("x/y.js", "js"),
        ("build/logs/a/b", "logs"),
        ("x/build/logs/a", "all"),
        ("docs/a.md", "docs"),
        ("docs/a/b.md", "all"),
        ("x/apps/a", "org/apps a@example.com"),
        ("apps/free/a", ""),
        ("my dir/a", "space"),
        ("pages/[id].ts", "page"),
    ] {
        assert_eq!(owners.of(path).join(" "), expected, "{path}");
    }
    folder.write(".github/CODEOWNERS", "* @all\nsrc/ alice\n");
    let owners = CodeOwners::load(&Snapshot::of_folder(folder.path())).unwrap();
    assert_eq!(owners.of("src/a"), ["all"]);
    let error = owners.problems[0].to_string();
    assert!(
        error.starts_with(".github/CODEOWNERS:2: `alice` is no owner"),
        "{error}"
    );
}
