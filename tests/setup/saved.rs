//! Every file that users write reads the same however an editor saves it, or is refused with the cause.

use crate::samples::{self, Sample};
use yoke_testkit::github::GitHub;
use yoke_testkit::{Ran, Scratch, Yoke, yoke};

type Save = fn(&str) -> Vec<u8>;

const SAME: [(&str, Save); 6] = [
    ("Notepad", |text| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into()
    }),
    ("PowerShell", |text| {
        utf16(
            &format!("\u{feff}{}", text.replace('\n', "\r\n")),
            u16::to_le_bytes,
        )
    }),
    ("UTF-16, big end first", |text| {
        utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)
    }),
    ("old Mac line ends, and none at the end", |text| {
        text.trim_end().replace('\n', "\r").into()
    }),
    ("trailing blanks", |text| {
        (text.replace('\n', " \t\n") + "\n\n").into()
    }),
    ("tabs", |text| {
        if text.starts_with('{') {
            text.replace("  ", "\t")
        } else {
            text.replace("  @", "\t@")
        }
        .into()
    }),
];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// Runs the command with `bytes` in the sample's place, under a cap of 512 MB.
fn read(repo: &Scratch, sample: &Sample, bytes: impl AsRef<[u8]>, command: &[&str]) -> Ran {
    repo.write(&sample.path, bytes);
    let capped = [
        "-c",
        "ulimit -d 500000; exec \"$0\" \"$@\"",
        env!("CARGO_BIN_EXE_yoke"),
    ];
    let ran = Yoke::new("sh", repo)
        .env("RAYON_NUM_THREADS", "2")
        .run(&[&capped, command].concat());
    repo.write(&sample.path, &sample.text);
    ran
}

/// Checks each case of each sample, and reports all that went wrong at once.
fn for_each(check: impl Fn(&Scratch, &Sample, &mut Vec<String>)) {
    let (repo, mut wrong) = (samples::project(), Vec::new());
    for sample in samples::all() {
        check(&repo, &sample, &mut wrong);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// What is wrong with `ran`, if it is no refusal that names the file and the cause.
fn unless_refused(sample: &Sample, case: &str, ran: &Ran, cause: &str) -> Option<String> {
    let (name, text) = (sample.path.rsplit('/').next().unwrap(), ran.text());
    let refused = matches!(ran.code, 1 | 2)
        && text.contains(name)
        && text.contains(cause)
        && text.len() < 20_000;
    (!refused).then(|| {
        format!(
            "{}, {case}: exit {}, expected {cause:?} in:\n{text:.1500}",
            sample.path, ran.code
        )
    })
}

#[test]
fn the_samples_are_sound() {
    let repo = samples::project();
    for command in [
        &["state", "verify"][..],
        &["prd", "check"],
        &["plan", "validate"],
        &["task", "new", "Next"],
    ] {
        yoke!(&repo).run(command).exits(0);
    }
    yoke!(&repo).run(&["doctor"]).says("✓ settings");
}

#[test]
fn a_file_has_the_same_effect_however_it_is_saved() {
    for_each(|repo, sample, wrong| {
        let Some((command, shown)) = sample.effect else {
            return;
        };
        for (case, save) in SAME {
            let text = read(repo, sample, save(&sample.text), command).text();
            wrong.extend(
                (!text.contains(shown))
                    .then(|| format!("{}, {case}: no {shown:?} in:\n{text}", sample.path)),
            );
        }
    });
}

#[test]
fn a_mistake_gets_the_same_message_and_line_however_the_file_is_saved() {
    for_each(|repo, sample, wrong| {
        let mistaken = sample.text.replacen(sample.slip[0], sample.slip[1], 1);
        let plain = read(repo, sample, &mistaken, sample.command);
        wrong.extend(unless_refused(sample, "a mistake", &plain, ""));
        for (case, save) in SAME {
            let (text, plain) = (
                read(repo, sample, save(&mistaken), sample.command).text(),
                plain.text(),
            );
            wrong.extend(
                (text != plain)
                    .then(|| format!("{}, {case}:\n{text}\nand not:\n{plain}", sample.path)),
            );
        }
    });
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    for_each(|repo, sample, wrong| {
        let text = &sample.text;
        let mut cases = vec![
            (
                "Windows-1252",
                [text.as_bytes(), b"caf\xe9\n"].concat(),
                "save the file as UTF-8",
            ),
            (
                "UTF-16 with no mark",
                utf16(text, u16::to_le_bytes),
                "save the file as UTF-8",
            ),
        ];
        let conflict = format!("<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n").into();
        if sample.path.ends_with(".json") {
            cases.extend([
                ("a merge conflict", conflict, "merge conflict"),
                ("a comment", format!("// Ours\n{text}").into(), "comment"),
                (
                    "a last comma",
                    format!("{},}}", text.trim_end().strip_suffix('}').unwrap()).into(),
                    "trailing comma",
                ),
                (
                    "curly quotes",
                    text.replacen('"', "“", 1).into(),
                    "straight",
                ),
                ("emptied", Vec::new(), "empty"),
            ]);
        } else if sample.path.ends_with(".yaml") {
            cases.extend([
                ("a merge conflict", conflict, "merge conflict"),
                ("tabs", text.replace("\n  ", "\n\t").into(), "tab"),
            ]);
        }
        for (case, bytes, cause) in cases {
            wrong.extend(unless_refused(
                sample,
                case,
                &read(repo, sample, bytes, sample.command),
                cause,
            ));
        }
    });
}

#[test]
fn past_a_limit_a_file_is_refused_within_512_mb() {
    for_each(|repo, sample, wrong| {
        let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
        let dense = |length: usize| format!("[{}0]", "0,".repeat(length / 2 - 1000));
        let mut cases = vec![(
            "one byte too large",
            "\n".repeat(sample.limit + 1),
            "over the limit",
        )];
        // Under a key that nothing reads, the depth is as dangerous.
        if sample.path.ends_with(".json") {
            let holding =
                |value: String| sample.text.replacen('{', &format!("{{\"x\": {value},"), 1);
            cases.push(("too deep", holding(nested(100_000)), "nests"));
            cases.extend(
                (sample.limit > 4 << 20)
                    .then(|| ("too many values", holding(dense(4 << 20)), "values")),
            );
        } else if sample.path.ends_with(".yaml") {
            cases.push(("too deep", format!("{}\n", "- ".repeat(100_000)), ""));
        }
        for (case, text, cause) in cases {
            wrong.extend(unless_refused(
                sample,
                case,
                &read(repo, sample, text, sample.command),
                cause,
            ));
        }
    });
}

#[test]
fn codeowners_from_notepad_still_names_the_approver() {
    let owners = "\u{feff}*\t@Bob \r\n";
    let github = GitHub::start(&[
        (".yoke/gate.yaml", "approval: {codeowners: true}\n"),
        ("CODEOWNERS", owners),
    ]);
    github.push("docs", "Explain", &[("README.md", "# Shop\n")]);
    let (number, folder) = (github.open("agent", "docs", "Explain"), Scratch::folder());
    for (approver, state) in [("ada", "pending"), ("bob", "success")] {
        github.comment(
            number,
            approver,
            &format!("/yoke approve {}", github.head(number)),
        );
        let yoke = github
            .point(yoke!(&folder))
            .env("GITHUB_TOKEN", github.token());
        yoke.run(&["gate", "--repo", "acme/widgets", "--pr", "1"])
            .exits(0);
        assert_eq!(
            github.status(&github.head(number), "yoke").unwrap().state,
            state
        );
    }
}
