//! Node's own runner, node:test.

use super::picks::any_of;
use super::{Call, NODE_LAUNCHERS, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::tap;
use crate::shell::quoted;
use lazy_regex::regex;

pub(crate) static NODE_TEST: Runner = Runner {
    name: "node:test",
    usual_command: Some("node --test"),
    launchers: NODE_LAUNCHERS,
    is_named_by: |word, call| word == "--test" && call.has_any(&["node", "tsx"]),
    instrument,
    source: Source::Stdout(tap::read),
    filter_flags: &["--test-name-pattern"],
    pick,
    helper: Some(include_str!("node_test.mjs")),
    plain_output: Some(plain_output),
    ..USUAL
};

fn instrument(call: &mut Call, files: &ReportFiles) {
    let own_reporters = ["--test-reporter", "--test-reporter-destination"];
    call.remove_with_value(&own_reporters, |_| true);
    add_flag(call, format!("--test-reporter={}", files.quoted_helper()));
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.names() else {
        return false;
    };
    add_flag(
        call,
        format!("--test-name-pattern={}", quoted(&any_of(&names))),
    );
    // Each file costs a process, even with no test to run. A path in the call would add to these.
    let has_only_flags = call
        .texts()
        .skip_while(|word| *word != "--test")
        .all(|word| word.starts_with('-'));
    if picks.spares_other_files
        && has_only_flags
        && let Some(paths) = picks.paths()
    {
        call.push(paths.join(" "));
    }
    true
}

/// Node takes whatever follows a file's name for another file.
fn add_flag(call: &mut Call, flag: String) {
    if let Some(index) = call.position("--test") {
        call.insert(index + 1, flag);
    }
}

fn plain_output(output: &str) -> String {
    let comment = regex!(r"(?m)^# Yoke file: .*\n");
    comment.replace_all(output, "").into_owned()
}
