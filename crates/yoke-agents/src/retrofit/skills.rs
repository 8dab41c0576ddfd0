//! The skills that teach an agent to plan and build for the gate.

use super::Plan;
use crate::draft;
use crate::hook::HookAgent;
use crate::runner::prompt;
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, MAX_FILE};

const SKILLS: [(&str, &str); 4] = [
    ("yoke-prd", include_str!("skills/prd.md")),
    ("yoke-plan", include_str!("skills/plan.md")),
    ("yoke-test-first", include_str!("skills/test-first.md")),
    ("yoke-bounce", include_str!("skills/bounce.md")),
];

pub(super) fn folder(agent: HookAgent) -> &'static str {
    match agent {
        HookAgent::Claude => ".claude/skills",
        _ => ".agents/skills",
    }
}

/// A skill that somebody has edited is theirs, and is neither replaced nor removed.
pub(super) fn plan(project: &Snapshot, folder: &str, remove: bool, plan: &mut Plan) -> Result<()> {
    for (name, template) in SKILLS {
        let path = format!("{folder}/{name}/SKILL.md");
        let text = prompt(template, &[("stories", draft::GUIDE.trim_end())]);
        let old = project.bytes(&path, MAX_FILE)?;
        match &old {
            None if !remove => plan.change(&path, old, Some(text.into_bytes())),
            Some(bytes) if !input::decode(bytes).lines().eq(text.lines()) => {
                let remark = format!("{path} differs from this release's, and is left as it is.");
                plan.remarks.push(remark);
            }
            Some(_) if remove => plan.change(&path, old, None),
            None | Some(_) => {}
        }
    }
    Ok(())
}
