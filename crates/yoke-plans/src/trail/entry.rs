//! One line of Yoke's record, `.cloverleaf/yoke/<ID>.jsonl`.

use crate::source::issues::IssueVersion;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use yoke_core::domain::council::{CouncilResult, Opinion, Tokens};
use yoke_core::domain::{CommitSha, Contribution, Evidence, Finding, Fingerprint, Login, Verdict};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    /// By the forge's clock, so that it can be compared with a comment's time.
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pr: Option<u64>,
    #[serde(flatten)]
    pub event: Event,
    #[serde(default, skip_serializing_if = "CommitSha::is_empty")]
    pub head: CommitSha,
    #[serde(default, skip_serializing_if = "Fingerprint::is_empty")]
    pub fingerprint: Fingerprint,
    /// Where in their files the change's edits are, which the fingerprint leaves open.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub placement: String,
    /// The commit whose policy applied.
    #[serde(default, skip_serializing_if = "CommitSha::is_empty")]
    pub policy: CommitSha,
    /// The commit of another repository whose settings that policy extended.
    #[serde(default, skip_serializing_if = "CommitSha::is_empty")]
    pub extends: CommitSha,
    /// On a verdict, a hold and a merge. Older lines have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull: Option<About>,
}

/// Who opened a pull request, and its title at the time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub author: Login,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Verdict {
        verdict: Verdict,
        branch: String,
        /// The worst hundred, without their details.
        findings: Vec<Finding>,
        /// The checks and members that did not run, as `name: reason`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        not_run: Vec<String>,
        /// What each member that ran said: the source of Cloverleaf's feedback files.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        feedback: Vec<Feedback>,
        /// The `task.review` result first, then any advisory ones.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        council: Vec<CouncilResult>,
        /// Whether the change is high-security, as declared or by its paths.
        high_security: bool,
        /// Spent on this pull request so far.
        tokens: Tokens,
        /// How many findings the settings switched off.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        switched_off: Option<NonZeroUsize>,
        /// Set for a pass, where the settings have rules for merging with no person.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unattended: Option<Ruling>,
    },
    /// No verdict yet: the gate waits for something, or could not run.
    Hold {
        reason: String,
    },
    Opinion {
        opinion: Box<Opinion>,
    },
    /// Accepted evidence, kept because artifacts expire.
    Evidence {
        run: u64,
        evidence: Box<Evidence>,
    },
    /// What a person said, by comment or review.
    Command {
        by: Login,
        /// `comment/<id>` or `review/<id>`.
        source: String,
        said_at: Timestamp,
        /// Given by the pull request's own author.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        own: bool,
        #[serde(flatten)]
        command: RecordedCommand,
    },
    /// Someone other than its opener had a hand in the pull request, as the forge attested.
    Author {
        by: Login,
        how: Contribution,
    },
    /// An issue that the pull request names, each time that its text or its standing is new.
    Issue(IssueVersion),
    /// A decision on an RFC or a plan. For a pull request, it is written at the merge.
    PlanDecision {
        item: String,
        decision: PlanDecision,
        by: Login,
        comment: String,
    },
    Merge {
        commit: Option<CommitSha>,
        by: Login,
        /// Whether a bot or an unattended loop merged it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        by_bot: bool,
        /// Empty unless a person approved this fingerprint.
        approvers: Vec<Login>,
        route: Route,
    },
    /// Closed without a merge.
    Closed,
    /// Written by a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum RecordedCommand {
    Approve,
    Revoke,
    Reject {
        reason: String,
    },
    Revise {
        reason: String,
    },
    Escalate {
        branch: String,
        reason: String,
    },
    Waive {
        finding: String,
        rule: String,
        reason: String,
    },
    /// Lifts escalations and rejections, and sets aside the blockers with these ids.
    Reopen {
        findings: Vec<String>,
        reason: String,
    },
    Override {
        reason: String,
    },
    ExtendScope {
        files: Vec<String>,
        reason: String,
    },
    Review,
    ApproveBaselines {
        files: Vec<String>,
    },
    #[serde(other)]
    Unknown,
}

/// What `approval.unattended` makes of a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    /// The name of the rule that applies, or else of the nearest.
    pub rule: String,
    /// What keeps it from applying, as a clause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

impl Ruling {
    pub fn applies(&self) -> bool {
        self.obstacle.is_none()
    }

    pub fn sentence(&self) -> String {
        let rule = &self.rule;
        match &self.obstacle {
            None => format!("It needs no approval, by the rule `{rule}`."),
            Some(why) => {
                format!("It needs a person. The nearest rule, `{rule}`, does not apply: {why}.")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    /// A council member's id, or `gate` for the deterministic checks.
    pub member: String,
    pub verdict: Verdict,
    pub summary: String,
    /// Ids among the verdict's findings.
    pub findings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PlanDecision {
    Approve,
    Reject,
    Revise,
}

impl PlanDecision {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How a change came to be merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    Approved,
    /// It passed, and the settings asked for no person.
    Unattended,
    Overridden,
    /// The gate was not green for this change.
    Bypassed,
}
