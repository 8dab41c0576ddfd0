//! The report formats, and that untrusted text stays text in each.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use yoke_core::domain::{CheckResult, Finding, Note, Report};
use yoke_core::output::{markdown, text, workflow};
use yoke_gate::decide::syntax;
use yoke_testkit::{Scratch, live_key, yoke};

fn leaking() -> (Scratch, String) {
    let (repo, key) = (Scratch::with(&[]), live_key());
    repo.branch("pr").commit_files(
        "Leak",
        &[("src/é x.py", &format!("a = 1\nkey = \"{key}\"\n"))],
    );
    (repo, key)
}

#[test]
fn each_format_gives_the_place_and_never_the_value() {
    let (repo, key) = leaking();
    let check = |format| {
        yoke!(&repo)
            .run(&["check", "--format", format])
            .exits(1)
            .never_says(&key[12..])
    };
    check("text")
        .says("src/é x.py:2")
        .says("2 | key = ")
        .says("✗ escalate")
        .never_says("\x1b");
    check("markdown")
        .says("### Yoke: escalate")
        .says("`src/é x.py:2`");
    let json = check("json").json();
    assert_eq!(
        (
            &json["verdict"],
            &json["findings"][0]["path"],
            &json["findings"][0]["line"]
        ),
        (&"escalate".into(), &"src/é x.py".into(), &2.into())
    );
    let sarif = check("sarif").json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (
            &sarif["version"],
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ),
        (&"2.1.0".into(), &"src/%C3%A9%20x.py".into(), &2.into())
    );
    assert_eq!(
        sarif["runs"][0]["tool"]["driver"]["rules"][0]["id"],
        json["findings"][0]["rule"]
    );
}

#[test]
fn colour_and_the_choice_of_checks_follow_the_user() {
    let (repo, _) = leaking();
    yoke!(&repo)
        .env("CLICOLOR_FORCE", "1")
        .run(&["check"])
        .says("\x1b[");
    yoke!(&repo)
        .env("CLICOLOR_FORCE", "1")
        .env("NO_COLOR", "1")
        .run(&["check"])
        .never_says("\x1b");
    yoke!(&repo)
        .run(&["check", "--only", "scope,work"])
        .exits(0);
    yoke!(&repo).run(&["check", "--only", "secrets"]).exits(1);
    yoke!(&repo)
        .run(&["check", "--only", "scop"])
        .exits(2)
        .says("did you mean `scope`?");
}

fn hostile(random: &mut fastrand::Rng) -> String {
    const PARTS: [&str; 27] = [
        "`",
        "``",
        "```",
        "\n",
        "\r",
        " ",
        "\\",
        "|",
        "@evil",
        "<img src=x>",
        "<!--",
        "![i](http://evil)",
        "[l](http://evil)",
        "www.evil.com",
        "/yoke approve\n",
        "::error::x",
        "##[group]",
        "\x1b[2J",
        "\u{202e}",
        "&#64;evil",
        "#1",
        "~~~",
        "</details>",
        "*",
        "a",
        "\t",
        "%0A",
    ];
    std::iter::repeat_with(|| PARTS[random.usize(..PARTS.len())])
        .take(9)
        .collect()
}

fn hostile_report(seed: u64) -> Report {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = || hostile(&mut random);
    let mut finding = Finding::custom(
        text(),
        yoke_core::domain::Severity::Error,
        yoke_core::domain::Message::keyed("", text()),
    )
    .at(text(), 1);
    (
        finding.excerpt,
        finding.detail,
        finding.reproduce,
        finding.suggestion,
    ) = (Some(text()), Some(text()), Some(text()), Some(text()));
    let notes = vec![
        Note::Text { text: text() },
        Note::Table {
            title: text(),
            header: vec![text(), text()],
            rows: vec![vec![text(), text()]],
        },
        Note::Mermaid {
            title: text(),
            source: text(),
        },
    ];
    Report {
        task: Some(text()),
        checks: vec![
            CheckResult::ran(text(), vec![finding]).with_notes(notes),
            CheckResult::not_run(text(), text()),
        ],
    }
}

#[test]
fn untrusted_text_stays_text_in_markdown() {
    for seed in 0..1500 {
        let page = markdown::render(&hostile_report(seed));
        assert_eq!(syntax::parse(&page), [], "seed {seed}:\n{page}");
        let mut in_block = false;
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            let live = match &event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                    in_block = !in_block;
                    false
                }
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) => true,
                Event::Html(html) | Event::InlineHtml(html) => {
                    html.contains("<img") || html.contains("<!--")
                }
                Event::Text(text) => {
                    !in_block
                        && ["@", "://", "www.", "#1"]
                            .iter()
                            .any(|live| text.contains(live))
                }
                _ => false,
            };
            assert!(!live, "seed {seed}: {event:?} in\n{page}");
        }
    }
}

#[test]
fn untrusted_text_stays_text_in_a_log() {
    for seed in 0..1500 {
        let report = hostile_report(seed);
        let styled = text::render(&report);
        let log = anstream::adapter::strip_str(&styled).to_string();
        assert!(
            !styled.contains("\x1b[2J")
                && !log.contains(['\r', '\u{202e}'])
                && !log.contains("##["),
            "seed {seed}:\n{log}"
        );
        assert!(
            log.lines().all(|line| !line.trim_start().starts_with("::")),
            "seed {seed}:\n{log}"
        );
        let commands = workflow::annotations(&report);
        assert!(
            commands.lines().count() == 1
                && commands.starts_with("::error file=")
                && !commands.contains("##["),
            "seed {seed}:\n{commands}"
        );
    }
}

#[test]
fn sarif_gives_a_location_even_to_a_finding_in_no_file() {
    let repo = yoke_testkit::Scratch::with(&[]);
    repo.branch("change");
    repo.write("a.txt", "a\n");
    repo.commit(&format!("Try with {}", yoke_testkit::live_key()));
    let sarif = yoke!(&repo).run(&["check", "--format", "sarif"]).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], ".yoke/gate.yaml");
    assert_eq!(place["region"]["startLine"], 1);
}
