//! Go.

use super::{Files, Idioms, Language, Preset, Reader, Tools};
use crate::runner::go;
use crate::syntax::{Grammar, Part, Place, ReadAtRunTime, Trait};
use crate::tool_settings::Looser;
use crate::toolchain::{InstallStep, Toolchain};
use anyhow::Result;
use lazy_regex::regex;
use tree_sitter::Node;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

pub(super) static GO: Language = Language {
    name: "go",
    extensions: &["go"],
    preset: Some(Preset {
        test_command: "go test ./...",
        test_files: "*_test.go",
        source_files: "*.go",
        red_confirm: "--- FAIL:",
        lint_command: "go vet ./...",
        other_names: &["golang"],
        runners: &[&go::GO],
        fit,
    }),
    files: Files {
        markers: &["go.mod"],
        weak_markers: &["go.work"],
        manifests: &["go.mod"],
        lock_files: &["go.sum", "go.work.sum"],
        bumpable: crate::bump::go::FILES,
        build_files: &["go.work"],
        builds_with_dependencies: &["go.work"],
        ..Files::NONE
    },
    tools: Tools {
        files: &[
            ".golangci.{yml,yaml,toml,json}",
            ".testcoverage.{yml,yaml}",
            "staticcheck.conf",
        ],
        strictness: &[
            (Looser::Lower, r"^\.testcoverage.*threshold"),
            (
                Looser::Higher,
                r"^\.golangci.*(complexity|funlen\.\w+|line-length)$",
            ),
            (
                Looser::Off,
                r"^\.golangci.*\b(enable-all|tests|check-blank|check-type-assertions)$",
            ),
            (
                Looser::Grows,
                r"^\.(golangci|testcoverage).*\b(disable|exclude|excludes|exclusions|skip-dirs|skip-files)\b | \s--issues-exit-code$",
            ),
            (Looser::Shrinks, r"^\.golangci.*linters\.enable$ | \s-race$"),
        ],
        packaging: Some(&crate::requirement::go::GO),
        ..Tools::NONE
    },
    ecosystem: Some(&crate::workspace::go::GO),
    idioms: Idioms {
        can_fail: &[
            r"\b[tb]\.(Error|Fatal|Fail) | \brequire\. | \w\(t[,)] | ,\x20t[,)] | ^\s*func\x20(Example|Fuzz)",
        ],
        logs: &[r"fmt\.F?[pP]rint\w*"],
        plain_words: &[r"nil | string | int | float64 | byte | map"],
        changes_global_state: &[r"\bos\.Exit\s*\( | \bos\.Setenv\b | ^\s*func\s+(init|TestMain)\b"],
        lacks_code: &[
            r"\.go:\d+:\d+:\ ([^se]|s[^y]|e[^x])",
            r"no\ non-test\ Go\ files | no\ required\ module",
        ],
        checkers: &[r"go\ vet | golangci-lint | staticcheck"],
        detects_runner: &[
            r#"\btesting\.Testing\(\) | ["']-?test\.(v|run)["'] | os\.Args.*\.test""#,
        ],
        exits_with_success: &[r"\bos\.Exit\(0\)"],
        ..Idioms::NONE
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/go.scm")],
        part,
        read_at_run_time,
        traits: &[Trait::PackageVariables],
        dialect: Some(&crate::syntax::instrument::go::DIALECT),
        ..Grammar::new(|_| tree_sitter_go::LANGUAGE.into())
    }),
    inline_tests: None,
};

fn fit(_: &Snapshot, marker: &str, _: &mut Binding) -> Result<Toolchain> {
    const SETUP: &str = "actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0";
    let setup = InstallStep::action(SETUP, &[&format!("go-version-file: {marker}")]);
    Ok(Toolchain::new("go", [setup]))
}

/// With cgo, a comment is C that gets compiled.
fn read_at_run_time(_root: Node, text: &str) -> ReadAtRunTime {
    ReadAtRunTime {
        types: true,
        docs: regex!(r#"(?m)^(import)?[ \t]*"C""#).is_match(text),
    }
}

fn part(place: &Place) -> Part {
    match place.kind {
        "comment" if place.read_at_run_time.docs || is_directive(place.text()) => Part::Directive,
        "comment" => Part::Comment,
        "interpreted_string_literal" | "raw_string_literal" | "rune_literal" => Part::Text,
        ";" if place.parent_kind() != "for_clause" => Part::Layout,
        "," if place.is_trailing_comma() => Part::Layout,
        _ => Part::Code,
    }
}

fn is_directive(comment: &str) -> bool {
    regex!(r"^//(go:|line |export |extern | ?\+[a-z])|^/\*line ").is_match(comment)
}
