//! Go modules.

use super::{LockFormat, Packaging, Requirement, Wanted};
use lazy_regex::{regex, regex_captures};
use std::collections::HashSet;

pub(crate) static GO: Packaging = Packaging {
    manifest: "go.mod",
    reads: |name| name == "go.mod",
    read,
    locks: &[LockFormat {
        name: "go.sum",
        package: || regex!(r"(?m)^(?<name>[^ \n]+) (?<version>v[^ /]+)"),
    }],
};

fn read(_name: &str, text: &str) -> Option<Vec<Requirement>> {
    let (mut required, mut forks, mut replaced) = (Vec::new(), Vec::new(), HashSet::new());
    let mut block = "";
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or(line).trim();
        let (_, keyword, rest) = regex_captures!(
            r"^(?:(require|replace|exclude|retract|tool)[ \t]*)?(.*)$",
            code
        )?;
        let directive = if keyword.is_empty() { block } else { keyword };
        let words: Vec<_> = rest.split_whitespace().collect();
        match (directive, words.as_slice()) {
            (_, ["("]) => block = directive,
            (_, [")"]) => block = "",
            ("require", [module, version]) => {
                required.push(Requirement::new(module, version, Wanted::Exactly))
            }
            ("replace", [module, .., "=>", other, _version]) if module != other => {
                replaced.insert(*module);
                forks.push(Requirement::new(module, other, Wanted::Address));
            }
            ("replace", [module, ..]) => {
                replaced.insert(*module);
            }
            _ => {}
        }
    }
    required.retain(|found| !replaced.contains(found.name.as_str()));
    required.extend(forks);
    Some(required)
}
