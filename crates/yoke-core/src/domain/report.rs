//! What the checks and the council found, one result for each.

use super::council::Role;
use super::lines::LineProof;
use super::{CheckName, Finding, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Something to show beside the findings. All text is plain; the renderers escape it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Note {
    Text {
        text: String,
    },
    Table {
        title: String,
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Mermaid {
        title: String,
        source: String,
    },
    Link {
        title: String,
        url: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Outcome {
    Ran {
        verdict: Verdict,
    },
    /// Did not sit, for a reason that the approver is told. Blocks nothing.
    NotRun {
        reason: String,
    },
    /// Holds the pass until something arrives. The reason completes "waiting for …".
    Waiting {
        reason: String,
    },
    /// Should have run and could not. Never green. The reason names the cause and the next step.
    CouldNotRun {
        reason: String,
    },
}

/// What the settings did to a check's findings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuned {
    /// How many findings of each rule were switched off.
    pub off: BTreeMap<String, usize>,
    /// The rules of the warnings and worse that were made milder, or switched off.
    pub lowered: BTreeSet<String>,
}

/// One check or council member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: CheckName,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// False for a council member, whose verdict counts only through the `council` check.
    pub decisive: bool,
    /// Set for a member's review of the change itself: not for a check, nor for advice on a plan.
    #[serde(skip)]
    pub role: Option<Role>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Set by the test proof alone.
    #[serde(skip)]
    pub lines: Option<LineProof>,
    /// `None` until the settings' severities are applied.
    #[serde(skip)]
    pub tuned: Option<Tuned>,
}

impl CheckResult {
    pub fn new(name: impl Into<CheckName>, outcome: Outcome) -> Self {
        Self {
            name: name.into(),
            outcome,
            decisive: true,
            role: None,
            findings: Vec::new(),
            notes: Vec::new(),
            lines: None,
            tuned: None,
        }
    }

    /// A result whose verdict follows from its findings.
    pub fn ran(name: impl Into<CheckName>, findings: Vec<Finding>) -> Self {
        let outcome = Outcome::Ran {
            verdict: Verdict::of(&findings),
        };
        Self {
            findings,
            ..Self::new(name, outcome)
        }
    }

    pub fn not_run(name: impl Into<CheckName>, reason: impl Into<String>) -> Self {
        Self::new(
            name,
            Outcome::NotRun {
                reason: reason.into(),
            },
        )
    }

    pub fn waiting(name: impl Into<CheckName>, reason: impl Into<String>) -> Self {
        Self::new(
            name,
            Outcome::Waiting {
                reason: reason.into(),
            },
        )
    }

    pub fn could_not_run(name: impl Into<CheckName>, reason: impl Into<String>) -> Self {
        Self::new(
            name,
            Outcome::CouldNotRun {
                reason: reason.into(),
            },
        )
    }

    /// Puts `findings` first, and worsens the verdict to match.
    pub fn add(&mut self, findings: Vec<Finding>) {
        if let Outcome::Ran { verdict } = &mut self.outcome {
            *verdict = Verdict::of(&findings).max(*verdict);
        }
        self.findings.splice(..0, findings);
    }

    pub fn with_notes(self, notes: Vec<Note>) -> Self {
        Self { notes, ..self }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        match self.outcome {
            Outcome::Ran { verdict } => Some(verdict),
            _ => None,
        }
    }
}

/// How a whole report came out: a [`Verdict`], or why there is none yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReportVerdict {
    Pass,
    Bounce,
    Escalate,
    /// A check waits for something.
    Pending,
    /// A check could not run.
    Error,
}

impl ReportVerdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a judging command prints, and what the gate decides on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The id of the bound work item.
    pub task: Option<String>,
    pub checks: Vec<CheckResult>,
}

impl Report {
    pub fn of(checks: Vec<CheckResult>) -> Self {
        Self { task: None, checks }
    }

    /// The worst verdict among the decisive checks that ran. A pass also needs [`Self::failure`]
    /// and [`Self::waiting_for`] to be `None`.
    pub fn verdict(&self) -> Verdict {
        let decisive = self.checks.iter().filter(|result| result.decisive);
        decisive
            .filter_map(CheckResult::verdict)
            .max()
            .unwrap_or(Verdict::Pass)
    }

    /// The first decisive check that could not run, and why.
    pub fn failure(&self) -> Option<(&CheckName, &str)> {
        self.checks.iter().find_map(|result| match &result.outcome {
            Outcome::CouldNotRun { reason } if result.decisive => {
                Some((&result.name, reason.as_str()))
            }
            _ => None,
        })
    }

    pub fn waiting_for(&self) -> Option<&str> {
        self.checks.iter().find_map(|result| match &result.outcome {
            Outcome::Waiting { reason } if result.decisive => Some(reason.as_str()),
            _ => None,
        })
    }

    /// What the security member made of the change. `None` if it gave no verdict.
    pub fn security_verdict(&self) -> Option<Verdict> {
        let mut checks = self.checks.iter();
        let security = checks.find(|result| result.role == Some(Role::Security))?;
        security.verdict()
    }

    /// A bounce or an escalation stands even if another check is unfinished. A pass does not.
    pub fn overall(&self) -> ReportVerdict {
        match self.verdict() {
            Verdict::Escalate => ReportVerdict::Escalate,
            Verdict::Bounce => ReportVerdict::Bounce,
            Verdict::Pass if self.failure().is_some() => ReportVerdict::Error,
            Verdict::Pass if self.waiting_for().is_some() => ReportVerdict::Pending,
            Verdict::Pass => ReportVerdict::Pass,
        }
    }

    pub fn passed(&self) -> bool {
        self.overall() == ReportVerdict::Pass
    }

    /// The state of each changed source line. `None` if the test proof did not judge them.
    pub fn lines(&self) -> Option<&LineProof> {
        self.checks.iter().find_map(|result| result.lines.as_ref())
    }

    /// How many findings the settings switched off.
    pub fn switched_off(&self) -> usize {
        let tuned = self.checks.iter().flat_map(|result| &result.tuned);
        tuned.flat_map(|tuned| tuned.off.values()).sum()
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.checks.iter().flat_map(|result| &result.findings)
    }
}
