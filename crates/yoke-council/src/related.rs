//! The code that a good reviewer looks up: who calls what has changed, and what that calls.

use crate::omitted::Omissions;
use crate::prompt::PromptWriter;
use crate::reading::Extract;
use crate::rows::{self, numbered};
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::RangeInclusive;
use yoke_core::domain::text::clip;
use yoke_core::input;
use yoke_core::policy::stacks::Role;
use yoke_lang::syntax::TokenKind;
use yoke_lang::{Language, SourceFile};

/// How many source files are searched, the nearest to the change first.
const MAX_SEARCHED: usize = 3000;
const MAX_FILE: usize = 256 << 10;
/// How many of those that hold a name are parsed.
const MAX_PARSED: usize = 150;
const MAX_CALLERS: usize = 4;
const MAX_NAMESAKES: usize = 2;
/// A longer caller is shown around the call, and a longer definition by its signature.
const MAX_WHOLE: usize = 40;
const AROUND: u32 = 6;

/// The names that tie the change to other code.
#[derive(Default)]
struct Names<'a> {
    /// The definitions that it edits.
    changed: BTreeSet<&'a str>,
    /// What its changed lines name, and what the rest of their functions call.
    used: BTreeMap<&'a str, Use>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    OnChangedLine,
    InChangedFunction,
}

struct Found<'a> {
    /// The lower, the sooner it is shown.
    rank: usize,
    path: &'a str,
    source: &'a SourceFile,
    lines: RangeInclusive<u32>,
    why: String,
}

/// At most `room` bytes of it, masked and numbered.
pub(crate) fn look_up(writer: &PromptWriter, extracts: &[&Extract], room: usize) -> Result<String> {
    let names = Names::of(extracts);
    if names.changed.is_empty() && names.used.is_empty() {
        return Ok(String::new());
    }
    let files = files_that_name(writer, extracts, &names)?;
    let mut found = definitions(&files, &names);
    found.extend(callers(writer, &files, &names));
    found.sort_by_key(|it| it.rank);

    let mut shown = HashSet::new();
    for extract in extracts {
        let rows = extract.rows.iter().filter(|row| row.removed.is_none());
        shown.extend(rows.map(|row| (extract.shown.file.path(), row.at)));
    }
    let mut text = String::new();
    for it in found {
        if it
            .lines
            .clone()
            .all(|line| shown.contains(&(it.path, line)))
        {
            continue;
        }
        let path = writer.sanitizer.line(it.path, 300);
        let mut passage = format!("=== {path} ({})\n", it.why);
        for (number, line) in (1..).zip(it.source.text().lines()) {
            if it.lines.contains(&number) {
                passage += &(numbered(number as usize, ' ', &clip(line, 240)) + "\n");
            }
        }
        if text.len() + passage.len() <= room {
            text += &passage;
            shown.extend(it.lines.map(|line| (it.path, line)));
        }
    }
    Ok(text)
}

impl<'a> Names<'a> {
    fn of(extracts: &[&Extract<'a>]) -> Self {
        let mut names = Self::default();
        for extract in extracts {
            let shown = extract.shown;
            let mut uses = BTreeMap::new();
            for row in extract.rows.iter().filter(|row| row.is_changed) {
                let (source, line) = match row.removed {
                    Some(old) => (&shown.old_source, old),
                    None => (&shown.source, row.at),
                };
                if let Some(innermost) = source.definitions_at(line).last() {
                    names.changed.insert(last_word(&innermost.name));
                }
                for line in rows::function_at(&shown.source, row.at)
                    .into_iter()
                    .flatten()
                {
                    uses.entry(line).or_insert(Use::InChangedFunction);
                }
                uses.insert(row.at, Use::OnChangedLine);
            }
            if shown.source.language().has_grammar() {
                names.add_uses(&shown.source, &uses);
            }
        }
        names
    }

    fn add_uses(&mut self, source: &'a SourceFile, lines: &BTreeMap<u32, Use>) {
        for word in words(source) {
            if let Some(&found) = lines.get(&word.line)
                && (word.is_called || found == Use::OnChangedLine)
            {
                let known = self.used.entry(word.text).or_insert(found);
                *known = found.min(*known);
            }
        }
    }

    fn has(&self, word: &str) -> bool {
        self.changed.contains(word) || self.used.contains_key(word)
    }
}

/// `save` of `Order.prototype.save`.
fn last_word(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

struct Word<'a> {
    text: &'a str,
    line: u32,
    is_called: bool,
}

/// The names in the code, outside strings and comments. The shortest are mostly variables.
fn words(source: &SourceFile) -> Vec<Word<'_>> {
    let text = source.text();
    let (mut words, mut line, mut counted) = (Vec::new(), 1, 0);
    for token in source.code().tokens() {
        if token.kind == TokenKind::Word && token.text.len() > 2 {
            line += text[counted..token.at].matches('\n').count() as u32;
            counted = token.at;
            words.push(Word {
                text: token.text,
                line,
                is_called: text[token.at + token.text.len()..].starts_with('('),
            });
        }
    }
    words
}

/// The head's source files that hold the rarest of the names, parsed, the nearest first.
fn files_that_name(
    writer: &PromptWriter,
    extracts: &[&Extract],
    names: &Names,
) -> Result<Vec<(String, SourceFile)>> {
    let (head, omissions) = (&writer.input.change.after, Omissions::new(writer.input));
    let mut paths = head.walk("")?;
    paths.retain(|path| Language::of(path).has_grammar() && omissions.by_name(path).is_none());
    paths.sort_by_cached_key(|path| Reverse(nearness(path, extracts)));
    paths.truncate(MAX_SEARCHED);
    head.prefetch(&paths)?;

    let mut holders = Vec::new();
    let mut files_with: BTreeMap<String, usize> = BTreeMap::new();
    for (nearness, path) in paths.into_iter().enumerate() {
        // A link or a huge file is no loss: this is a help, and the member has tools.
        let Ok(Some(bytes)) = head.bytes(&path, MAX_FILE) else {
            continue;
        };
        let text = input::decode(&bytes);
        let all = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let held: BTreeSet<_> = all
            .filter(|word| names.has(word))
            .map(str::to_owned)
            .collect();
        for name in &held {
            *files_with.entry(name.clone()).or_default() += 1;
        }
        if !held.is_empty() {
            holders.push((nearness, path, held));
        }
    }
    holders.sort_by_cached_key(|(_, _, held)| held.iter().map(|name| files_with[name]).min());
    holders.truncate(MAX_PARSED);
    holders.sort();

    let mut files = Vec::new();
    for (_, path, _) in holders {
        let bytes = head.bytes(&path, MAX_FILE)?.unwrap_or_default();
        let masked = writer.sanitizer.code(&input::decode(&bytes));
        let source = SourceFile::parse(&path, &masked);
        files.push((path, source));
    }
    Ok(files)
}

/// The most leading parts that `path` shares with a changed file.
fn nearness(path: &str, extracts: &[&Extract]) -> usize {
    let mut most = 0;
    for extract in extracts {
        let parts = path.split('/').zip(extract.shown.file.path().split('/'));
        most = most.max(parts.take_while(|(a, b)| a == b).count());
    }
    most
}

fn definitions<'a>(files: &'a [(String, SourceFile)], names: &Names) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    let mut namesakes: BTreeMap<&str, usize> = BTreeMap::new();
    for (path, source) in files {
        for definition in source.definitions() {
            let name = last_word(&definition.name);
            let Some(&used) = names.used.get(name) else {
                continue;
            };
            let earlier = namesakes.entry(name).or_default();
            *earlier += 1;
            if *earlier > MAX_NAMESAKES {
                continue;
            }
            let first = *definition.lines.start();
            let lines = match definition.lines.clone().count() {
                ..=MAX_WHOLE => definition.lines.clone(),
                _ => first..=first + AROUND,
            };
            found.push(Found {
                rank: *earlier * 2 + used as usize * 3,
                path,
                source,
                lines,
                why: format!("defines `{}`", clip(&definition.signature, 200)),
            });
        }
    }
    found
}

fn callers<'a>(
    writer: &PromptWriter,
    files: &'a [(String, SourceFile)],
    names: &Names,
) -> Vec<Found<'a>> {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|(path, _)| writer.input.policy.tests.role(path) == Role::Test);
    let mut found: Vec<Found> = Vec::new();
    let mut callers: BTreeMap<&str, usize> = BTreeMap::new();
    for (path, source) in files {
        for word in words(source) {
            if !names.changed.contains(word.text) {
                continue;
            }
            let around = source.definitions_at(word.line).last();
            let is_own = around.is_some_and(|it| last_word(&it.name) == word.text);
            let is_import = around.is_none() && !word.is_called;
            let is_shown = found
                .last()
                .is_some_and(|last| last.path == path && last.lines.contains(&word.line));
            let earlier = callers.entry(word.text).or_default();
            if is_own || is_import || is_shown || *earlier == MAX_CALLERS {
                continue;
            }
            *earlier += 1;
            found.push(Found {
                rank: *earlier * 2 - 1,
                path,
                source,
                lines: match around {
                    Some(it) if it.lines.clone().count() <= MAX_WHOLE => it.lines.clone(),
                    _ => word.line.saturating_sub(AROUND).max(1)..=word.line + AROUND,
                },
                why: format!("uses `{}`", word.text),
            });
        }
    }
    found
}
