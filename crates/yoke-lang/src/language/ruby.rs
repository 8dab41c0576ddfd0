//! Ruby.

use super::{Files, Idioms, Language, Preset, Reader, TestSettings, Tools};
use crate::runner::rspec;
use crate::syntax::{Grammar, Part, Place, Quotes, Trait};
use crate::test_settings::restore_script;
use crate::tool_settings::Looser;
use crate::toolchain::{InstallStep, Toolchain, text_of};
use anyhow::Result;
use lazy_regex::regex;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

pub(super) static RUBY: Language = Language {
    name: "ruby",
    extensions: &["rb"],
    preset: Some(Preset {
        test_command: "bundle exec rspec",
        test_files: "*_spec.rb|*_test.rb|spec/*|test/*",
        source_files: "*.rb",
        red_confirm: "Failures:",
        lint_command: "rubocop",
        other_names: &[],
        runners: &[&rspec::RSPEC],
        fit,
    }),
    files: Files {
        markers: &["Gemfile"],
        weak_markers: &[".rspec"],
        manifests: &["gemfile"],
        lock_files: &["gemfile.lock"],
        bumpable: crate::bump::ruby::FILES,
        build_files: &["*.gemspec", "rakefile"],
        builds_with_dependencies: &["*.gemspec", "*.gemfile", "gems.{rb,locked}"],
        runner_settings: &[".rspec"],
        test_settings: &[TestSettings {
            pattern: "rakefile",
            restore: restore_script,
        }],
        ..Files::NONE
    },
    tools: Tools {
        files: &[
            ".{rubocop,rubocop_todo,standard}.yml",
            "{.simplecov,spec_helper.rb,test_helper.rb,*.gemspec}",
        ],
        strictness: &[
            (Looser::Lower, r"minimum-coverage"),
            (Looser::Higher, r"^\.rubocop.*\.max$"),
            (Looser::Off, r"^\.rubocop.*\.enabled$"),
            (
                Looser::Grows,
                r"^\.(rubocop|standard).*\b(exclude|ignore)\b",
            ),
        ],
        install_hooks: &[r"\.gemspec\ .*extensions$"],
        packaging: Some(&crate::requirement::bundler::BUNDLER),
        ..Tools::NONE
    },
    ecosystem: Some(&crate::workspace::bundler::BUNDLER),
    idioms: Idioms {
        can_fail: &[r"\b(refute|wont_|is_expected|flunk)"],
        logs: &[r"puts | warn"],
        plain_words: &[r"next | then | end | eq"],
        any_error: &[r"StandardError"],
        routine_error: &[r"LoadError | ENOENT | EEXIST | EPIPE | Interrupt"],
        changes_global_state: &[
            r"\b(class_eval|define_method|define_singleton_method|RSpec\.configure)\b",
            r"^\s*ENV(\.\w+|\[[^\]]*\])+\s*=[^=>~]",
        ],
        opens_group: &[r#"^\s*(RSpec\.)?(describe|context|suite)[\s(]+["'].*(\{|do)$"#],
        lacks_code: &[
            r"(NoMethod|Load)Error | uninitialized\ constant | wrong\ number\ of\ arguments",
        ],
        checkers: &[r"rubocop"],
        detects_runner: &[
            r"(RAILS|RACK)_ENV\W+test\b | defined\?\W*(RSpec|Minitest) | Rails\.env\.test\?",
        ],
        ignores_failures: &[r"failure.exit.code\W+0"],
        ..Idioms::NONE
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/ruby.scm")],
        part,
        quotes: Quotes::AlikeWithout(&['\\', '#']),
        traits: &[Trait::OpenClasses],
        ..Grammar::new(|_| tree_sitter_ruby::LANGUAGE.into())
    }),
    inline_tests: None,
};

fn fit(files: &Snapshot, marker: &str, binding: &mut Binding) -> Result<Toolchain> {
    const SETUP: &str = "ruby/setup-ruby@0dafeac902942906541bc140009cdbf32665b601 # v1.315.0";
    let uses_rspec = files.has("spec")? || text_of(files, "Gemfile")?.contains("rspec");
    if files.has("test")? && !uses_rspec {
        binding.test_command = "bundle exec rake test".into();
        binding.red_confirm = "Failure:".into();
    } else if marker == ".rspec" {
        binding.test_command = "rspec".into();
    }
    let version = if files.has(".ruby-version")? {
        "ruby-version: .ruby-version"
    } else {
        "ruby-version: ruby"
    };
    let mut steps = vec![InstallStep::action(
        SETUP,
        &[version, "bundler-cache: true"],
    )];
    if !files.has("Gemfile")? {
        steps.push(InstallStep::command("gem install rspec"));
    }
    Ok(Toolchain::new("bundler", steps))
}

fn part(place: &Place) -> Part {
    match place.kind {
        "comment" if is_magic_comment(place.text()) => Part::Directive,
        "comment" => Part::Comment,
        "string" | "heredoc_body" | "regex" | "subshell" | "character" | "delimited_symbol" => {
            Part::Text
        }
        ";" => Part::Layout,
        // `|a,|` takes an array apart, and `|a|` does not.
        "," if place.is_only_comma_of(&["block_parameters", "destructured_parameter"]) => {
            Part::Code
        }
        "," if place.is_trailing_comma() => Part::Layout,
        _ => Part::Code,
    }
}

fn is_magic_comment(comment: &str) -> bool {
    regex!(
        r"(?i-u)^#!|^#[ *-]*(frozen[_-]string[_-]literal|(en)?coding|shareable[_-]constant[_-]value) *[:=]"
    )
    .is_match(comment)
}
