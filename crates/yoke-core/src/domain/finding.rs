//! What a check or a council member has to say, and the verdict that follows from it.

use super::Message;
use crate::rules::Rule;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
    Blocker,
}

impl Severity {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn verdict(self) -> Verdict {
        match self {
            Self::Info | Self::Warning => Verdict::Pass,
            Self::Error => Verdict::Bounce,
            Self::Blocker => Verdict::Escalate,
        }
    }
}

/// Ordered from best to worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Pass,
    Bounce,
    Escalate,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The verdict of the worst finding that nobody has set aside.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let standing = findings.into_iter().filter(|finding| finding.stands());
        standing
            .map(|finding| finding.severity.verdict())
            .max()
            .unwrap_or(Self::Pass)
    }
}

/// Which version of a file a line number counts in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Old,
    #[default]
    New,
}

impl Side {
    fn is_new(&self) -> bool {
        *self == Self::New
    }
}

/// Every text field is plain text; the renderers escape it. Backticks mark code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Hashed from the rule, the path and the key: never a line number, so it survives a rebase.
    pub id: String,
    pub rule: String,
    pub severity: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(default, skip_serializing_if = "Side::is_new")]
    pub side: Side,
    /// Set when the line is in an earlier commit of the change and not in its head.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// What is wrong and what to do.
    pub message: String,
    /// The offending line, secrets masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// Longer material shown as a code block: output, an old and a new test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Text that replaces `line..=end_line` whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// A command that shows the problem again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// What a baseline lists to exempt this finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The further places of the same secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<OtherPlace>,
    /// Equal for the findings of one secret; else empty.
    #[serde(skip)]
    pub value_digest: String,
    /// Who waived it, or set it aside by reopening.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived_by: Option<String>,
    /// The ids that format version 1 gave to what this finding says. Waivers of all of them lift it.
    #[serde(skip)]
    pub former_ids: Vec<String>,
    #[serde(skip)]
    key: String,
    /// The file whose `overrides` apply, where the finding is shown in another.
    #[serde(skip)]
    pub about: Option<String>,
    /// Whether a run that is still to come may clear it. No setting then makes it more severe.
    #[serde(skip)]
    pub is_provisional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherPlace {
    pub path: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub fingerprint: Option<String>,
}

impl Finding {
    pub fn new(rule: Rule, message: Message) -> Self {
        Self::custom(rule.name, rule.severity, message)
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// A finding of a rule that is not in the table: a vendor's secret format, or a team's own.
    pub fn custom(rule: impl Into<String>, severity: Severity, message: Message) -> Self {
        Self {
            id: String::new(),
            rule: rule.into(),
            severity,
            path: None,
            line: None,
            end_line: None,
            column: None,
            side: Side::New,
            commit: None,
            key: message.key,
            message: message.text,
            excerpt: None,
            detail: None,
            suggestion: None,
            reproduce: None,
            fingerprint: None,
            also: Vec::new(),
            value_digest: String::new(),
            waived_by: None,
            former_ids: Vec::new(),
            about: None,
            is_provisional: false,
        }
        .identified()
    }

    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self.identified()
    }

    pub fn at(mut self, path: impl Into<String>, line: u32) -> Self {
        self.line = Some(line);
        self.in_file(path)
    }

    /// Keeps the waivers that name it by an earlier key. Call it once the finding has its path.
    pub fn formerly_keyed(mut self, key: &str) -> Self {
        let former = Self {
            key: key.to_owned(),
            ..self.clone()
        };
        self.former_ids = vec![former.identified().id];
        self
    }

    /// This finding in place of itself and `others`, with `words` after its message.
    pub fn with_others(mut self, others: &[Self], words: &str) -> Self {
        self.former_ids = vec![self.id.clone()];
        self.former_ids
            .extend(others.iter().map(|other| other.id.clone()));
        self.key = super::digest(&self.former_ids);
        self.message += words;
        self.identified()
    }

    /// The file whose `overrides` apply.
    pub fn subject(&self) -> Option<&str> {
        self.about.as_deref().or(self.path.as_deref())
    }

    /// Whether it still counts towards the verdict.
    pub fn stands(&self) -> bool {
        self.waived_by.is_none()
    }

    /// `path:line`, as far as known.
    pub fn place(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(
            self.line
                .map_or_else(|| path.clone(), |line| format!("{path}:{line}")),
        )
    }

    /// `path:line: message`, as far as known.
    pub fn located_message(&self) -> String {
        self.place().map_or_else(
            || self.message.clone(),
            |place| format!("{place}: {}", self.message),
        )
    }

    fn identified(mut self) -> Self {
        self.id = super::digest([&self.rule, self.path.as_deref().unwrap_or(""), &self.key]);
        self.id.truncate(10);
        self
    }
}
