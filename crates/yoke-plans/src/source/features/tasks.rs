//! The boxes of a task list, and the files that their words name.

use crate::source::outline::{self, Block, plain};
use lazy_regex::{regex, regex_captures, regex_is_match};
use std::ops::Range;

/// A name without a folder is taken for a file only with one of these endings: `user.save` is none.
const EXTENSIONS: &str = "astro c cc cjs cpp cs css dart ex exs go gradle graphql h hpp html java js json jsx kt \
    md mdx mjs php proto ps1 py rb rs scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml";

/// Tasks cite the feature's own documents, which are not its work.
const OWN_DOCUMENTS: [&str; 9] = [
    "data-model.md",
    "design.md",
    "plan.md",
    "proposal.md",
    "quickstart.md",
    "requirements.md",
    "research.md",
    "spec.md",
    "tasks.md",
];

#[derive(Clone, Debug)]
pub struct Task {
    /// `T012` or `1.2`, if it has one.
    pub id: Option<String>,
    /// With its details, and without its id.
    pub text: String,
    pub line: u32,
    pub ticked: bool,
    pub required: bool,
    /// As they are written. A folder ends with `/`.
    pub paths: Vec<String>,
    /// The bytes between its box's brackets.
    pub(super) mark: Range<usize>,
}

impl Task {
    /// The paths that name one file each.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let paths = self.paths.iter().map(String::as_str);
        paths.filter(|path| !path.ends_with('/') && !path.contains(['*', '{']))
    }

    /// Its id and its text.
    pub fn wording(&self) -> String {
        match &self.id {
            Some(id) => format!("{id} {}", self.text),
            None => self.text.clone(),
        }
    }
}

pub(super) struct TaskList {
    /// What its first heading says after "Tasks:".
    pub title: Option<String>,
    pub tasks: Vec<Task>,
}

impl TaskList {
    pub(super) fn read(text: &str) -> Self {
        let blocks = outline::flattened(outline::blocks(text));
        let mut tasks = Vec::new();
        // All that lies under an optional task is optional too.
        let mut optional_indent = None;
        for block in &blocks {
            optional_indent.take_if(|indent| block.indent <= *indent);
            let Some(checkbox) = block.checkbox() else {
                continue;
            };
            if checkbox.starred && optional_indent.is_none() {
                optional_indent = Some(block.indent);
            }
            let (id, text) = split_id(&block.text);
            tasks.push(Task {
                id: id.map(str::to_owned),
                text: yoke_core::domain::text::one_line(text),
                line: block.line,
                ticked: checkbox.ticked,
                required: optional_indent.is_none(),
                paths: paths_in(text),
                mark: checkbox.inside.clone(),
            });
        }
        let title = blocks.iter().find(|block| block.is_heading());
        Self {
            title: title.and_then(title_in),
            tasks,
        }
    }
}

fn title_in(heading: &Block) -> Option<String> {
    let pattern = regex!(r"(?i)^(?:implementation )?(?:tasks|plan)\s*[:–—-]\s*(.+)");
    Some(plain(&pattern.captures(&heading.text)?[1]))
}

fn split_id(text: &str) -> (Option<&str>, &str) {
    match regex_captures!(
        r"^\**(T[0-9][0-9A-Za-z-]*|[0-9]+(?:\.[0-9]+)*[a-z]?)[.:*]*\s+(.*)",
        text
    ) {
        Some((_, id, rest)) => (Some(id), rest),
        None => (None, text),
    }
}

/// Backticks also hold packages, routes and commands, so each word is judged by its own shape.
pub(crate) fn paths_in(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || "`\"'“”‘’".contains(c)) {
        // The text of a link.
        let word = word.split_once("](").map_or(word, |(shown, _)| shown);
        let path = without_punctuation(word).replace('\\', "/");
        let path = path.strip_prefix("./").unwrap_or(&path);
        if is_path(path) && !is_own_document(path) {
            paths.push(path.to_owned());
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

fn without_punctuation(word: &str) -> &str {
    let word = word.trim_start_matches(['(', '[']);
    let word = word
        .strip_prefix("**")
        .map_or(word, |bold| if bold.starts_with('/') { word } else { bold });
    // `a.rs:12`, `a.py::test` and `a.md#part` name a place in a file.
    let word = word.split([':', '#']).next().unwrap_or(word);
    let word = word.trim_end_matches(['.', ',', ';', ')', ']', '!', '?']);
    if word.ends_with("/**") {
        word
    } else {
        word.strip_suffix("**").unwrap_or(word)
    }
}

fn is_path(word: &str) -> bool {
    if !regex_is_match!(r"^[\w.*][\w.*/@+,{}\[\]()$-]*$", word) || word.contains("..") {
        return false;
    }
    let Some((first, _)) = word.split_once('/') else {
        // `Node.js` is a product, and `.test.ts` an ending.
        let is_product = regex_is_match!(r"^([A-Z][a-z0-9]+|node|next|vue)\.js$", word);
        return has_known_extension(word)
            && !word.starts_with(['.', '*'])
            && !word.contains('(')
            && !is_product;
    };
    // `golang.org/x/oauth2` is a package, and `a.js/b.js` a pair.
    if first.trim_start_matches('.').contains('.') || has_known_extension(first) {
        return false;
    }
    regex_is_match!(
        r"(/|/\*+|/Dockerfile|/Makefile|\.[a-zA-Z][a-zA-Z0-9]{0,9}|\.\{[\w,]+\})$",
        word
    )
}

fn has_known_extension(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else {
        return false;
    };
    EXTENSIONS.split(' ').any(|known| known == extension)
}

fn is_own_document(path: &str) -> bool {
    OWN_DOCUMENTS.contains(&path)
        || regex_is_match!(r"^(contracts|checklists)/[^/]*\.(md|ya?ml|json)$", path)
        || super::TOOLS
            .iter()
            .any(|tool| tool.plan_files.is_match(path))
}
