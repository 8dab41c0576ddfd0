//! Which evidence a change needs, and whether a file is that evidence.

use super::{CheckInput, qa, tdd};
use anyhow::{Result, bail};
use serde::Deserialize;
use yoke_core::domain::evidence::{FILE, VERSION};
use yoke_core::domain::tdd::{Suite, TestEvidence, Verified};
use yoke_core::domain::text::clip;
use yoke_core::domain::{CommitSha, Evidence, digest};
use yoke_core::input::{self, InputError};
use yoke_core::policy::stacks::{QaRule, Stack};
use yoke_secrets::Scanner;

/// The size limit of an evidence file.
pub const MAX_EVIDENCE: usize = 4 << 20;

/// Whether the proof, a `verify` command, QA or the UI member has anything to run for this change.
pub fn needed(input: &CheckInput) -> bool {
    tdd::affected(input).next().is_some()
        || !tdd::verify_commands(input).is_empty()
        || !qa::rules(input).is_empty()
        || input.policy.ui.touched_by(&input.change)
}

/// The hash of everything, besides the two commits, that decides what is run.
pub fn settings(input: &CheckInput) -> String {
    digest([
        input.policy.tests.digest(),
        &digest(tdd::verify_commands(input)),
        &input.policy.ui.digest(),
    ])
}

/// Evidence for this change that has no results yet.
pub fn blank(input: &CheckInput) -> Evidence {
    Evidence {
        version: VERSION,
        head: input.change.head.into(),
        merge_base: input.change.merge_base.into(),
        settings: settings(input),
        ..Evidence::default()
    }
}

/// Parses an evidence file as untrusted input.
pub fn parse(bytes: &[u8]) -> Result<Evidence> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    if bytes.len() > MAX_EVIDENCE {
        return Err(InputError::too_large(FILE, MAX_EVIDENCE).into());
    }
    let text = input::text(FILE, bytes)?;
    let Versioned { version } = input::json(FILE, &text)?;
    if version != VERSION {
        bail!(
            "{FILE} has version {version}, and this Yoke reads version {VERSION}; use one release for both jobs"
        );
    }
    Ok(input::json(FILE, &text)?)
}

/// Why `evidence` is not for this head, merge base and settings; `None` if it is.
pub fn mismatch(input: &CheckInput, evidence: &Evidence) -> Option<String> {
    let wanted = blank(input);
    if evidence.version != wanted.version {
        return Some(format!(
            "it has version {}, not {VERSION}",
            evidence.version
        ));
    }
    if evidence.head != wanted.head {
        return Some(other_commit("head", &evidence.head, &wanted.head));
    }
    if evidence.merge_base != wanted.merge_base {
        let (given, wanted) = (&evidence.merge_base, &wanted.merge_base);
        return Some(other_commit("merge base", given, wanted));
    }
    if evidence.settings != wanted.settings {
        let why = "the test settings, QA rules or `verify` commands have changed since it was made";
        return Some(why.into());
    }
    None
}

fn other_commit(what: &str, given: &CommitSha, wanted: &CommitSha) -> String {
    let given = clip(given.short(), 16);
    format!("it is for the {what} {given}, not {}", wanted.short())
}

/// The reason for a run that the evidence should hold and does not.
pub(crate) fn left_out(what: &str) -> String {
    format!(
        "the evidence leaves out {what}; run the prove job again, with the same release of Yoke as the gate"
    )
}

/// Whether the evidence shows that `stack`'s tests ran on the head, all of them, and passed.
pub fn shows_passing(input: &CheckInput, stack: &Stack) -> Result<bool> {
    let Some(suite) = RecordedRuns::of(input)?.and_then(|runs| runs.stack(stack)) else {
        return Ok(false);
    };
    Ok(suite.green.succeeded() && !suite.green.ran_nothing() && suite.green_gaps.is_empty())
}

/// Finds the runs of a command in the evidence.
///
/// The gate masks evidence before it stores it, so a command that sets a key is there in its masked
/// form. Two commands may then read alike, and one that failed stands for both.
pub(crate) struct RecordedRuns<'a> {
    tests: &'a TestEvidence,
    scanner: Scanner,
}

static NO_RUNS: TestEvidence = TestEvidence {
    stacks: Vec::new(),
    verify: Vec::new(),
    qa: Vec::new(),
    missing: Vec::new(),
    unrun: Vec::new(),
};

impl<'a> RecordedRuns<'a> {
    /// `None` if there is no evidence.
    pub(crate) fn of(input: &'a CheckInput) -> Result<Option<Self>> {
        let Some(evidence) = &input.evidence else {
            return Ok(None);
        };
        Ok(Some(Self {
            tests: evidence.tests.as_ref().unwrap_or(&NO_RUNS),
            scanner: Scanner::new(&input.policy.secrets)?,
        }))
    }

    pub(crate) fn stack(&self, stack: &Stack) -> Option<&'a Suite> {
        let suites = self.tests.stacks.iter();
        self.worst_suite(suites, &stack.folder, &stack.binding.test_command)
    }

    /// Why [`Self::stack`] has nothing for `stack`.
    pub(crate) fn why_unrun(&self, stack: &Stack) -> String {
        let command = &stack.binding.test_command;
        for unrun in &self.tests.unrun {
            if self.is_same(&unrun.folder, &stack.folder) {
                return format!("`{command}` could not be run: {}", clip(&unrun.reason, 500));
            }
        }
        left_out(&format!("`{command}`"))
    }

    /// A rule with a stack's folder and command shares that stack's runs.
    pub(crate) fn qa_rule(&self, rule: &QaRule) -> Option<&'a Suite> {
        let suites = self.tests.stacks.iter().chain(&self.tests.qa);
        self.worst_suite(suites, &rule.folder, &rule.command)
    }

    pub(crate) fn verified(&self, command: &str) -> Option<&'a Verified> {
        self.tests
            .verify
            .iter()
            .filter(|verified| self.is_same(&verified.command, command))
            .min_by_key(|verified| verified.after.succeeded() && !verified.after.ran_nothing())
    }

    fn worst_suite(
        &self,
        suites: impl Iterator<Item = &'a Suite>,
        folder: &str,
        command: &str,
    ) -> Option<&'a Suite> {
        suites
            .filter(|suite| self.is_same(&suite.folder, folder))
            .filter(|suite| self.is_same(&suite.command, command))
            .min_by_key(|suite| suite.green_succeeded() && !suite.green.ran_nothing())
    }

    fn is_same(&self, recorded: &str, written: &str) -> bool {
        recorded.trim() == written.trim() || recorded.trim() == self.scanner.mask(written).trim()
    }
}
