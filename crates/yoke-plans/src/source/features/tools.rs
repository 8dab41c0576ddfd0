//! What sets the tools apart: where each keeps its features, and how it words their criteria.

use crate::source::Source;
use lazy_regex::{Lazy, Regex, lazy_regex};

pub(crate) struct Tool {
    pub(super) source: Source,
    /// The folder that holds a folder for each feature.
    pub(super) root: &'static str,
    /// What the name of a feature's folder must match.
    pub(super) name: &'static Lazy<Regex>,
    /// The folder in `root` to which finished features move, as `YYYY-MM-DD-NAME`.
    pub(super) archive: Option<&'static str>,
    /// The paths of its plans. Code that lies among them is no plan.
    pub(super) plan_files: &'static Lazy<Regex>,
    /// What comes before the feature's name in its branch's.
    pub(super) branch_prefix: &'static str,
    pub(super) criteria: Criteria,
}

pub(super) enum Criteria {
    /// Items of lists in one file, in numbered groups.
    Listed {
        file: &'static str,
        /// The heading of a group, with its number.
        group: &'static Lazy<Regex>,
        /// What shows an item to be a criterion where no label says so.
        form: &'static Lazy<Regex>,
        id_prefix: &'static str,
    },
    /// `#### Scenario: NAME`, in each `spec.md` under this folder.
    Scenarios { folder: &'static str },
}

static ANY_NAME: Lazy<Regex> = lazy_regex!(r"^[^.]");

static NUMBERED: Lazy<Regex> = lazy_regex!(r"^[0-9]+-");
static SPEC_KIT_FILES: Lazy<Regex> = lazy_regex!(
    r"^(\.specify/feature\.json|specs/[0-9]+-[^/]*/(.+\.md|contracts/.+\.(ya?ml|json|graphql)))$"
);
static USER_STORY: Lazy<Regex> = lazy_regex!(r"(?i)^\W*(?:user story|US)\s*([0-9]+[a-z]?)\b");
static GIVEN: Lazy<Regex> = lazy_regex!(r"^\W*Given\b");

pub(crate) static SPEC_KIT: Tool = Tool {
    source: Source::SpecKit,
    root: "specs",
    name: &NUMBERED,
    archive: None,
    plan_files: &SPEC_KIT_FILES,
    branch_prefix: "",
    criteria: Criteria::Listed {
        file: "spec.md",
        group: &USER_STORY,
        form: &GIVEN,
        id_prefix: "US",
    },
};

static OPENSPEC_FILES: Lazy<Regex> =
    lazy_regex!(r"^openspec/(changes|specs)/.+(\.md|/\.openspec\.yaml)$");

pub(crate) static OPENSPEC: Tool = Tool {
    source: Source::OpenSpec,
    root: "openspec/changes",
    name: &ANY_NAME,
    archive: Some("archive"),
    plan_files: &OPENSPEC_FILES,
    branch_prefix: "feature/",
    criteria: Criteria::Scenarios { folder: "specs" },
};

static KIRO_FILES: Lazy<Regex> = lazy_regex!(r"^\.kiro/specs/.+(\.md|/\.config\.kiro)$");
static REQUIREMENT: Lazy<Regex> = lazy_regex!(r"(?i)^\W*(?:requirement\s*)?([0-9]+[a-z]?)\b");
static SHALL: Lazy<Regex> = lazy_regex!(r"\bSHALL\b");

pub(crate) static KIRO: Tool = Tool {
    source: Source::Kiro,
    root: ".kiro/specs",
    name: &ANY_NAME,
    archive: None,
    plan_files: &KIRO_FILES,
    branch_prefix: "feature/",
    criteria: Criteria::Listed {
        file: "requirements.md",
        group: &REQUIREMENT,
        form: &SHALL,
        id_prefix: "",
    },
};

pub(super) static TOOLS: [&Tool; 3] = [&SPEC_KIT, &OPENSPEC, &KIRO];
