//! What the summary comment says of a change beside the findings, and where its links lead.

use super::lines::FileUrls;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub files: Vec<ChangedFile>,
    /// The packages that a manifest asks for and did not before, each with that manifest's path.
    pub new_dependencies: Vec<(String, String)>,
    pub links: Links,
    /// Whether the repository has set up no council, so that its absence is no news.
    pub has_no_council: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedFile {
    pub path: String,
    pub group: FileGroup,
    pub added: usize,
    pub removed: usize,
    pub is_deleted: bool,
}

/// In the order shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum FileGroup {
    Source,
    Tests,
    Build,
    Docs,
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    pub files: Option<FileUrls>,
    /// Where the root of Yoke's own repository is shown, at the release that is running.
    pub manual: Option<String>,
}
