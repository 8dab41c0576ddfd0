//! The `preflight/` rules.

rules! {
    PREFLIGHT_DIRTY: "preflight/dirty", Error, "preflight.md",
        "Files are changed or untracked, and would be missing from the tag.";
    PREFLIGHT_BRANCH: "preflight/branch", Error, "preflight.md",
        "This is not the default branch.";
    PREFLIGHT_REMOTE: "preflight/remote", Error, "preflight.md",
        "The branch is ahead of its remote or behind it, or there is no remote.";
    PREFLIGHT_VERSION: "preflight/version", Error, "preflight.md",
        "There is no version, it is not a semantic one (or Python's, with a `pyproject.toml`), or `--release` differs from the manifests.";
    PREFLIGHT_TAGGED: "preflight/tagged", Error, "preflight.md",
        "The version has a tag, with or without `v`, here or on the remote.";
    PREFLIGHT_CHANGELOG: "preflight/changelog", Error, "preflight.md",
        "`CHANGELOG`, `CHANGES`, `HISTORY` or `NEWS` has no heading for the version with text under it.";
    PREFLIGHT_OPEN_WORK: "preflight/open-work", Warning, "preflight.md",
        "Planned work is not finished.";
    PREFLIGHT_OVERRIDE: "preflight/override", Warning, "preflight.md",
        "Since the last tag, a change merged on an override, or past the gate.";
}
