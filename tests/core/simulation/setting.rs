//! The ways of working in which a history may take place.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setting {
    Usual,
    /// `state-branch` names the default branch.
    RecordOnMain,
    /// The pull request comes from the default branch, which `state-branch` also names.
    Promotion,
    /// Another pull request, from the default branch, is open.
    BesidePromotion,
    /// The pull request is the upper layer of a stack.
    Layer,
    /// The token's allowance runs out, and returns.
    FewRequests,
}

impl Setting {
    pub(super) fn of(seed: u64) -> Self {
        match seed % 8 {
            2 => Self::RecordOnMain,
            3 => Self::Promotion,
            4 => Self::BesidePromotion,
            5 => Self::Layer,
            6 => Self::FewRequests,
            _ => Self::Usual,
        }
    }

    /// For `.yoke/gate.yaml`.
    pub(super) fn lines(self) -> &'static str {
        match self {
            Self::RecordOnMain => "state-branch: main\n",
            Self::Promotion => "state-branch: main\nbranches: [production]\n",
            _ => "",
        }
    }

    /// A commit there outdates the open pull requests under an "up to date" rule, and moves the
    /// head of a promotion.
    pub(super) fn may_write_to_main(self, has_merged: bool) -> bool {
        match self {
            Self::RecordOnMain => true,
            Self::Promotion | Self::BesidePromotion => false,
            Self::Usual | Self::Layer | Self::FewRequests => has_merged,
        }
    }
}
