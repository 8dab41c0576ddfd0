//! Tells a team of an escalation: a label for as long as it stands, and one mention.

use crate::decide::facts::Facts;
use crate::marker;
use anyhow::Result;
use yoke_core::domain::{Comment, Decision, GateState};
use yoke_core::output::summary;
use yoke_core::policy::gate::Escalation;
use yoke_forge::Forge;
use yoke_plans::trail::RecordedCommand;

/// Makes the label and the mention fit the decision, and says whether an escalation is now announced.
pub(crate) fn announce(
    forge: &dyn Forge,
    facts: &Facts,
    decision: &Decision,
    comments: &[Comment],
    was_announced: bool,
) -> Result<bool> {
    let Escalation { mention, label } = &facts.escalation;
    let number = facts.pull.number;
    let is_escalated = decision.state == GateState::Escalated;
    let is_wanted = is_escalated && (label.is_some() || !mention.is_empty());
    if let Some(label) = label
        && is_wanted != was_announced
    {
        forge.set_label(number, label, is_wanted)?;
    }
    // It is a comment of its own, since a forge need not notify anyone of an edit.
    let round = round(facts);
    let is_told = comments
        .iter()
        .any(|it| marker::escalation_round(it) == Some(round));
    if is_wanted && !mention.is_empty() && !is_told {
        let names: Vec<_> = mention
            .iter()
            .map(|name| name.trim_start_matches('@'))
            .collect();
        let text = format!("@{}\n\n{}", names.join(" @"), summary::opening(decision));
        forge.post_comment(
            number,
            &marker::mark("escalation", &[&round.to_string()], &text),
        )?;
    }
    Ok(is_wanted)
}

/// Each reopening ends one escalation, so their number names the next.
fn round(facts: &Facts) -> usize {
    let mut commands = facts.commands();
    commands.retain(|given| matches!(given.command, RecordedCommand::Reopen { .. }));
    commands.len()
}
