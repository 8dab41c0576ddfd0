//! CODEOWNERS, in GitHub's syntax.

use super::globs::Globs;
use crate::change::Snapshot;
use crate::input::{self, InputError};
use anyhow::Result;

/// In the order in which GitHub looks.
const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
/// GitHub's own limit.
const MAX_SIZE: usize = 3 << 20;

#[derive(Clone, Default)]
pub struct CodeOwners {
    rules: Vec<(Globs, Vec<String>)>,
}

impl CodeOwners {
    pub fn load(source: &Snapshot) -> Result<Self> {
        for path in PLACES {
            if let Some(bytes) = source.bytes(path, MAX_SIZE)? {
                return Ok(Self::parse(path, &input::text(path, &bytes)?)?);
            }
        }
        let problem =
            "`approval.codeowners` is on, but there is no CODEOWNERS file; add one, or turn it off";
        Err(InputError::new(super::SETTINGS, None, problem).into())
    }

    fn parse(path: &str, text: &str) -> Result<Self, InputError> {
        let mut rules = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let refuse = |problem: String| InputError::new(path, Some(number), problem);
            let line = line.replace("\\ ", "\0");
            let mut words = line
                .split_whitespace()
                .take_while(|word| !word.starts_with('#'));
            let Some(pattern) = words.next().map(|pattern| pattern.replace('\0', " ")) else {
                continue;
            };
            if pattern.starts_with('!') {
                return Err(refuse(
                    "CODEOWNERS has no `!` patterns; list the path without owners instead".into(),
                ));
            }
            let owners: Vec<_> = words.collect();
            if let Some(odd) = owners.iter().find(|owner| !owner.contains('@')) {
                return Err(refuse(format!(
                    "`{odd}` is no owner; write `@login` or `@org/team`"
                )));
            }
            let globs = Globs::literal_brackets(path, globs(&pattern))
                .map_err(|error| refuse(error.problem))?;
            rules.push((
                globs,
                owners
                    .iter()
                    .map(|owner| owner.trim_start_matches('@').to_lowercase())
                    .collect(),
            ));
        }
        Ok(Self { rules })
    }

    /// Logins and `org/team`s in lower case. The last matching line wins.
    pub fn of(&self, path: &str) -> &[String] {
        self.rules
            .iter()
            .rfind(|(globs, _)| globs.matches(path))
            .map_or(&[], |(_, owners)| owners)
    }
}

/// A pattern covers what it names and all below that, except that `docs/*` stops at one level.
fn globs(pattern: &str) -> Vec<String> {
    let name = pattern.trim_end_matches('/');
    let name = if name.contains('/') {
        name.trim_start_matches('/').to_owned()
    } else {
        format!("**/{name}")
    };
    match pattern {
        "/" => vec!["**".into()],
        _ if pattern.ends_with('/') => vec![format!("{name}/**")],
        _ if pattern.ends_with("/*") => vec![name],
        _ => vec![format!("{name}/**"), name],
    }
}
