//! Files that Yoke has no grammar for, and the files of tools that serve any language.

use super::{Files, Idioms, Language, Reader, TestSettings, Tools};
use crate::syntax::{Lexer, TestShape};
use crate::test_settings::restore_script;
use crate::tool_settings::Looser;
use lazy_regex::regex;

/// Languages with the comments and strings of C.
pub(super) static C_LIKE: Language = Language {
    name: "c-like",
    extensions: &["kt", "cs", "c", "h", "cc", "cpp", "swift", "scala"],
    preset: None,
    files: Files::NONE,
    tools: Tools::NONE,
    ecosystem: None,
    idioms: Idioms {
        lacks_code: &[r"undefined\ reference | implicit\ declaration"],
        ..Idioms::NONE
    },
    reader: Reader::Lexer(Lexer {
        literals: || {
            regex!(
                r#"(?x) //[^\n]* | (?s:/\*.*?\*/)
                | @\$?"(?:[^"]|"")*" | R"[A-Za-z_]*\((?s:.*?)\)[A-Za-z_]*"
                | (?s:"""(?:[^\\]|\\.)*?""") | "(?:[^"\\\n]|\\(?s:.))*" | '(?:[^'\\\n]|\\(?s:.))*'"#
            )
        },
        tests: Some(TestShape {
            keywords: &["void", "fun"],
            is_test: super::java::is_test,
        }),
    }),
    inline_tests: None,
};

pub(super) static UNKNOWN: Language = Language {
    name: "unknown",
    extensions: &[],
    preset: None,
    files: Files {
        lock_files: &["*.lock"],
        build_files: &["makefile", "gnumakefile", "justfile"],
        // Those of package managers that serve several languages, or one that Yoke has no file for.
        builds_with_dependencies: &[
            "{environment,conda}*.{yml,yaml}",
            "{pixi.toml,flake.nix,shell.nix,brewfile,apt.txt}",
            "{mix.exs,rebar.config,gleam.toml,pubspec.yaml,deps.edn,project.clj,build.sbt}",
            "{package.swift,package.resolved,podfile,vcpkg.json,conanfile.txt,conanfile.py}",
            "{stack.yaml,*.cabal,cabal.project*,*.rockspec,cpanfile,build.zig.zon,module.bazel}",
            "{*.csproj,*.fsproj,directory.packages.props,packages.lock.json,packages.config}",
        ],
        // Git applies its attributes to the files that a test reads.
        runner_settings: &[".gitattributes"],
        tests: &["*.snap"],
        test_settings: &[
            TestSettings {
                pattern: "*makefile",
                restore: restore_script,
            },
            TestSettings {
                pattern: "justfile",
                restore: restore_script,
            },
        ],
        ..Files::NONE
    },
    tools: Tools {
        files: &[
            "{makefile,gnumakefile,justfile,.gitlab-ci.yml,.pre-commit-config.yaml}",
            "{,.}codecov.{yml,yaml}",
            ".github/workflows/*.{yml,yaml}",
        ],
        strictness: &[
            (
                Looser::Lower,
                r"codecov.*\btarget$ | (min(imum)?-coverage|coverage-(min|minimum|threshold))$",
            ),
            (Looser::Higher, r"codecov.*\bthreshold$"),
            (Looser::On, r"codecov.*\binformational$"),
            (Looser::Grows, r"codecov\S*\ ignore$"),
        ],
        ..Tools::NONE
    },
    ecosystem: None,
    // The words that many languages share.
    idioms: Idioms {
        can_fail: &[
            r"(?i:assert|snapshot) | \bexpect([^e]|$) | [.>\x20]should | \bshould_panic",
            r"\b(verify|fail|panic)[(!] | \b(must_|verifyNo)",
        ],
        logs: &[r"_?(?i:log|slog|logger|logging)(\.|->|::)\w+"],
        plain_words: &["return | continue | true | false | null | new"],
        any_error: &["Error"],
        ..Idioms::NONE
    },
    reader: Reader::Lexer(Lexer {
        // Nothing is taken for a comment, since a wrong guess would hide code.
        literals: || regex!(r#""(?:[^"\\\n]|\\(?s:.))*""#),
        tests: None,
    }),
    inline_tests: None,
};
