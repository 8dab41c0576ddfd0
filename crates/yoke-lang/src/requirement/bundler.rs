//! Bundler.

use super::{LockFormat, Packaging, Requirement, Wanted, ranges};
use lazy_regex::{regex, regex_captures};

pub(crate) static BUNDLER: Packaging = Packaging {
    manifest: "Gemfile",
    reads: |name| name == "Gemfile",
    read: |_, text| Some(text.lines().filter_map(of_line).collect()),
    locks: &[LockFormat {
        name: "Gemfile.lock",
        package: || regex!(r"(?m)^ {4}(?<name>[^ \n]+) \((?<version>[^)-]+)"),
    }],
};

/// A Gemfile is a program, so only lines of the usual shape are understood.
fn of_line(line: &str) -> Option<Requirement> {
    let (_, name, versions, options) = regex_captures!(
        r#"^[ \t]*gem[ (]+["']([^"']+)["']((?:, *["'][^"']*["'])*)(.*)"#,
        line
    )?;
    if let Some((_, address)) = regex_captures!(
        r#"[ :,](?:git|github|gitlab|bitbucket)(?::| *=>) *["']([^"']+)"#,
        options
    ) {
        return Some(Requirement::new(name, address, Wanted::Address));
    }
    let versions = versions.trim_start_matches(',').replace(['"', '\''], "");
    let requirement = Requirement::new(name, &versions, ranges(&versions, "="));
    let is_conditional = regex!(r"platform| if | unless ").is_match(options);
    Some(if is_conditional {
        requirement.optional()
    } else {
        requirement
    })
}
