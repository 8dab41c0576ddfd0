//! The shell, read with the grammar of Bash.

use super::{Files, Idioms, Language, Reader, Tools};
use crate::syntax::{Grammar, Part, Place, Quotes, Trait};
use crate::tool_settings::Looser;

pub(super) static SHELL: Language = Language {
    name: "shell",
    extensions: &["sh", "bash"],
    preset: None,
    files: Files::NONE,
    tools: Tools {
        files: &[".shellcheckrc"],
        strictness: &[(Looser::Grows, r"^\.shellcheckrc\ disable$")],
        ..Tools::NONE
    },
    ecosystem: None,
    idioms: Idioms {
        lacks_code: &[r"not\ found | No\ such\ file | [Cc](an't|annot)\ open"],
        checkers: &[r"shellcheck"],
        ignores_failures: &[
            r"(test|spec|jest|tox)\b.*(\|\|\s*(true|:|exit\s+0|echo)|;\s*(true|exit\s+0))",
        ],
        ..Idioms::NONE
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/shell.scm")],
        part,
        quotes: Quotes::AlikeWithout(&['\\', '$', '`', '!']),
        traits: &[Trait::TestsAreScripts],
        ..Grammar::new(|_| tree_sitter_bash::LANGUAGE.into())
    }),
    inline_tests: None,
};

fn part(place: &Place) -> Part {
    match place.kind {
        "comment" if place.node.start_byte() == 0 && place.text().starts_with("#!") => {
            Part::Directive
        }
        "comment" => Part::Comment,
        "string" | "raw_string" | "ansi_c_string" | "heredoc_body" => Part::Text,
        // A space in `${name:-a b}` is part of the value.
        "expansion" => Part::Verbatim,
        ";" if place.parent_kind() != "c_style_for_statement" => Part::Layout,
        _ => Part::Code,
    }
}
