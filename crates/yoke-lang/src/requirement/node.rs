//! npm, Yarn, pnpm and Bun.

use super::{LockFormat, Packaging, Requirement, Wanted, entries, is_address, ranges};
use lazy_regex::{Regex, regex};
use serde_json::Value;

pub(crate) static NODE: Packaging = Packaging {
    manifest: "package.json",
    reads: |name| name == "package.json",
    read,
    locks: &[
        LockFormat {
            name: "package-lock.json",
            package: npm_package,
        },
        LockFormat {
            name: "npm-shrinkwrap.json",
            package: npm_package,
        },
        LockFormat {
            name: "yarn.lock",
            package: || {
                regex!(r#"(?m)^"?(?<name>@?[^@" \n]+)@.*:\n +version:? "?(?<version>[^"\n]+)"#)
            },
        },
        LockFormat {
            name: "pnpm-lock.yaml",
            package: || {
                regex!(
                    r"(?m)^  '?/?(?<name>(?:@[^/ \n]+/)?[^@/ '\n]+)[@/](?<version>[0-9][^:('_\n]*)"
                )
            },
        },
        LockFormat {
            name: "bun.lock",
            package: || regex!(r#"\["(?<name>@?[^@"]+)@(?<version>[^"]+)""#),
        },
    ],
};

fn npm_package() -> &'static Regex {
    regex!(
        r#""(?:[^"]*node_modules/)?(?<name>[^"]+)": *\{[ \t\n]*(?:"version": *"(?<version>[^"]+)"|"(?:resolved|name)")"#
    )
}

fn read(_name: &str, text: &str) -> Option<Vec<Requirement>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let mut requirements = Vec::new();
    for table in ["dependencies", "devDependencies"] {
        requirements.extend(entries(&manifest[table]).filter_map(requirement));
    }
    for table in [
        &manifest["optionalDependencies"],
        &manifest["peerDependencies"],
    ] {
        requirements.extend(
            entries(table)
                .filter_map(requirement)
                .map(Requirement::optional),
        );
    }
    for table in [
        &manifest["overrides"],
        &manifest["resolutions"],
        &manifest["pnpm"]["overrides"],
    ] {
        let overrides = entries(table).filter_map(requirement);
        requirements.extend(overrides.filter(|found| found.wanted == Wanted::Address));
    }
    Some(requirements)
}

fn requirement((name, entry): (&String, &Value)) -> Option<Requirement> {
    let written = entry.as_str()?;
    let is_repository =
        regex!(r"^((github|gitlab|bitbucket|gist):|[A-Za-z0-9_-]+/[^/]+$)").is_match(written);
    if is_address(written) || is_repository {
        Some(Requirement::new(name, written, Wanted::Address))
    } else if written.contains([':', '/']) {
        // A folder, a member of the workspace, or another package under this name.
        None
    } else {
        Some(Requirement::new(name, written, ranges(written, "=")))
    }
}
