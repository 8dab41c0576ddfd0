//! What an agent is told: its phase's job, the item, the project's context, and what went wrong so far.

use super::Delivery;
use super::allowed_paths::AllowedPaths;
use crate::runner::prompt;
use anyhow::Result;
use std::fmt::Display;
use yoke_checks::CheckInput;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input;
use yoke_core::output::escape::fenced;
use yoke_plans::source::herder;
use yoke_plans::work::{CONTEXT, Source};

/// How much of `.yoke/context/` a prompt holds, and of any one file there.
const MAX_CONTEXT: usize = 24_000;
const MAX_NOTE: usize = 8_000;

impl Delivery<'_> {
    /// `allowed` is `None` for a phase that only reads.
    pub(super) fn brief(&self, job: &str, allowed: Option<&AllowedPaths>) -> Result<String> {
        let input = self.input_with_stack(self.head)?;
        let (item, journal) = (&self.item, &self.journal);
        let mut brief = Brief(job.to_owned());
        let title = format!("The {} {}", item.source.noun(), item.id);
        brief.add(&title, &self.definition(&input)?);
        // The other formats have them in their definition.
        if item.source.is_feature() || item.source == Source::Issue {
            let criteria = item
                .criteria
                .iter()
                .map(|it| format!("[{}] {}", it.id, it.text));
            brief.add(
                "Its criteria. Put each one's id in the name of its test, a plain number as `ac_1`",
                &list(criteria),
            );
        }
        if let Some(allowed) = allowed {
            let paths = allowed.within(&input, &item.scope)?;
            brief.add(
                "The files that this phase may change",
                &list(paths.iter().map(code)),
            );
        }
        brief.add("The commands that must pass", &list(self.commands(&input)));
        if let Some(triage) = &journal.triage {
            brief.add("The tests that triage proposed", &list(&triage.tests));
        }
        brief.add(
            "The tests that RED wrote",
            &list(journal.frozen.keys().map(code)),
        );
        brief.add("The project's context", &context(&input.policy.source)?);
        brief.add(
            "The gate sent this work back. Answer all of it",
            &journal.feedback,
        );
        brief.add("Yoke refused the last try", &journal.refusal);
        if let Some(allowed) = allowed {
            brief.add("Rules", &self.rules(&allowed.rule()));
        }
        Ok(brief.0)
    }

    /// The item as its plan has it.
    fn definition(&self, input: &CheckInput) -> Result<String> {
        if self.item.source == Source::Herder
            && let Some(folder) = herder::Folder::load(&input.policy.source, &input.work.plan_dir)?
        {
            return Ok(folder.snapshot(&self.item.id)?.plan_text);
        }
        Ok(fenced("json", &format!("{:#}", self.item.document)))
    }

    fn commands(&self, input: &CheckInput) -> Vec<String> {
        let mut commands = Vec::new();
        for stack in &input.policy.tests.stacks {
            commands.push(match stack.folder.as_str() {
                "" => code(&stack.binding.test_command),
                folder => format!("`{}` in `{folder}`", stack.binding.test_command),
            });
        }
        for criterion in &self.item.criteria {
            commands.extend(criterion.verify.iter().map(code));
        }
        commands.extend(self.runner.config().verify.command.iter().map(code));
        commands
    }

    fn rules(&self, rule: &str) -> String {
        let ambiguity = match self.runner.config().story_loop.on_ambiguity.as_deref() {
            Some("abort") => "If the work is ambiguous, do not guess: stop.",
            _ => "If a detail is ambiguous, take the plainest reading and say which you took.",
        };
        prompt(
            include_str!("prompts/rules.md"),
            &[("rule", rule), ("ambiguity", ambiguity)],
        )
    }
}

struct Brief(String);

impl Brief {
    /// A section with no text is left out.
    fn add(&mut self, title: &str, text: &str) {
        if !text.trim().is_empty() {
            self.0 += &format!("\n## {title}\n\n{}\n", text.trim());
        }
    }
}

fn code(text: impl Display) -> String {
    format!("`{text}`")
}

pub(super) fn list(lines: impl IntoIterator<Item = impl Display>) -> String {
    lines
        .into_iter()
        .map(|line| format!("- {line}\n"))
        .collect()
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
            fenced("markdown", &clip(&input::decode(&bytes), MAX_NOTE))
        );
    }
    Ok(text)
}
