//! Has an agent write a PRD, and holds it to the lint. Nothing here changes the project.

use super::runner::{AgentFailed, Call, Phase, Runner, again, prompt};
use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, Severity};
use yoke_core::input::{self, MAX_FILE};
use yoke_core::{message, rules};
use yoke_plans::source::prd::{PATH, Prd};
use yoke_plans::work::{Progress, WorkItem, some_of};

/// How to write a PRD, for any agent.
pub const GUIDE: &str = include_str!("guide.md");

pub struct Draft {
    pub text: String,
    pub stories: Vec<WorkItem>,
    /// Errors, which keep it from being written, and advice, which does not.
    pub findings: Vec<Finding>,
}

impl Draft {
    pub fn is_valid(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.severity < Severity::Error)
    }

    fn lint(files: &Snapshot, text: String) -> Result<Self> {
        let prd = Prd::of_text(files, &text)?;
        let mut findings = prd.problems.findings();
        // An odd setting is not the draft's doing.
        findings.retain(|finding| finding.rule != rules::PRD_CONFIG.name);
        for story in &prd.stories {
            if story.item.progress == Progress::Done {
                let message = message!(
                    "agents-draft-passes",
                    "{id}: nothing is built yet; write `passes: false`",
                    id = story.item.id
                );
                findings.push(
                    Finding::new(rules::PRD_DRAFT_PASSES, message).at(PATH, story.passes_line),
                );
            }
        }
        Ok(Self {
            text,
            stories: prd.into_items(),
            findings,
        })
    }
}

/// What a draft would replace in the project at `root`, in words, if that is anything but an empty list.
pub fn would_replace(root: &Path) -> Result<Option<String>> {
    let files = Snapshot::of_folder(root);
    let Some(prd) = Prd::load(&files)? else {
        return Ok(None);
    };
    let ids: Vec<_> = prd.stories.iter().map(|story| &story.item.id).collect();
    if !ids.is_empty() {
        return Ok(Some(format!("the stories {}", some_of(&ids))));
    }
    match files.yaml::<Vec<serde::de::IgnoredAny>>(PATH) {
        Ok(None) => Ok(None),
        Ok(Some(list)) if list.is_empty() => Ok(None),
        Ok(Some(_)) | Err(_) => Ok(Some("text that is no list of stories".to_owned())),
    }
}

/// A draft with errors or advice goes back once. `progress` is told what is being waited for.
pub fn draft(root: &Path, runner: &Runner, idea: &str, progress: &dyn Fn(&str)) -> Result<Draft> {
    runner.require(&[Phase::Draft])?;
    let (files, call) = (Snapshot::of_folder(root), runner.call(Phase::Draft, root));
    let strict = if runner.config().verify.require_criteria {
        include_str!("strict.md")
    } else {
        ""
    };
    let values = [
        ("idea", idea.trim()),
        ("guide", GUIDE.trim_end()),
        ("strict", strict),
    ];
    let question = prompt(include_str!("prompt.md"), &values);

    progress(&format!(
        "Asking `{}` for the stories…",
        call.agent.program.name()
    ));
    let first = Draft::lint(&files, answer(root, &call, &question)?)?;
    if first.findings.is_empty() {
        return Ok(first);
    }
    progress("Sending the draft back with what the lint found…");
    let faults: Vec<_> = first
        .findings
        .iter()
        .map(|finding| format!("- {}", finding.located_message()))
        .collect();
    let question = again(&question, &first.text, &faults.join("\n"));
    // A first draft that only drew advice is better than a second that fails.
    let second = match answer(root, &call, &question) {
        Err(error) if error.is::<AgentFailed>() && first.is_valid() => return Ok(first),
        text => Draft::lint(&files, text?)?,
    };
    if first.is_valid() && !second.is_valid() {
        return Ok(first);
    }
    Ok(second)
}

/// The PRD in the agent's last message. Nothing holds a plain command to reading, so one that writes the
/// file instead has answered with that, and the user's own file is put back however the run ended.
fn answer(root: &Path, call: &Call, question: &str) -> Result<String> {
    let path = root.join(PATH);
    let before = input::read_file(PATH, &path, MAX_FILE)?;
    let output = call.run(question);
    let after = input::read_file(PATH, &path, MAX_FILE);
    let touched = after.as_ref().ok() != Some(&before);
    match &before {
        Some(bytes) if touched => input::write_atomic(&path, bytes)?,
        None if touched => {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {PATH}"))?
        }
        _ => {}
    }
    let output = output?;
    let message = output
        .answer()
        .map_err(|failure| AgentFailed(failure.to_string()))?;
    let text = match after {
        Ok(Some(written)) if touched => input::decode(&written).into_owned(),
        _ => last_code_block(message).unwrap_or_else(|| message.to_owned()),
    };
    Ok(format!("{}\n", text.trim_end()))
}

fn last_code_block(message: &str) -> Option<String> {
    let (mut last, mut open) = (None::<String>, false);
    for event in Parser::new(message) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                open = ["yaml", "yml", "json", ""].contains(&language.to_lowercase().as_str());
                if open {
                    last = Some(String::new());
                }
            }
            Event::Text(text) if open => last.get_or_insert_default().push_str(&text),
            Event::End(TagEnd::CodeBlock) => open = false,
            _ => {}
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_draft_is_the_last_block_that_could_be_one() {
        let message = "```yaml\n- a\n```\nBetter:\n```YAML\n- b\n```\n```sh\nyoke prd check\n```";
        assert_eq!(last_code_block(message).unwrap(), "- b\n");
        assert_eq!(last_code_block("- a"), None);
    }
}
