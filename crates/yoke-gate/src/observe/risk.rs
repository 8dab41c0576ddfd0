//! Which changes `approval.required: on-risk` may pass without a person.

use crate::decide::risk::Risk;
use yoke_checks::CheckInput;
use yoke_plans::work::Class;

const DOC_ENDINGS: [&str; 4] = [".md", ".markdown", ".rst", ".adoc"];
const DEPENDENCY_FILES: [&str; 22] = [
    "build.gradle",
    "build.gradle.kts",
    "bun.lock",
    "cargo.lock",
    "cargo.toml",
    "composer.json",
    "composer.lock",
    "gemfile",
    "gemfile.lock",
    "go.mod",
    "go.sum",
    "libs.versions.toml",
    "package-lock.json",
    "package.json",
    "pipfile",
    "pipfile.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pom.xml",
    "pyproject.toml",
    "uv.lock",
    "yarn.lock",
];

/// With no work item, nobody has called the change low-risk, so its files must show it. A change to
/// a plan is a decision, which only a person can make.
pub(super) fn of(case: &CheckInput) -> Risk {
    if is_low(case) { Risk::Low } else { Risk::High }
}

fn is_low(case: &CheckInput) -> bool {
    let vouched = case.item().is_some() || case.change.paths().all(is_doc_or_dependency);
    let plans = yoke_checks::cloverleaf::planning(case).map_or(true, |plans| !plans.is_empty());
    vouched && !plans && case.risk() == Class::Low && case.security() == Class::Low
}

fn is_doc_or_dependency(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = path.rsplit('/').next().unwrap_or(&path);
    DOC_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || DEPENDENCY_FILES.contains(&name)
        || (name.ends_with(".txt")
            && (name.starts_with("requirements") || path.starts_with("docs/")))
}
