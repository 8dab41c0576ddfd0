//! A plan's status.

use crate::work::Progress;
use strum::{IntoStaticStr, VariantArray};
use yoke_core::domain::text::one_line;

/// What may come between a status and its reason.
const SEPARATORS: [char; 5] = [':', '—', '–', '-', ' '];

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Status {
    Todo,
    #[strum(serialize = "IN PROGRESS")]
    InProgress,
    Done,
    Blocked,
    Rejected,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn progress(self) -> Progress {
        match self {
            Self::Todo => Progress::Pending,
            Self::InProgress => Progress::Active,
            Self::Done => Progress::Done,
            Self::Blocked => Progress::Blocked,
            Self::Rejected => Progress::Rejected,
        }
    }

    pub fn needs_reason(self) -> bool {
        matches!(self, Self::Blocked | Self::Rejected)
    }

    /// The statuses that may follow this one.
    pub(super) fn next(self) -> &'static [Self] {
        match self {
            Self::Todo => &[Self::InProgress, Self::Blocked, Self::Rejected],
            Self::InProgress => &[Self::Todo, Self::Done, Self::Blocked, Self::Rejected],
            Self::Blocked => &[Self::Todo, Self::InProgress, Self::Rejected],
            Self::Done => &[Self::Blocked],
            Self::Rejected => &[Self::Todo],
        }
    }

    /// As the index writes it.
    pub fn with(self, reason: &str) -> String {
        if reason.is_empty() {
            self.name().to_owned()
        } else {
            format!("{} — {reason}", self.name())
        }
    }

    /// The status in a cell of the index, and the reason after it.
    pub(super) fn parse(cell: &str) -> Option<(Self, String)> {
        let text = one_line(&cell.replace(['`', '*', '_'], ""));
        for &status in Self::VARIANTS {
            if let Some((word, rest)) = text.split_at_checked(status.name().len())
                && word.eq_ignore_ascii_case(status.name())
                && (rest.is_empty() || rest.starts_with(SEPARATORS))
            {
                return Some((status, rest.trim_start_matches(SEPARATORS).to_owned()));
            }
        }
        None
    }
}

/// "TODO or BLOCKED".
pub(super) fn either(statuses: &[Status]) -> String {
    Vec::from_iter(statuses.iter().map(|status| status.name())).join(" or ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_a_whole_word_in_any_dress() {
        assert_eq!(
            Status::parse("**in  progress**"),
            Some((Status::InProgress, String::new()))
        );
        assert_eq!(
            Status::parse("BLOCKED: no key"),
            Some((Status::Blocked, "no key".to_owned()))
        );
        assert_eq!(Status::parse("DONE?"), None);
    }
}
