//! The kind `docs`: prose for people, and its pictures.

use super::mentions::split;
use super::{Fit, Kinds};
use crate::CheckInput;
use anyhow::Result;
use lazy_regex::{bytes_regex, regex};
use yoke_core::change::{Content, Entry, EntryKind, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_core::policy::stacks::Role;
use yoke_lang::files;

/// An agent reads these first, and with them each file that they name after an `@`.
const AGENT_FILES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

pub(super) fn fit(kinds: &Kinds, file: &FileChange) -> Result<Fit> {
    for entry in file.old.iter().chain(&file.new) {
        let fit = fit_by_place(kinds, file, entry)?;
        if fit != Fit::Yes {
            return Ok(fit);
        }
    }
    let path = file.path();
    let terms = regex!(r"(?i)licen[cs]ed under|SPDX-License|permission is hereby granted");
    for line in file.added().chain(file.removed()) {
        if terms.is_match(&line.text) {
            return Ok(Fit::No(format!("the edit of `{path}` is about a licence")));
        }
    }
    // A site that is built from the documentation would run it.
    let script = regex!(r"(?i)<script\b|\]\(javascript:");
    if file.added().any(|line| script.is_match(&line.text)) {
        return Ok(Fit::No(format!("`{path}` gains a script")));
    }
    Ok(Fit::Yes)
}

/// `entry` is one side of `file`.
fn fit_by_place(kinds: &Kinds, file: &FileChange, entry: &Entry) -> Result<Fit> {
    let (input, path) = (kinds.input, entry.path.as_str());
    let is_picture = regex!(r"(?i)\.(png|jpe?g|gif|webp)$").is_match(path);
    let is_test_data = files::is_test_material(path)
        || !matches!(input.policy.tests.role(path), Role::Inert | Role::Other);
    if is_test_data || entry.kind != EntryKind::File || !(is_picture || is_prose(path)) {
        return Ok(Fit::Other);
    }
    let what = if is_licence(path) {
        "is a licence"
    } else if split(path).1.eq_ignore_ascii_case("security.md") {
        "says where vulnerabilities are reported"
    } else if is_plan(input, path) {
        "is a plan"
    } else if instructs_agents(input, path)? {
        "instructs agents"
    } else if is_in_a_tools_folder(path) {
        "belongs to a tool"
    } else if !is_picture && !matches!(file.content, Content::Text(_)) {
        "cannot be read as text"
    } else if is_picture && !holds_a_picture(input, entry)? {
        "holds no picture"
    } else if !is_picture && has_usual_name(path) {
        return Ok(Fit::Yes);
    } else if !is_filed(path) && !is_at_hand(input, path, is_picture)? {
        // Anywhere else the product may read it, as a prompt, a template or an icon.
        "is outside the documentation's folders"
    } else if let Some(reader) = kinds.sources()?.reader_of(path) {
        return Ok(Fit::No(format!("`{reader}` may read `{path}`")));
    } else {
        return Ok(Fit::Yes);
    };
    Ok(Fit::No(format!("`{path}` {what}")))
}

/// MDX and SVG can hold scripts, and are left out.
fn is_prose(path: &str) -> bool {
    let is_for_a_program = regex!(r"(?i)(requirements|constraints|cmakelists|robots).*\.txt$");
    if is_for_a_program.is_match(path)
        || files::names_dependencies(path)
        || files::is_build_file(path)
    {
        return false;
    }
    regex!(r"(?i)\.(md|markdown|rst|adoc)$").is_match(path)
        || has_usual_name(path)
        || (is_filed(path) && path.ends_with(".txt"))
}

/// With no extension of prose, only capitals tell such a name from a script's or a data file's.
fn has_usual_name(path: &str) -> bool {
    let (_, name) = split(path);
    let prose = regex!(
        r"(?i)^(readme([._-][a-z_-]{2,5})?|changelog|changes|contributing)\.(md|markdown|rst|adoc)$"
    );
    prose.is_match(name)
        || regex!(r"^(README|CHANGELOG|CHANGES|CONTRIBUTING)(\.txt)?$").is_match(name)
}

/// Whether it is in a folder of documentation. One of that name among the source is not.
pub(super) fn is_filed(path: &str) -> bool {
    for folder in split(path).0.to_lowercase().split('/') {
        match folder {
            "doc" | "docs" | "documentation" | ".changeset" | "changelog.d" => return true,
            "src" | "lib" | "app" => return false,
            _ => {}
        }
    }
    false
}

/// Prose at the root, or a picture that the README shows.
fn is_at_hand(input: &CheckInput, path: &str, is_picture: bool) -> Result<bool> {
    if !is_picture {
        return Ok(!path.contains('/'));
    }
    for files in [&input.change.before, &input.change.after] {
        for readme in ["README.md", "README.rst"] {
            if let Some(bytes) = files.bytes(readme, MAX_DIFF_FILE)?
                && input::decode(&bytes).contains(path)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn is_in_a_tools_folder(path: &str) -> bool {
    let mut folders = split(path).0.split('/');
    let is_forges_page = split(path).0 == ".github" && has_usual_name(path);
    !is_forges_page && folders.any(|folder| folder.starts_with('.') && folder != ".changeset")
}

fn is_plan(input: &CheckInput, path: &str) -> bool {
    input.work.is_plan_file(path)
        || regex!(r"(?i)(^|/)(plans?|prd|project|adrs?|rfcs?|decisions)(/|\.md$)").is_match(path)
}

fn instructs_agents(input: &CheckInput, path: &str) -> Result<bool> {
    let by_name = regex!(r"(?i)(^|[/.])(skills?|prompts?|instructions)(/|\.md$)");
    if crate::policy::holds_rules(path) || by_name.is_match(path) {
        return Ok(true);
    }
    let base = &input.change.before;
    for name in AGENT_FILES {
        // One of them is often a link to another, which is read in its turn.
        let Ok(Some(bytes)) = base.bytes(name, MAX_DIFF_FILE) else {
            continue;
        };
        let text = input::decode(&bytes);
        if text.contains(&format!("@{path}")) || text.contains(&format!("@./{path}")) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn holds_a_picture(input: &CheckInput, entry: &Entry) -> Result<bool> {
    let repo = &input.change.repo;
    let bytes = repo.blob(&entry.path, entry.id, MAX_DIFF_FILE)?;
    let start = bytes_regex!(r"(?s-u)^(\x89PNG\r\n|\xFF\xD8\xFF|GIF8[79]a|RIFF....WEBP)");
    Ok(start.is_match(&bytes))
}

/// Whether the name of a file that is not code, or of its folder, is that of legal terms.
pub fn is_licence(path: &str) -> bool {
    const WORDS: [&str; 11] = [
        "copying",
        "copyright",
        "eula",
        "legal",
        "licence",
        "license",
        "licensing",
        "notice",
        "patent",
        "unlicence",
        "unlicense",
    ];
    let path = path.to_lowercase();
    path.split(|c: char| !c.is_alphabetic())
        .any(|word| WORDS.contains(&word.trim_end_matches('s')))
}

#[cfg(test)]
mod tests {
    use super::is_licence;

    #[test]
    fn a_licence_is_known_under_its_usual_names() {
        for path in [
            "LICENSE.md",
            "pkg/Licence-MIT.rst",
            "MIT-LICENSE.md",
            "COPYING3.md",
            "docs/license.txt",
            "LICENSES/Apache-2.0.md",
            "THIRD_PARTY_NOTICES.md",
        ] {
            assert!(is_licence(path), "{path}");
        }
        for path in ["README.md", "docs/noticeboard.md", "docs/illegal-input.md"] {
            assert!(!is_licence(path), "{path}");
        }
    }
}
