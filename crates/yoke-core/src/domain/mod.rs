//! The shared words. Nothing here does I/O.

mod authors;
pub mod council;
mod decision;
pub mod declarations;
pub mod evidence;
mod finding;
mod ids;
pub mod issue;
pub mod lines;
mod message;
pub mod missing;
pub mod outline;
mod pull_request;
pub mod reach;
mod report;
pub mod run_gap;
pub mod shard;
pub mod tdd;
pub mod text;
pub mod ui;

pub use authors::{Attestation, Authors, Authorship, Contribution};
pub use decision::{Decision, GateState, Wanted};
pub use declarations::Declarations;
pub use evidence::Evidence;
pub use finding::{Finding, OtherPlace, Severity, Side, Verdict};
pub use ids::{CheckName, CommitSha, Fingerprint, Login, join_logins};
pub use message::Message;
pub use pull_request::{
    Account, Comment, Merge, Permission, Proposal, PullRequest, Review, ReviewState, pull_label,
};
pub use report::{CheckResult, Note, Outcome, Report, ReportVerdict, Tuned};

use sha2::{Digest, Sha256};

/// SHA-256 of `parts` as hex. Each part is length-prefixed, so moving a byte between parts changes it.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// Plain SHA-256 as hex, for formats that prescribe it.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The 12 digits by which people name a commit.
pub fn short(sha: &str) -> &str {
    sha.get(..12).unwrap_or(sha)
}
