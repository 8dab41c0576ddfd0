//! Why a command is not obeyed, or an approval does not count. Each text is shown to its giver.

use yoke_core::domain::CommitSha;
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Refusal {
    /// The line is no command, or what it asks for could not be fetched.
    #[error("{0}")]
    Explained(String),

    #[error("Only a person may do this, and this account is a bot.")]
    Bot,
    #[error("This needs write permission on the repository.")]
    NotWriter,
    #[error("Only an admin of the repository may override.")]
    NotAdmin,
    #[error("Only these may do this: `{}`.", .0.join("`, `"))]
    NotNamed(Vec<String>),
    #[error(
        "Authors may not do this for their own pull request; ask another maintainer (see `approval.author`)."
    )]
    Opener,
    #[error(
        "Whoever pushed to a pull request, or set its bot to work, is one of its authors. Authors may not do this for their own pull request; ask another maintainer (see `approval.author`)."
    )]
    Contributor,
    #[error("Yoke cannot tell yet who pushed to this pull request: {0}.")]
    AuthorsUnknown(String),
    #[error(
        "Yoke cannot tell yet who may do this, since a team or an owner could not be looked up."
    )]
    ApproversUnknown,
    #[error("{0} Write the command again in a new comment.")]
    NotKept(Box<Refusal>),

    #[error("An edited comment does not count. Write a new one.")]
    Edited,
    #[error(
        "A review's text can be edited without a trace, so it can only hold a change back. Write this command in a comment."
    )]
    InReview,
    #[error("It was edited, deleted or dismissed.")]
    Withdrawn,

    #[error("Nothing had passed yet when you wrote this. {}", how_to_approve(head))]
    NothingPassed { head: CommitSha },
    #[error(
        "More than one version has passed, so name the one you read. {}",
        how_to_approve(head)
    )]
    SeveralPassed { head: CommitSha },
    #[error("Two commits of this pull request start with those digits. Give the whole id.")]
    AmbiguousCommit,
    #[error(
        "`{named}` is not a head of this pull request. {}",
        how_to_approve(head)
    )]
    ForeignCommit { named: String, head: CommitSha },
    #[error("The change could not be read, so it cannot be approved.")]
    Unreadable,
    #[error(
        "The change is no longer the one that was shown as `{shown}`. Read it again. {}",
        how_to_approve(head)
    )]
    Outdated { shown: String, head: CommitSha },
    #[error("It was for an earlier version.")]
    EarlierVersion,
    #[error("It was for another commit, and this edit fits in more than one place of its file.")]
    MayHaveMoved,
    #[error("It was given before Yoke had seen that commit, so what it covers is unknown.")]
    UnseenCommit,
    #[error("It came before the notice that the security member did not review it.")]
    BeforeSecurityNotice,

    #[error(
        "Yoke had not shown the present commit when you wrote this. Read the summary and comment again."
    )]
    HeadNotShown,
    #[error(
        "There is no outage to override: the gate gave its verdict. Use `approve`, `waive` or `reopen`."
    )]
    NoOutage,
    #[error(
        "An override passes only what could not be checked, and `{rule}` (`{id}`) was found. Fix or waive that first."
    )]
    OpenError { rule: String, id: String },

    #[error("No finding here has the id `{0}`. Copy one from the summary.")]
    NoSuchFinding(String),
    #[error("`{0}` cannot be waived. Once it is dealt with, comment `/yoke reopen REASON`.")]
    NotWaivable(String),
    #[error(
        "Nothing was escalated or rejected when you wrote this, so there is nothing to reopen."
    )]
    NothingToReopen,
    #[error("This pull request has no work item, so no scope. Add a `Task: ID` line to its text.")]
    NoWorkItem,
    #[error(
        "The present screenshots had not been shown when you wrote this. Look at them and comment again."
    )]
    ScreenshotsNotShown,
}

impl Refusal {
    /// Whether a later run may know better. A reply is final, so such a command waits without one.
    pub(super) fn is_temporary(&self) -> bool {
        matches!(self, Self::AuthorsUnknown(_) | Self::ApproversUnknown)
    }
}

fn how_to_approve(head: &CommitSha) -> String {
    let head = head.short();
    format!("To approve the present change, comment `/yoke approve {head}`.")
}
