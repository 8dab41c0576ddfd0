//! Sets an agent to work, and holds what it left in the work tree against the stage's rules.

use super::allowed_paths::AllowedPaths;
use super::triage::WorkKind;
use super::{Delivery, Halt};
use crate::project::{self, AMBIGUITY};
use crate::runner::{Call, Phase};
use anyhow::{Result, bail};
use yoke_core::change::{Change, Oid};
use yoke_core::domain::Declarations;
use yoke_core::domain::declarations::spoken_lines;
use yoke_core::domain::tdd::Run;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::input;
use yoke_core::policy::stacks::binding_path;
use yoke_council::provider::agent::AgentOutput;
use yoke_secrets::Scanner;

const MAX_LESSONS: usize = 10;
const MAX_DECLARATIONS: usize = 10;
const MAX_LINE: usize = 500;

pub(super) struct Assignment {
    pub phase: Phase,
    pub prompt: &'static str,
    pub allowed_paths: AllowedPaths,
    /// Whether changing nothing is an answer.
    pub may_idle: bool,
    /// What the work tree held before the agent came, and the parents of the commit to make.
    pub start: Oid,
    pub parents: Vec<Oid>,
}

/// What Yoke makes of an agent's work.
pub(super) enum Checked {
    /// With the test runs that bear it out.
    Accepted(Vec<Run>),
    /// With the reason, in words for the agent.
    Refused(String),
}

/// What one try left, as a commit on no branch.
struct Attempt {
    commit: Oid,
    checked: Checked,
}

pub(super) struct AgentRun<'a> {
    pub call: &'a Call,
    pub output: &'a AgentOutput,
    pub accepted: bool,
}

impl Delivery<'_> {
    pub(super) fn assignment(
        &self,
        phase: Phase,
        prompt: &'static str,
        allowed_paths: AllowedPaths,
    ) -> Assignment {
        Assignment {
            phase,
            prompt,
            allowed_paths,
            may_idle: false,
            start: self.head,
            parents: vec![self.head],
        }
    }

    /// The first commit that changes only allowed paths and satisfies `check`; `None` once the stage
    /// has had `tries`. Each try starts from the files of the last.
    pub(super) fn try_until_accepted(
        &mut self,
        assignment: &Assignment,
        tries: u32,
        check: impl Fn(&Self, Oid) -> Result<Checked>,
    ) -> Result<Option<Oid>> {
        let phase = assignment.phase;
        let call = self
            .runner
            .call(phase, &self.work_tree.folder)
            .about(&self.item.id);
        while self.journal.tries < tries {
            match self.journal.tries {
                0 => self.say(&format!("{phase}: the agent is at work")),
                earlier => self.say(&format!(
                    "{phase}: the agent is at work, try {}",
                    earlier + 1
                )),
            }
            let output =
                call.run(&self.brief(assignment.prompt, Some(&assignment.allowed_paths))?)?;
            let attempt = self
                .read_last_message(&output)
                .and_then(|()| self.examine(assignment, &output, &check));
            // The run goes into the ledger even if it ends the delivery.
            let accepted = matches!(
                attempt,
                Ok(Attempt {
                    checked: Checked::Accepted(_),
                    ..
                })
            );
            tracing::info!(item = self.item.id, %phase, accepted, "examined the agent's work");
            self.note(&AgentRun {
                call: &call,
                output: &output,
                accepted,
            });

            let Attempt { commit, checked } = attempt?;
            match (checked, &output.failure) {
                (Checked::Accepted(runs), _) => {
                    let summary = super::report::accepted(commit == assignment.start, &runs);
                    self.say(&format!("{phase}: {summary}"));
                    for run in runs {
                        self.journal.runs.push((phase.to_string(), run));
                    }
                    return Ok(Some(commit));
                }
                // An outage, a lapsed sign-in or a hang says nothing of the work, so it costs no try.
                (Checked::Refused(_), Some(failure)) => bail!(Halt::Stop(self.quote(failure)?)),
                (Checked::Refused(refusal), None) => {
                    let first_line = refusal.lines().next().unwrap_or_default();
                    self.say(&format!("{phase}: refused. {first_line}"));
                    self.journal.tries += 1;
                    self.journal.refusal = refusal;
                    self.claim.write(&self.journal)?;
                }
            }
        }
        Ok(None)
    }

    /// Takes the lessons from an agent's last message, and halts if it has stopped.
    pub(super) fn read_last_message(&mut self, output: &AgentOutput) -> Result<()> {
        for lesson in marked(&output.text, "LESSON:") {
            self.learn(&lesson)?;
        }
        let path = self.work_tree.folder.join(AMBIGUITY);
        let reason = match input::read_file(AMBIGUITY, &path, input::MAX_FILE)? {
            Some(bytes) => Some(input::decode(&bytes).into_owned()),
            None => marked(&output.text, "STOP:").into_iter().next(),
        };
        project::remove(&path)?;
        if let Some(reason) = reason {
            bail!(Halt::Escalate(format!("the agent stopped: {reason}")));
        }
        Ok(())
    }

    pub(super) fn learn(&mut self, lesson: &str) -> Result<()> {
        let lesson = self.quote(lesson)?;
        if self.journal.lessons.len() < MAX_LESSONS && !self.journal.lessons.contains(&lesson) {
            self.journal.lessons.push(lesson);
        }
        Ok(())
    }

    /// An agent's words, fit to be kept: one short line, with secrets masked.
    pub(super) fn quote(&self, text: &str) -> Result<String> {
        let scanner = Scanner::new(&self.project.present()?.policy.secrets)?;
        Ok(clip(&one_line(&scanner.mask(text)), MAX_LINE))
    }

    fn examine(
        &self,
        assignment: &Assignment,
        output: &AgentOutput,
        check: &impl Fn(&Self, Oid) -> Result<Checked>,
    ) -> Result<Attempt> {
        self.take_back_branch()?;
        if assignment.allowed_paths.has_tests() {
            self.adopt_stack()?;
        }
        let declared = self.declarations(assignment, output)?;
        let subject = format!("{} ({})", self.proposal().title, assignment.phase);
        let message = declared.commit_message(&clip(&subject, 200));
        let commit = self.work_tree.snapshot(&assignment.parents, &message)?;
        let edits = Change::across(&self.project.repo, assignment.start, commit)?;

        // Yoke itself may have added the stack, which is none of the agent's work.
        let only_the_stack = assignment.allowed_paths != AllowedPaths::Work
            && edits.paths().all(|path| path == binding_path());
        if (edits.files.is_empty() || only_the_stack)
            && (!assignment.may_idle || output.failure.is_some())
        {
            if !output.denied_writes.is_empty() && output.failure.is_none() {
                bail!(Halt::Stop(format!(
                    "the agent was denied permission to write {}; allow edits in its own settings, choose a model \
                     that has its `auto` mode, or pass --unsafe",
                    self.quote(&yoke_plans::work::some_of(&output.denied_writes))?
                )));
            }
            let refusal = "You changed no file, so nothing is done, whatever your message says.";
            return Ok(Attempt {
                commit,
                checked: Checked::Refused(refusal.into()),
            });
        }
        // An empty commit is worth keeping only for what its message declares.
        if edits.files.is_empty() && declared.changed_tests.is_empty() {
            let commit = assignment.start;
            return Ok(Attempt {
                commit,
                checked: check(self, commit)?,
            });
        }
        let checked = match self.undo_forbidden_edits(assignment, commit, edits)? {
            Some(refusal) => Checked::Refused(refusal),
            None => check(self, commit)?,
        };
        Ok(Attempt { commit, checked })
    }

    /// An agent that switched to the branch and committed has moved it.
    fn take_back_branch(&self) -> Result<()> {
        if self.project.branch(self.branch()) != Some(self.head) {
            let name = format!("refs/heads/{}", self.branch());
            let update = [
                "update-ref",
                "-m",
                "yoke: take back the branch",
                &name,
                &self.head.to_string(),
            ];
            super::work_tree::git(self.project, &update)?;
        }
        Ok(())
    }

    /// Gives the refusal, if the edits are not allowed.
    fn undo_forbidden_edits(
        &self,
        assignment: &Assignment,
        commit: Oid,
        edits: Change,
    ) -> Result<Option<String>> {
        let input = match self.input_with_stack(commit) {
            Ok(input) => input,
            // The agent wrote a settings file that cannot be read, and can mend it.
            Err(error) if error.is::<input::InputError>() => return Ok(Some(error.to_string())),
            Err(error) => return Err(error),
        };
        let allowed_paths = &assignment.allowed_paths;
        let forbidden = allowed_paths.forbidden(&input, edits, self.lacks_stack()?)?;
        if forbidden.is_empty() {
            return Ok(None);
        }
        self.work_tree.restore(assignment.start, &forbidden)?;
        Ok(Some(format!(
            "You changed {}, which this phase may not; that is undone. {}",
            yoke_plans::work::some_of(&forbidden),
            allowed_paths.rule()
        )))
    }

    fn declarations(&self, assignment: &Assignment, output: &AgentOutput) -> Result<Declared> {
        let mut changed_tests = Vec::new();
        if assignment.allowed_paths.has_tests() {
            // The gate bounces a changed test whose declaration is left out here.
            let declarations = Declarations::read([output.text.as_str()]).changes_tests;
            for declaration in declarations.iter().take(MAX_DECLARATIONS) {
                let (pattern, reason) = (&declaration.pattern, &declaration.reason);
                changed_tests.push(self.quote(&format!("Changes-Tests: `{pattern}` {reason}"))?);
            }
        }
        let kind = self.journal.triage.as_ref().map(|triage| triage.kind);
        Ok(Declared {
            changed_tests,
            is_refactor: assignment.allowed_paths == AllowedPaths::Work
                && kind == Some(WorkKind::Refactor),
        })
    }
}

/// What a commit's message declares to the gate, which shows it to the approver.
struct Declared {
    /// Whole lines.
    changed_tests: Vec<String>,
    is_refactor: bool,
}

impl Declared {
    fn commit_message(&self, subject: &str) -> String {
        let mut message = format!("{subject}\n");
        for line in &self.changed_tests {
            message += &format!("\n{line}\n");
        }
        if self.is_refactor {
            message += "\nKind: refactor\n";
        }
        message
    }
}

/// The rest of each line that the agent opens with `mark`, outside quotes and code.
fn marked(message: &str, mark: &str) -> Vec<String> {
    let mut found = Vec::new();
    for line in spoken_lines(message) {
        // Agents like to put the mark in a list, or in bold.
        if let Some(rest) = line.trim_start_matches(['*', '-', ' ']).strip_prefix(mark) {
            found.push(rest.trim_start_matches(['*', ' ']).to_owned());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_counts_only_where_the_agent_itself_says_it() {
        let message =
            "- **STOP:** no key\n\n> STOP: quoted\n\n```\nSTOP: code\n```\nDo not STOP: here";
        assert_eq!(marked(message, "STOP:"), ["no key"]);
    }

    #[test]
    fn each_declaration_is_a_paragraph_of_the_message() {
        let declared = Declared {
            changed_tests: vec!["Changes-Tests: `a` why".into()],
            is_refactor: true,
        };
        assert_eq!(
            declared.commit_message("S-1"),
            "S-1\n\nChanges-Tests: `a` why\n\nKind: refactor\n"
        );
    }
}
