//! Looks up what the people on a pull request may do.

use super::conversation::has_weight;
use crate::decide::facts::Facts;
use crate::decide::{pending_commands, verified_author};
use anyhow::Result;
use std::collections::BTreeSet;
use yoke_core::domain::{Account, Login};
use yoke_core::policy::codeowners::is_address;
use yoke_forge::Forge;
use yoke_plans::trail::RecordedCommand;

/// Of everyone whose word may count. Without these nothing can be decided.
pub(crate) fn look_up_permissions(forge: &dyn Forge, facts: &mut Facts) -> Result<()> {
    for login in logins_that_matter(facts) {
        let permission = forge.permission(&login)?;
        facts.people.permissions.insert(login, permission);
    }
    Ok(())
}

/// The members of each team that the settings or the code owners name. After an error the people
/// are marked as incomplete, so that approvals wait.
pub(super) fn look_up_teams(forge: &dyn Forge, facts: &mut Facts) -> Result<()> {
    let mut teams = BTreeSet::new();
    let owners = facts.owners.keys().flatten();
    for name in facts.approval.teams.iter().chain(owners) {
        if name.contains('/') {
            teams.insert(name.trim_start_matches('@').to_lowercase());
        }
    }
    for team in teams {
        match forge.team(&team) {
            Ok(members) => {
                facts.people.teams.insert(team, members);
            }
            Err(error) => {
                tracing::warn!(team, "cannot list the team, so approvals wait");
                facts.people.incomplete = true;
                return Err(error);
            }
        }
    }
    Ok(())
}

/// The account behind each e-mail address among the code owners. An error makes approvals wait.
pub(super) fn look_up_addresses(forge: &dyn Forge, facts: &mut Facts) -> Result<()> {
    let owners = facts.owners.keys().flatten();
    let addresses: BTreeSet<_> = owners.filter(|owner| is_address(owner)).collect();
    for address in addresses {
        match forge.login_of(address) {
            Ok(Some(login)) => {
                facts.people.addresses.insert(address.clone(), login);
            }
            Ok(None) => tracing::info!("no account shows a code owner's address"),
            Err(error) => {
                facts.people.incomplete = true;
                return Err(error.context(format!("cannot look up the code owner {address}")));
            }
        }
    }
    Ok(())
}

/// Each costs a request, so bots and bystanders are left out.
fn logins_that_matter(facts: &Facts) -> BTreeSet<Login> {
    let mut accounts: Vec<Account> = Vec::new();
    for pending in pending_commands(facts) {
        accounts.push(pending.author);
    }
    for review in &facts.reviews {
        if has_weight(review) {
            accounts.push(review.author.clone());
        }
    }
    // Whether a fork's author may write decides whether a model is paid for them.
    if facts.pull.fork.is_some() {
        accounts.push(facts.pull.author.clone());
    }
    // A recorded approval counts only while its giver may still write.
    for recorded in facts.commands() {
        let favours = matches!(
            recorded.command,
            RecordedCommand::Approve | RecordedCommand::Override { .. }
        );
        if favours && let Some(giver) = verified_author(facts, &recorded) {
            accounts.push(giver.clone());
        }
    }
    let people = accounts.iter().filter(|account| !account.bot);
    people.map(|account| account.login.clone()).collect()
}
