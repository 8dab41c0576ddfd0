//! The commit status, which is the verdict that branch protection reads.

use crate::CONTEXT;
use anyhow::Result;
use std::convert::Infallible;
use std::str::FromStr;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{CommitSha, Decision, GateState};
use yoke_core::output::summary;
use yoke_forge::{Forge, Status, StatusState};

/// GitHub refuses a longer one.
const MAX_DESCRIPTION: usize = 140;

/// The status's name. An untrusted base has another, so that retargeting carries no green along.
pub(crate) fn context(base: &str, trusted: bool) -> String {
    if trusted {
        CONTEXT.into()
    } else {
        format!("{CONTEXT} ({base})")
    }
}

pub(crate) fn of_decision(context: &str, decision: &Decision, url: Option<String>) -> Status {
    let state = match decision.state {
        _ if decision.advisory || decision.state.is_green() => StatusState::Success,
        GateState::Escalated | GateState::Bounced => StatusState::Failure,
        GateState::CouldNotRun { .. } => StatusState::Error,
        _ => StatusState::Pending,
    };
    Status {
        url,
        ..saying(context, state, &summary::headline(decision))
    }
}

pub(crate) fn saying(context: &str, state: StatusState, text: &str) -> Status {
    // A description shows no Markdown, and GitHub refuses characters of four bytes.
    let mut plain = one_line(text);
    plain.retain(|c| c != '`' && c.len_utf8() < 4 && !c.is_control());
    Status {
        context: context.to_owned(),
        state,
        description: clip(&plain, MAX_DESCRIPTION),
        url: None,
    }
}

/// Why a status is green. The description is the only place where a forge keeps that.
#[derive(Debug, PartialEq)]
enum Green {
    Earned,
    /// Advisory mode let by what would have been blocked.
    OnlyAdvisory,
}

impl FromStr for Green {
    type Err = Infallible;

    /// These spellings are stored on forges, so each stays here when a headline is reworded.
    fn from_str(description: &str) -> Result<Self, Infallible> {
        const ADVISORY: &str = "(Advisory) ";
        const PASSING: [&str; 3] = [
            "Passed and approved",
            "Passed, and low-risk enough to need no approval",
            "Overridden",
        ];
        let Some(headline) = description.strip_prefix(ADVISORY) else {
            return Ok(Self::Earned);
        };
        if PASSING.iter().any(|start| headline.starts_with(start)) {
            Ok(Self::Earned)
        } else {
            Ok(Self::OnlyAdvisory)
        }
    }
}

/// The statuses on one commit, as last known.
pub(crate) struct Statuses<'a> {
    forge: &'a dyn Forge,
    commit: CommitSha,
    known: Vec<Status>,
    /// False if they could not be read, so that any of them may be green.
    were_read: bool,
    pub changed: bool,
}

impl<'a> Statuses<'a> {
    pub(crate) fn read(forge: &'a dyn Forge, commit: &CommitSha) -> Result<Self> {
        Ok(Self {
            known: forge.statuses(commit)?,
            were_read: true,
            ..Self::unknown(forge, commit)
        })
    }

    pub(crate) fn unknown(forge: &'a dyn Forge, commit: &CommitSha) -> Self {
        Self {
            forge,
            commit: commit.to_owned(),
            known: Vec::new(),
            were_read: false,
            changed: false,
        }
    }

    pub(crate) fn commit(&self) -> &CommitSha {
        &self.commit
    }

    pub(crate) fn has_none_of_yokes(&self) -> bool {
        self.known
            .iter()
            .all(|status| !status.context.starts_with(CONTEXT))
    }

    fn get(&self, context: &str) -> Option<&Status> {
        let mut known = self.known.iter();
        known.rfind(|status| status.context.eq_ignore_ascii_case(context))
    }

    pub(crate) fn is_green(&self, context: &str) -> bool {
        self.get(context)
            .is_some_and(|status| status.state == StatusState::Success)
    }

    /// Unlike [`Self::is_green`], false where only advisory mode made it so.
    pub(crate) fn earned_green(&self, context: &str) -> bool {
        self.get(context).is_some_and(|status| {
            status.state == StatusState::Success && status.description.parse() == Ok(Green::Earned)
        })
    }

    pub(crate) fn set(&mut self, status: Status) -> Result<()> {
        if let Some(old) = self.get(&status.context)
            && old.state == status.state
            && old.description == status.description
        {
            return Ok(());
        }
        tracing::info!(
            commit = self.commit.as_str(),
            context = status.context,
            state = %status.state,
            "setting the status"
        );
        self.forge.set_status(&self.commit, &status)?;
        self.known.push(status);
        self.changed = true;
        Ok(())
    }

    /// Takes back a green that no longer has a basis.
    pub(crate) fn withdraw(&mut self, context: &str, why: &str) -> Result<()> {
        let may_be_green = match self.get(context) {
            Some(status) => status.state == StatusState::Success,
            None => !self.were_read,
        };
        if may_be_green {
            self.set(saying(context, StatusState::Pending, why))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_core::domain::{Report, Wanted};

    #[test]
    fn an_advisory_status_tells_whether_its_green_was_earned() {
        let states = [
            GateState::Bounced,
            GateState::Escalated,
            GateState::Unattended,
            GateState::Approved {
                by: vec!["ada".into()],
            },
            GateState::Overridden { by: "olga".into() },
            GateState::Waiting {
                reason: "Passed and approved".into(),
            },
            GateState::NeedsApproval {
                wanted: Wanted::Changes {
                    requested_by: "ada".into(),
                },
            },
        ];
        for state in states {
            let earned = state.is_green();
            let decision = Decision {
                head: CommitSha::default(),
                report: Report::default(),
                state,
                advisory: true,
                remarks: Vec::new(),
                outline: Default::default(),
            };
            let description = of_decision(CONTEXT, &decision, None).description;
            assert_eq!(
                description.parse() == Ok(Green::Earned),
                earned,
                "{description}"
            );
        }
    }

    #[test]
    fn a_description_is_what_github_accepts() {
        let text = format!("`a`\n🛑 {}", "é".repeat(200));
        let description = saying(CONTEXT, StatusState::Error, &text).description;
        assert!(description.starts_with("a  é"), "{description}");
        assert!(description.chars().count() <= MAX_DESCRIPTION);
    }
}
