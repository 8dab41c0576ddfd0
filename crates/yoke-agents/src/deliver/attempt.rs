//! Sets an agent to work, and holds what it left in the work tree against the stage's rules.

use super::fence::Fence;
use super::triage::Kind;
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
use yoke_core::policy::tests::binding_path;
use yoke_council::provider::agent::RecordedCommand;
use yoke_secrets::Scanner;

const MAX_LESSONS: usize = 10;
const MAX_LINE: usize = 500;

pub(super) struct Assignment {
    pub phase: Phase,
    pub prompt: &'static str,
    pub fence: Fence,
    /// Whether changing nothing is an answer.
    pub may_idle: bool,
    /// What the work tree held before the agent came, and the parents of the commit to make.
    pub start: Oid,
    pub parents: Vec<Oid>,
}

/// The test runs that bear a commit out, or why it is refused, in words for the agent.
pub(super) type Shown = Result<Vec<Run>, String>;

pub(super) struct Try<'a> {
    pub call: &'a Call,
    pub said: &'a RecordedCommand,
    pub accepted: bool,
}

impl Delivery<'_> {
    pub(super) fn assignment(
        &self,
        phase: Phase,
        prompt: &'static str,
        fence: Fence,
    ) -> Assignment {
        Assignment {
            phase,
            prompt,
            fence,
            may_idle: false,
            start: self.head,
            parents: vec![self.head],
        }
    }

    /// The first commit that keeps within the fence and satisfies `judge`; `None` once the stage has
    /// had `tries`. Each try starts from the files of the last.
    pub(super) fn insist(
        &mut self,
        assignment: &Assignment,
        tries: u32,
        judge: impl Fn(&Self, Oid) -> Result<Shown>,
    ) -> Result<Option<Oid>> {
        let (name, call) = (
            assignment.phase.name(),
            self.runner
                .call(assignment.phase, &self.tree.folder)
                .about(&self.item.id),
        );
        while self.journal.tries < tries {
            let again = if self.journal.tries > 0 {
                format!(", try {}", self.journal.tries + 1)
            } else {
                String::new()
            };
            self.say(&format!("{name}: the agent is at work{again}"));
            let said = call.run(&self.brief(assignment.prompt, &assignment.fence.rule())?)?;
            let examined = self
                .heed(&said)
                .and_then(|()| self.examine(assignment, &said, &judge));
            self.note(&Try {
                call: &call,
                said: &said,
                accepted: matches!(examined, Ok(Ok(_))),
            });
            match (examined?, said.failure) {
                (Ok((commit, runs)), _) => {
                    self.say(&format!(
                        "{name}: {}",
                        super::report::accepted(commit == assignment.start, &runs)
                    ));
                    self.journal
                        .runs
                        .extend(runs.into_iter().map(|run| (name.clone(), run)));
                    return Ok(Some(commit));
                }
                // An outage, a lapsed sign-in or a hang says nothing of the work, so it costs no try.
                (Err(_), Some(failure)) => bail!(Halt::Stop(self.quote(&failure)?)),
                (Err(refusal), None) => {
                    self.say(&format!(
                        "{name}: refused. {}",
                        refusal.lines().next().unwrap_or_default()
                    ));
                    (self.journal.tries, self.journal.refusal) = (self.journal.tries + 1, refusal);
                    self.claim.write(&self.journal)?;
                }
            }
        }
        Ok(None)
    }

    /// Takes the lessons from an agent's last message, and halts if it has stopped.
    pub(super) fn heed(&mut self, said: &RecordedCommand) -> Result<()> {
        for lesson in marked(&said.text, "LESSON:") {
            self.learn(&lesson)?;
        }
        let path = self.tree.folder.join(AMBIGUITY);
        let written = input::read_file(AMBIGUITY, &path, input::MAX_FILE)?
            .map(|bytes| input::decode(&bytes).into_owned());
        project::remove(&path)?;
        match written.or_else(|| marked(&said.text, "STOP:").next()) {
            Some(reason) => bail!(Halt::Escalate(format!("the agent stopped: {reason}"))),
            None => Ok(()),
        }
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
        said: &RecordedCommand,
        judge: &impl Fn(&Self, Oid) -> Result<Shown>,
    ) -> Result<Result<(Oid, Vec<Run>), String>> {
        let Assignment {
            fence,
            start,
            parents,
            ..
        } = assignment;
        // An agent that switched to the branch and committed has moved it.
        if self.project.branch(self.branch()) != Some(self.head) {
            let name = format!("refs/heads/{}", self.branch());
            self.project.repo.git().reference(
                &name,
                self.head,
                true,
                "yoke: take back the branch",
            )?;
        }
        if matches!(fence, Fence::Tests | Fence::Work) {
            self.adopt_stack()?;
        }
        let declared = self.declarations(assignment, said)?;
        let subject = clip(
            &format!("{} ({})", self.proposal().title, assignment.phase.name()),
            200,
        );
        let message = [subject]
            .into_iter()
            .chain(declared.iter().cloned())
            .collect::<Vec<_>>()
            .join("\n\n")
            + "\n";
        let commit = self.tree.snapshot(parents, &message)?;
        let edits = Change::across(&self.project.repo, *start, commit)?;

        let excuses = declared
            .iter()
            .any(|line| line.starts_with("Changes-Tests"))
            && assignment.may_idle;
        if edits
            .paths()
            .all(|path| path == binding_path() && *fence != Fence::Work)
            || edits.files.is_empty()
        {
            if !assignment.may_idle || said.failure.is_some() {
                return Ok(Err(
                    "You changed no file, so nothing is done, whatever your message says.".into(),
                ));
            }
            if edits.files.is_empty() && !excuses {
                return Ok(judge(self, *start)?.map(|runs| (*start, runs)));
            }
        }
        let case = match self.tested_case(commit) {
            Err(error) if error.is::<input::InputError>() => return Ok(Err(error.to_string())),
            case => case?,
        };
        let crossed = fence.crossed(&case, edits, self.lacks_stack()?)?;
        if !crossed.is_empty() {
            self.tree.restore(*start, &crossed)?;
            let paths = yoke_plans::work::some_of(&crossed);
            return Ok(Err(format!(
                "You changed {paths}, which this phase may not; that is undone. {}",
                fence.rule()
            )));
        }
        Ok(judge(self, commit)?.map(|runs| (commit, runs)))
    }

    /// The lines that the commit's message declares to the gate, which shows each to the approver.
    fn declarations(&self, assignment: &Assignment, said: &RecordedCommand) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        if matches!(assignment.fence, Fence::Tests | Fence::Work) {
            for line in Declarations::read([said.text.as_str()])
                .changes_tests
                .iter()
                .take(MAX_LESSONS)
            {
                lines.push(self.quote(&format!(
                    "Changes-Tests: `{}` {}",
                    line.pattern, line.reason
                ))?);
            }
        }
        if assignment.fence == Fence::Work
            && self
                .journal
                .triage
                .as_ref()
                .is_some_and(|triage| triage.kind == Kind::Refactor)
        {
            lines.push("Kind: refactor".into());
        }
        Ok(lines)
    }
}

/// The rest of each line that the agent opens with `mark`, outside quotes and code.
fn marked(message: &str, mark: &str) -> impl Iterator<Item = String> {
    let rest = move |line: String| {
        let rest = line
            .trim_start_matches(['*', '-', ' '])
            .strip_prefix(mark)?;
        Some(rest.trim_start_matches(['*', ' ']).to_owned())
    };
    spoken_lines(message).into_iter().filter_map(rest)
}
