//! PHP. Its types are checked at run time, so they count as code.

use super::{Files, Idioms, Language, Preset, Reader, TestSettings, Tools};
use crate::runner::phpunit;
use crate::syntax::{Grammar, Part, Place, Quotes};
use crate::test_settings::restore_json;
use crate::tool_settings::Looser;
use crate::toolchain::{InstallStep, Toolchain};
use anyhow::Result;
use lazy_regex::regex;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

pub(super) static PHP: Language = Language {
    name: "php",
    extensions: &["php"],
    preset: Some(Preset {
        test_command: "vendor/bin/phpunit",
        test_files: "tests/*|test/*|*/tests/*",
        source_files: "*.php",
        red_confirm: "FAILURES!",
        lint_command: "vendor/bin/phpcs",
        other_names: &[],
        runners: &[&phpunit::PHPUNIT],
        fit,
    }),
    files: Files {
        markers: &["composer.json"],
        manifests: &["composer.json"],
        lock_files: &["composer.lock"],
        bumpable: crate::bump::composer::FILES,
        runner_settings: &["phpunit{,.dist}.xml{,.dist}"],
        tests: &["*[a-z]Test.php"],
        test_settings: &[TestSettings {
            pattern: "composer.json",
            restore: |old, new| restore_json(old, new, &[]),
        }],
        ..Files::NONE
    },
    tools: Tools {
        files: &["{composer.json,phpstan*.neon*,psalm.xml*,phpunit*.xml*,infection.json*}"],
        strictness: &[
            (Looser::Lower, r"^phpstan.*\blevel$ | min-?(covered-?)?msi$"),
            (Looser::Higher, r"^psalm.*errorlevel$"),
            (Looser::Off, r"^phpunit.*\b(failon|bestrictabout)\w+$"),
            (Looser::Grows, r"^phpstan.*\b(ignoreerrors|excludepaths)\b"),
        ],
        install_hooks: &[
            r"^composer\.json\ (scripts\.(pre|post)-(install|update|autoload|package)|config\.allow-plugins)",
        ],
        packaging: Some(&crate::requirement::composer::COMPOSER),
        ..Tools::NONE
    },
    ecosystem: Some(&crate::workspace::composer::COMPOSER),
    idioms: Idioms {
        logs: &[r"error_log"],
        plain_words: &[r"array | NULL | TRUE | FALSE"],
        changes_global_state: &[r"\bputenv\b"],
        syntax_error: &[r"(PHP\x20)?Parse\x20error"],
        lacks_code: &[r"Call\ to\ undefined | Undefined\ constant | Failed\ (opening|to\ open)"],
        checkers: &[r"phpcs | phpstan"],
        detects_runner: &[r"APP_ENV\W+test\b | PHPUNIT_ | _exists\(.*PHPUnit"],
        ..Idioms::NONE
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/php.scm")],
        part,
        is_test,
        quotes: Quotes::AlikeWithout(&['\\', '$']),
        ..Grammar::new(|_| tree_sitter_php::LANGUAGE_PHP.into())
    }),
    inline_tests: None,
};

fn fit(_: &Snapshot, _: &str, _: &mut Binding) -> Result<Toolchain> {
    // GitHub's runners have PHP and Composer.
    let install = InstallStep::command("composer install --no-interaction");
    Ok(Toolchain::new("composer", [install]))
}

fn is_test(name: &str, heading: &str) -> bool {
    name.starts_with("test") || regex!(r"(?-u)@test\b|#\[[\w\\]*\bTest\b").is_match(heading)
}

fn part(place: &Place) -> Part {
    match place.kind {
        "comment" if has_annotation(place.text()) => Part::Directive,
        "comment" => Part::Comment,
        "string" | "encapsed_string" | "heredoc" | "nowdoc" | "shell_command_expression" => {
            Part::Text
        }
        // The space between two tags is printed.
        "text_interpolation" => Part::Verbatim,
        "," if place.is_trailing_comma() => Part::Layout,
        _ => Part::Code,
    }
}

/// Frameworks read annotations such as `@Route` from doc blocks. Tags for people are in lower case.
fn has_annotation(comment: &str) -> bool {
    comment.starts_with("/**") && regex!(r"(?m)^[ \t/*]*@[A-Z][A-Za-z]*[a-z\\(]").is_match(comment)
}
