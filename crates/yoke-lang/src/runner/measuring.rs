//! Whether a runner's verdict can depend on the source's text, beyond what that does.

use super::{Call, Project};
use lazy_regex::regex;

const SETTINGS: &[&str] = &[
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "package.json",
    "jest.config.js",
    "jest.config.cjs",
    "jest.config.mjs",
    "jest.config.ts",
    "jest.config.json",
    "vite.config.js",
    "vite.config.mjs",
    "vite.config.ts",
    "vite.config.mts",
    "vitest.config.js",
    "vitest.config.mjs",
    "vitest.config.ts",
    "vitest.config.mts",
];

/// Whether `call` may pass with probes in the source and fail without. They raise the share of
/// statements that run, and their counters can hide a data race.
pub fn may_be_swayed_by_probes(call: &Call, project: &Project) -> bool {
    // Settings under another name may hold anything.
    let flag =
        regex!(r"^(--?(cov|race|config|c$)|--.*coverage)|(^|/)(coverage|c8|nyc)$|FLAGS=|OPTS=");
    let always_covers = regex!(
        r#"\baddopts\b(.|\n[\s"'])*--cov\b|\bcollectCoverage\b|\bcoverage\b(?s:.)*\benabled\s*:"#
    );
    call.texts().any(|word| flag.is_match(word)) || project.may_set(SETTINGS, always_covers)
}
