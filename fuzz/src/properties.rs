//! What must hold of each parser for any bytes, beside not panicking. The fuzz targets call these,
//! and `tests/fuzz` replays `inputs/` through them.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use yoke_core::change::Snapshot;
use yoke_core::domain::Declarations;
use yoke_core::policy::Policy;
use yoke_gate::decide::syntax::{self, Command};
use yoke_plans::work::{self, Progress, Work};

pub(crate) fn command(data: &[u8]) {
    let commands = only_own_words_count(data, syntax::parse);
    for command in commands.into_iter().flatten() {
        match command {
            Command::Approve {
                commit: Some(commit),
            } => {
                assert!(commit.len() >= 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
            }
            Command::ExtendScope { files, .. } => {
                assert!(
                    !files.is_empty()
                        && files
                            .iter()
                            .flat_map(|path| path.split('/'))
                            .all(|part| part != "..")
                );
            }
            Command::Waive { reason, .. }
            | Command::Reopen { reason }
            | Command::Override { reason } => {
                assert!(!reason.trim().is_empty() && !reason.contains(['\n', '\r']));
            }
            _ => {}
        }
    }
}

pub(crate) fn trailers(data: &[u8]) {
    let found = only_own_words_count(data, |text| Declarations::read([text]));
    assert!(
        found
            .tasks
            .iter()
            .chain(&found.kinds)
            .all(|word| !word.is_empty() && !word.contains('\n'))
    );
}

/// Line ends change nothing, and nothing counts once it is quoted or fenced.
fn only_own_words_count<T: Default + PartialEq + std::fmt::Debug>(
    data: &[u8],
    read: impl Fn(&str) -> T,
) -> T {
    let raw = String::from_utf8_lossy(data);
    let (found, text) = (read(&raw), raw.replace("\r\n", "\n").replace('\r', "\n"));
    assert_eq!(read(&text.replace('\n', "\r\n")), found);
    assert_eq!(
        read(&format!("> {}", text.replace('\n', "\n> "))),
        T::default()
    );
    let fence = "~".repeat(text.matches('~').count() + 3);
    assert_eq!(read(&format!("{fence}\n{text}\n{fence}\n")), T::default());
    found
}

/// The gate records what it accepts, and must later read the same.
pub(crate) fn evidence(data: &[u8]) {
    if let Ok(evidence) = yoke_checks::evidence::parse(data) {
        assert_eq!(
            yoke_checks::evidence::parse(&serde_json::to_vec(&evidence).unwrap()).unwrap(),
            evidence
        );
    }
}

pub(crate) fn prd(data: &[u8]) {
    plan_files(
        data,
        &[
            ".yoke/prd.yaml",
            ".yoke/config.yaml",
            ".yoke/requirements.yaml",
        ],
    );
}

pub(crate) fn herder(data: &[u8]) {
    let names = ["README.md", "001-first.md", "002-second.md", "CONTEXT.md"]
        .map(|name| format!("herder-plans/{name}"));
    plan_files(data, &names.each_ref().map(String::as_str));
}

/// Form feeds part the files. However broken they are, they load, so that the pull request which
/// mends them can be judged; and marking one item done changes no other.
fn plan_files(data: &[u8], paths: &[&str]) {
    static EMPTY: LazyLock<Snapshot> = LazyLock::new(|| Snapshot::of_folder("/nonexistent"));
    static POLICY: LazyLock<Policy> =
        LazyLock::new(|| Policy::load(&EMPTY, &yoke_lang::KnownLanguages).unwrap());
    let parts = paths
        .iter()
        .zip(data.splitn(paths.len(), |byte| *byte == 0x0c));
    let files = EMPTY.edited(parts.map(|(path, bytes)| (path.to_string(), Some(bytes.to_vec()))));
    let progress = |files: &Snapshot| -> BTreeMap<String, Progress> {
        Work::load(files, &POLICY)
            .unwrap()
            .items
            .into_iter()
            .map(|item| (item.id, item.progress))
            .collect()
    };
    let mut expected = progress(&files);
    let Some(id) = expected
        .iter()
        .rfind(|(_, state)| !state.is_finished())
        .map(|(id, _)| id.clone())
    else {
        return;
    };
    let writes = work::completion(&files, &POLICY, &id).unwrap();
    if !writes.is_empty() {
        let after =
            progress(&files.edited(writes.into_iter().map(|(path, bytes)| (path, Some(bytes)))));
        // A broken item may stay open, as when two share its id and one has no flag to set.
        let is_broken = Work::load(&files, &POLICY)
            .unwrap()
            .flaws
            .iter()
            .any(|flaw| flaw.items.contains(&id));
        if !is_broken || after[&id] == Progress::Done {
            expected.insert(id, Progress::Done);
        }
        assert_eq!(after, expected);
    }
}
