//! CODEOWNERS, as GitHub reads it.

use crate::change::Snapshot;
use crate::domain::text::clip;
use crate::domain::{Finding, Message};
use crate::input::{self, InputError};
use crate::rules;
use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// In the order in which GitHub looks.
const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
/// GitHub's own limit.
const MAX_SIZE: usize = 3 << 20;
/// Further invalid lines are only counted, so that a file in another format does not flood the report.
const MAX_LISTED: usize = 5;

#[derive(Clone, Default)]
pub struct CodeOwners {
    rules: Vec<OwnerRule>,
    /// The lines that GitHub would not accept, each with what was made of it.
    pub problems: Vec<InputError>,
}

#[derive(Clone)]
struct OwnerRule {
    paths: GlobSet,
    owners: Vec<String>,
}

/// Why a line is skipped.
#[derive(Debug, thiserror::Error)]
enum InvalidLine {
    #[error("CODEOWNERS has no `!` patterns; list the path without owners instead")]
    Negation,
    #[error("a pattern cannot start with `\\#`; write `/#` or `**/#`")]
    EscapedHash,
    #[error("`{0}` is no owner; write `@login`, `@org/team` or an e-mail address")]
    Owner(String),
    #[error("{}; correct the pattern", .0.kind())]
    Pattern(#[from] globset::Error),
}

impl CodeOwners {
    pub fn load(source: &Snapshot) -> Result<Self> {
        for path in PLACES {
            if let Some(bytes) = source.bytes(path, MAX_SIZE)? {
                return Ok(Self::parse(path, &input::text(path, &bytes)?));
            }
        }
        let problem =
            "`approval.codeowners` is on, but there is no CODEOWNERS file; add one, or turn it off";
        Err(InputError::new(super::SETTINGS, None, problem).into())
    }

    fn parse(path: &str, text: &str) -> Self {
        let mut rules = Vec::new();
        let mut problems = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let line = line.trim_start();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let pattern = Pattern::at_start_of(line);
            let problem = match OwnerRule::new(&pattern, &line[pattern.written.len()..]) {
                Ok(rule) => {
                    rules.push(rule);
                    // Skipping it, as GitHub does, would take a file from the owner who is plainly meant.
                    if !pattern.has_bare_bracket {
                        continue;
                    }
                    "GitHub skips this line, and Yoke takes its brackets as part of a name; write `\\[` and `\\]`".to_owned()
                }
                Err(invalid) => format!("{invalid}. The line is skipped"),
            };
            problems.push(InputError::new(path, Some(number), problem));
        }
        if problems.len() > MAX_LISTED + 1 {
            let rest = problems.split_off(MAX_LISTED);
            let problem = format!("{} more lines are invalid, from this one on", rest.len());
            problems.push(InputError::new(path, rest[0].line, problem));
        }
        Self { rules, problems }
    }

    /// Logins, `org/team`s and e-mail addresses, in lower case. The last matching line wins.
    pub fn of(&self, path: &str) -> &[String] {
        match self.rules.iter().rfind(|rule| rule.paths.is_match(path)) {
            Some(rule) => &rule.owners,
            None => &[],
        }
    }

    /// A skipped line leaves its files to an earlier one, or to nobody, so the approver is told.
    pub fn warnings(&self) -> Vec<Finding> {
        let mut warnings = Vec::new();
        for invalid in &self.problems {
            let line = invalid.line.unwrap_or_default();
            // The line is the base's, so the finding points at no line of the change.
            let text = format!("line {line} on the base: {}", invalid.problem);
            let message = Message::keyed(line.to_string(), text);
            warnings
                .push(Finding::new(rules::POLICY_CODEOWNERS_LINE, message).in_file(&invalid.path));
        }
        warnings
    }
}

/// Whether an owner, as [`CodeOwners::of`] gives it, is an e-mail address.
pub fn is_address(owner: &str) -> bool {
    owner.contains('@')
}

impl OwnerRule {
    fn new(pattern: &Pattern, rest_of_line: &str) -> Result<Self, InvalidLine> {
        if pattern.written.starts_with('!') {
            return Err(InvalidLine::Negation);
        }
        if pattern.written.starts_with("\\#") {
            return Err(InvalidLine::EscapedHash);
        }
        let mut owners = Vec::new();
        for word in rest_of_line.split_whitespace() {
            if word.starts_with('#') {
                break;
            }
            if !is_owner(word) {
                return Err(InvalidLine::Owner(clip(word, 80)));
            }
            owners.push(word.trim_start_matches('@').to_lowercase());
        }
        let mut paths = GlobSetBuilder::new();
        for glob in pattern.globs() {
            let mut builder = GlobBuilder::new(&glob);
            builder.literal_separator(true).backslash_escape(true);
            paths.add(builder.build()?);
        }
        Ok(Self {
            paths: paths.build()?,
            owners,
        })
    }
}

fn is_owner(word: &str) -> bool {
    match word.split_once('@') {
        Some(("", name)) => name.splitn(2, '/').all(|part| is_made_of(part, "-_.")),
        Some((mailbox, host)) => {
            is_made_of(mailbox, "-_.+%'=") && is_made_of(host, "-_.") && host.contains('.')
        }
        None => false,
    }
}

/// Whether `text` is one or more letters, digits and `signs`.
fn is_made_of(text: &str, signs: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

/// The first word of a line. A backslash makes the next character, even a space, stand for itself.
struct Pattern<'a> {
    written: &'a str,
    /// The same in globset's syntax, where brackets and braces would have a meaning.
    glob: String,
    has_bare_bracket: bool,
}

impl<'a> Pattern<'a> {
    fn at_start_of(line: &'a str) -> Self {
        let mut pattern = Self {
            written: line,
            glob: String::new(),
            has_bare_bracket: false,
        };
        let mut is_escaped = false;
        for (at, c) in line.char_indices() {
            if !is_escaped && c.is_whitespace() {
                pattern.written = &line[..at];
                break;
            }
            if !is_escaped && "[]{}".contains(c) {
                pattern.has_bare_bracket |= "[]".contains(c);
                pattern.glob.push('\\');
            }
            pattern.glob.push(c);
            is_escaped = !is_escaped && c == '\\';
        }
        pattern
    }

    /// A pattern covers what it names and all below that, except that `docs/*` stops at one level.
    fn globs(&self) -> Vec<String> {
        if self.glob == "/" {
            return vec!["**".into()];
        }
        let name = self.glob.trim_end_matches('/');
        // As in `.gitignore`, a slash before the end ties the pattern to the root.
        let name = if name.contains('/') {
            name.trim_start_matches('/').to_owned()
        } else {
            format!("**/{name}")
        };
        if self.glob.ends_with('/') {
            vec![format!("{name}/**")]
        } else if self.glob.ends_with("/*") {
            vec![name]
        } else {
            vec![name.clone(), format!("{name}/**")]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> CodeOwners {
        CodeOwners::parse("CODEOWNERS", text)
    }

    #[test]
    fn a_backslash_makes_any_character_stand_for_itself() {
        for (pattern, owned, other) in [
            (r"/app/\[id\]/", "app/[id]/page.tsx", "app/i/page.tsx"),
            (r"\[\[...all\]\].ts", "x/[[...all]].ts", "x/a.ts"),
            (r"/app/\(shop\)/", "app/(shop)/a", "app/shop/a"),
            (r"/a\*b", "a*b", "axb"),
            (r"/a\?", "a?", "ab"),
            (r"/my\ dir/", "my dir/a", "my/a"),
            (r"/a\\b", r"a\b", "ab"),
            (r"\!x", "!x", "x"),
            ("/{a,b}.txt", "{a,b}.txt", "a.txt"),
            ("/a#b", "a#b", "a"),
            ("/Docs/", "Docs/a", "docs/a"),
            ("**/logs", "a/b/logs/c", "a/blogs/c"),
        ] {
            let owners = parse(&format!("* @bob\n{pattern} @ann\n"));
            assert!(owners.problems.is_empty(), "{pattern}");
            assert_eq!(owners.of(owned), ["ann"], "{pattern}");
            assert_eq!(owners.of(other), ["bob"], "{pattern}");
        }
    }

    #[test]
    fn an_invalid_line_is_skipped_whole_and_named() {
        for (line, cause) in [
            ("/a platform-team", "`platform-team` is no owner"),
            ("/a @ann bob", "`bob` is no owner"),
            ("/a @ann, @cy", "`@ann,` is no owner"),
            ("/a @", "`@` is no owner"),
            ("/a @org/team/more", "is no owner"),
            ("/a ann@", "is no owner"),
            ("!/a @ann", "no `!` patterns"),
            (r"\#a @ann", "cannot start with"),
            ("/a\\", "correct the pattern"),
        ] {
            let owners = parse(&format!("* @bob\n{line}\n/b @cy\n"));
            assert_eq!(owners.of("a"), ["bob"], "{line}");
            assert_eq!(owners.of("b"), ["cy"], "{line}");
            let [warning] = &owners.warnings()[..] else {
                panic!("{line}: {:?}", owners.problems);
            };
            assert!(warning.message.starts_with("line 2 "), "{warning:?}");
            assert!(warning.message.contains(cause), "{warning:?}");
        }
    }

    #[test]
    fn a_bare_bracket_keeps_its_owner_and_is_never_a_range() {
        let owners = parse("* @bob\n/[id]/ @ann\n*.[ch] @cy\n");
        assert_eq!(owners.of("[id]/a"), ["ann"]);
        assert_eq!(owners.of("a.c"), ["bob"]);
        assert_eq!(owners.problems.len(), 2);
    }

    #[test]
    fn an_address_is_an_owner() {
        let owners = parse("* Ann.Lee+x@Example.com @Org/Team @cy_corp # a@b\n");
        let named = owners.of("a");
        assert_eq!(named, ["ann.lee+x@example.com", "org/team", "cy_corp"]);
        assert!(is_address(&named[0]) && !is_address(&named[1]));
    }

    #[test]
    fn many_invalid_lines_are_counted() {
        let owners = parse(&"/a nobody\n".repeat(100));
        assert_eq!(owners.problems.len(), MAX_LISTED + 1);
        assert!(owners.problems[MAX_LISTED].problem.starts_with("95 more"));
    }
}
