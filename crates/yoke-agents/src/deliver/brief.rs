//! What an agent is told: its phase's job, the item, the project's context, and what went wrong so far.

use super::Delivery;
use crate::runner::prompt;
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input;
use yoke_plans::source::herder;
use yoke_plans::work::{CONTEXT, Source};

/// How much of `.yoke/context/` a prompt holds, and of any one file there.
const MAX_CONTEXT: usize = 24_000;
const MAX_NOTE: usize = 8_000;

impl Delivery<'_> {
    /// `rule` says which files may change; it is empty for a phase that only reads.
    pub(super) fn brief(&self, job: &str, rule: &str) -> Result<String> {
        let case = self.tested_case(self.head)?;
        let (item, journal) = (&self.item, &self.journal);
        let definition = match item.source {
            Source::Herder => herder::Folder::load(&case.policy.source, &case.work.plan_dir)?
                .map(|folder| folder.snapshot(&item.id))
                .transpose()?
                .map(|snapshot| snapshot.plan_text),
            _ => None,
        };
        let definition = definition.unwrap_or_else(|| {
            yoke_core::output::escape::fenced("json", &format!("{:#}", item.document))
        });
        let commands = case
            .policy
            .tests
            .stacks
            .iter()
            .map(|stack| match stack.folder.as_str() {
                "" => format!("`{}`", stack.binding.test_command),
                folder => format!("`{}` in `{folder}`", stack.binding.test_command),
            });
        let verify = item
            .criteria
            .iter()
            .flat_map(|criterion| &criterion.verify)
            .chain(&self.runner.config().verify.command);
        let planned = journal
            .triage
            .iter()
            .flat_map(|triage| triage.tests.iter().cloned());
        let doubt = match self.runner.config().story_loop.on_ambiguity.as_deref() {
            Some("abort") => "If the work is ambiguous, do not guess: stop.",
            _ => "If a detail is ambiguous, take the plainest reading and say which you took.",
        };
        let rules = prompt(
            include_str!("prompts/rules.md"),
            &[("rule", rule), ("doubt", doubt)],
        );
        let sections = [
            (
                format!("The {} {}", item.source.noun(), item.id),
                definition,
            ),
            (
                "The files that it may change".into(),
                list(item.scope.iter().map(|path| format!("`{path}`"))),
            ),
            (
                "The commands that must pass".into(),
                list(commands.chain(verify.map(|line| format!("`{line}`")))),
            ),
            ("The tests that triage proposed".into(), list(planned)),
            (
                "The files that RED wrote".into(),
                list(journal.frozen.keys().map(|path| format!("`{path}`"))),
            ),
            (
                "The project's context".into(),
                context(&case.policy.source)?,
            ),
            (
                "The gate bounced this work. Answer all of it".into(),
                journal.feedback.clone(),
            ),
            ("Yoke refused the last try".into(), journal.refusal.clone()),
            (
                "Rules".into(),
                if rule.is_empty() {
                    String::new()
                } else {
                    rules
                },
            ),
        ];
        let filled = sections
            .into_iter()
            .filter(|(_, text)| !text.trim().is_empty());
        Ok(filled.fold(job.to_owned(), |all, (title, text)| {
            format!("{all}\n## {title}\n\n{}\n", text.trim())
        }))
    }
}

pub(super) fn list(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("- {line}\n")).collect()
}

/// The project's own pages first, then the lessons of earlier items.
fn context(files: &Snapshot) -> Result<String> {
    let mut paths = files.walk(CONTEXT)?;
    paths.retain(|path| path.ends_with(".md"));
    paths.sort_by_key(|path| path.matches('/').count());
    let mut text = String::new();
    for path in paths {
        if text.len() > MAX_CONTEXT {
            return Ok(text + &format!("There is more in `{CONTEXT}/`.\n"));
        }
        let bytes = files.bytes(&path, input::MAX_FILE)?.unwrap_or_default();
        text += &format!(
            "`{path}`:\n\n{}\n",
            yoke_core::output::escape::fenced("markdown", &clip(&input::decode(&bytes), MAX_NOTE))
        );
    }
    Ok(text)
}
