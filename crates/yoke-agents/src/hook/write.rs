//! Judges an edit before it is made.

use super::event::{FileEdit, Replacement, TextChange};
use super::{Answer, Run};
use crate::runner::Phase;
use anyhow::Result;
use std::path::{Component, Path, PathBuf};
use yoke_checks::CheckInput;
use yoke_core::change::Repo;
use yoke_core::domain::{Finding, Severity};
use yoke_core::input::{self, MAX_FILE};
use yoke_core::policy::stacks::Role;
use yoke_plans::trail::record;
use yoke_secrets::Scanner;

pub(super) fn judge(edits: &[FileEdit], folder: &Path, run: &Run) -> Result<Answer> {
    let repo = Repo::discover(folder)?;
    let root = repo.root()?.canonicalize()?;
    // Without the settings, the built-in rules still stop a key.
    let input = run.input(&repo, false);
    let mut objections = Vec::new();
    for edit in edits {
        let place = resolve(&folder.join(&edit.path));
        let Ok(inside) = place.strip_prefix(&root) else {
            continue;
        };
        let path = inside.to_string_lossy().replace('\\', "/");
        if is_never_committed(&repo, &path)? {
            continue;
        }
        let old = input::read_file(&path, &place, MAX_FILE)?.unwrap_or_default();
        let old = input::decode(&old);
        let write = Write {
            path: &path,
            old: &old,
            new: apply(&old, &edit.change),
        };
        objections.extend(write.objections(input.as_ref().ok(), run)?);
    }
    if !objections.is_empty() {
        let list = objections.join("\n- ");
        return Ok(Answer::Refuse(format!(
            "Yoke refused this edit, and nothing was written. Do not make it another way.\n- {list}"
        )));
    }
    input.map(|_| Answer::GoOn)
}

struct Write<'a> {
    path: &'a str,
    old: &'a str,
    new: String,
}

impl Write<'_> {
    fn objections(&self, input: Option<&CheckInput>, run: &Run) -> Result<Vec<String>> {
        let path = self.path;
        let mut objections = Vec::new();
        for secret in self.secrets(input)? {
            objections.push(format!(
                "{}: this would write a credential ({}). Read it from an environment variable, or from a file that git ignores. A test can build one when it runs.",
                secret.place().unwrap_or_default(),
                secret.rule
            ));
        }
        if Path::new(path).starts_with(record::FOLDER) {
            objections.push(format!(
                "{path} is Yoke's own record, and only Yoke writes it."
            ));
        }
        if let Some(input) = input {
            let mut contested = yoke_checks::scope::contested(input, path)?;
            keep_blocking(&mut contested, Some(input));
            for finding in contested {
                objections.push(format!(
                    "{}. Until there is a pull request, a `Task:` line in a commit message or the branch's name says whose work this is.",
                    finding.located_message()
                ));
            }
            objections.extend(self.against_phase(input, run.phase)?);
        }
        Ok(objections)
    }

    fn secrets(&self, input: Option<&CheckInput>) -> Result<Vec<Finding>> {
        let scanner = match input {
            Some(input) => Scanner::new(&input.policy.secrets)?,
            None => Scanner::new(&Default::default())?,
        };
        let result = scanner.judge_edit(self.path, self.old.as_bytes(), self.new.as_bytes());
        let mut findings = result.findings;
        keep_blocking(&mut findings, input);
        Ok(findings)
    }

    /// This goes by names alone. What they cannot tell, `yoke run` reads in the edits when the phase ends.
    fn against_phase(&self, input: &CheckInput, phase: Option<Phase>) -> Result<Option<String>> {
        let path = self.path;
        Ok(match (phase, input.policy.tests.role(path)) {
            (Some(Phase::Red), Role::Source) if !self.may_be_for_a_test() => Some(format!(
                "{path} is source, and this is the RED phase. Write only the test; the code comes next."
            )),
            (Some(Phase::Green | Phase::Refactor), Role::Test)
                if input.change.after.has(path)? =>
            {
                Some(format!(
                    "{path} is a test, and the tests are frozen. Change the code until they pass, or stop and say why they cannot."
                ))
            }
            _ => None,
        })
    }

    /// Tests may stand in a source file, and a package may need an empty one.
    fn may_be_for_a_test(&self) -> bool {
        let is_empty = self.old.is_empty() && self.new.trim().is_empty();
        is_empty || yoke_lang::Language::of(self.path).has_inline_tests()
    }
}

fn keep_blocking(findings: &mut Vec<Finding>, input: Option<&CheckInput>) {
    if let Some(input) = input {
        input.policy.tuning.apply(findings);
    }
    findings.retain(|finding| finding.severity > Severity::Warning);
}

/// An ignored `.env` is the right place for a key. A tracked file is committed whatever the patterns say.
fn is_never_committed(repo: &Repo, path: &str) -> Result<bool> {
    if !repo.git().is_path_ignored(path)? {
        return Ok(false);
    }
    match repo.resolve("HEAD") {
        Ok(head) => Ok(!repo.snapshot(head)?.has(path)?),
        Err(_no_commit_yet) => Ok(true),
    }
}

/// The file's text after `change`. A part whose place is not found goes to the end, since agents
/// match more loosely than this, and it must be scanned all the same.
fn apply(old: &str, change: &TextChange) -> String {
    let parts = match change {
        TextChange::Whole(text) => return text.clone(),
        TextChange::Delete => return String::new(),
        TextChange::Parts(parts) => parts,
    };
    let mut text = old.to_owned();
    for Replacement {
        old_string,
        new_string,
    } in parts
    {
        if !old_string.is_empty() && text.contains(old_string) {
            text = text.replacen(old_string, new_string, 1);
        } else if !new_string.is_empty() {
            text += &format!("\n{new_string}");
        }
    }
    text
}

/// Where a write to `path` lands, through links and `..`. Its last parts need not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let mut place = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            place.pop();
        } else {
            place.push(part);
        }
        if let Ok(real) = place.canonicalize() {
            place = real;
        }
    }
    place
}
