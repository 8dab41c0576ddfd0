//! JavaScript. TypeScript shares its tools, and all of its syntax but the types.

use super::{BuildScript, Files, Idioms, Language, Preset, Reader, TestSettings, Tools};
use crate::runner::{jest, mocha, node, vitest};
use crate::syntax::{Grammar, Part, Place, Quotes};
use crate::test_settings::{restore_json, restore_script};
use crate::tool_settings::Looser;
use crate::toolchain;
use lazy_regex::regex;

pub(super) const PRESET: Preset = Preset {
    test_command: "npm test",
    test_files: "*.test.*|*.spec.*|__tests__/*|*/__tests__/*|test/*|tests/*|test.js|test.mjs|test.ts",
    source_files: "*.ts|*.tsx|*.mts|*.cts|*.js|*.jsx|*.mjs|*.cjs|*.vue|*.svelte",
    red_confirm: "FAIL",
    lint_command: "eslint .",
    other_names: &["node", "js"],
    runners: &[
        &vitest::VITEST,
        &jest::JEST,
        &mocha::MOCHA,
        &node::NODE_TEST,
    ],
    fit: toolchain::node::fit,
};

pub(super) const QUERY: &str = include_str!("../queries/javascript.scm");

pub(super) static JAVASCRIPT: Language = Language {
    name: "javascript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    preset: Some(PRESET),
    files: Files {
        markers: &["package.json"],
        weak_markers: &[],
        manifests: &["package.json"],
        lock_files: &[
            "package-lock.json",
            "npm-shrinkwrap.json",
            "pnpm-lock.yaml",
            "yarn.lock",
            "bun.lock",
            "*.lockb",
        ],
        bumpable: crate::bump::node::FILES,
        build_files: &[],
        builds_with_dependencies: &[
            "{pnpm-workspace.yaml,.pnpmfile.cjs,.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml}",
            "deno.json{,c}",
        ],
        build_scripts: &[BuildScript {
            pattern: "vite.config.*",
            module_beside: &[],
            project_beside: &["package.json", "project.json", "index.html"],
            tools: &["vite", "vitest"],
        }],
        runner_settings: &[
            "{jest,vitest,karma,ava}.{config,conf,setup,workspace}.*",
            "setuptests.*",
            ".mocharc.*",
        ],
        tests: &["__{tests,mocks,snapshots}__/**"],
        not_product: &[
            "/*.config.{,c,m}{js,ts}",
            ".*rc.{,c,m}js",
            "*.{bench,benchmark}.{,c,m}{js,ts}",
            "*.stories.{jsx,tsx}",
        ],
        mistaken_test_pattern: None,
        test_settings: &[
            TestSettings {
                pattern: "package.json",
                restore: |old, new| restore_json(old, new, &["jest", "vitest", "mocha", "ava"]),
            },
            TestSettings {
                pattern: "vite.*",
                restore: restore_script,
            },
        ],
    },
    tools: Tools {
        files: &[
            "{package.json,biome.json,biome.jsonc,deno.json,.eslintignore,.npmrc}",
            ".{eslintrc,oxlintrc,nycrc,c8rc,xo-config}{,.*}",
            "{eslint,jest,vitest,vite,nyc,xo,stryker}.{config,conf}.*",
        ],
        strictness: &[
            (
                Looser::Lower,
                r"(threshold|nyc|c8|coverage).*\b(lines|branches|functions|statements|break)$ | \s--(lines|branches|functions|statements)$",
            ),
            (Looser::Higher, r"\s--max-warnings$"),
            (
                Looser::Off,
                r"check-?coverage$ | \s--100$ | ^\.npmrc\ ignore-scripts$ | biome.*linter\.(enabled|rules\.recommended)$",
            ),
            (
                Looser::Grows,
                r"^\.eslintignore | (eslint|xo|oxlint).*\b(ignores|ignorepatterns)$ | eslintignore$ | coveragepathignorepatterns$ | (coverage\.|nyc\S*[.\ ]|c8\S*[.\ ])exclude$",
            ),
            (Looser::Shrinks, r"\s--max-warnings$"),
            (Looser::Level, r"(eslint|xo|oxlint|biome).*\brules\."),
        ],
        install_hooks: &[
            r"^package\.json\ scripts\.((pre|post)?install|(pre|post)?prepare)$",
            r"^package\.json\ (pnpm\.onlybuiltdependencies|trusteddependencies)$",
        ],
        install_scripts: &["binding.gyp"],
        packaging: Some(&crate::requirement::node::NODE),
    },
    ecosystem: Some(&crate::workspace::node::NODE),
    idioms: Idioms {
        can_fail: &[
            r"\b(throws?|rejects?)\b | \b(get|find)(All)?By[A-Z] | \bdone\b | \bt\.(is|not|true|false|truthy|falsy|ok|like|regex|plan|match|same|\w*[eE]qual|\w*[tT]hrows\w*)\b",
            r"\brequire\([^)]*\)\.(ok|\w*[eE]qual)\(",
        ],
        logs: &[r"console\.\w+"],
        plain_words: &[r"undefined | void | Promise | resolve"],
        any_error: &[],
        routine_error: &[],
        changes_global_state: &[
            r"\bprocess\.exit\s*\( | \bObject\.(assign|defineProperty)\b",
            r"^\s*(global|globalThis|process)(\.\w+|\[[^\]]*\])+\s*=[^=>]",
        ],
        opens_group: &[r#"^\s*(describe|context|suite)[\s(]+["'].*\{$"#],
        syntax_error: &["SyntaxError:"],
        lacks_code: &[
            r"ReferenceError | is\ not\ (a\ (function|constructor)|defined) | ENOENT",
            r"Cannot\ find\ (module|package) | export\ named | Named\ export",
            r"Failed\ to\ (load|resolve) | \bTS2\d+",
        ],
        checkers: &[
            r"eslint | prettier | xo | standard | biome | oxlint | tsc | tsd | vue-tsc",
            r"(nyc|c8)\ check-coverage",
        ],
        detects_runner: &[
            r"JEST_WORKER_ID | \bVITEST\b | NODE_TEST_CONTEXT | NODE_ENV\W+test\b",
            r"typeof\s+(jest|describe|it|vi)\b",
        ],
        ignores_failures: &[
            r"passWithNoTests | dangerouslyIgnoreUnhandledErrors | process\.exitCode\s*=\s*0",
        ],
        exits_with_success: &[r"\bprocess\.exit\(0\)"],
        example_check: &[],
    },
    reader: Reader::Grammar(Grammar {
        query: &[QUERY],
        part,
        headings: &["decorator"],
        quotes: Quotes::Alike,
        dialect: Some(&crate::syntax::instrument::javascript::JAVASCRIPT),
        ..Grammar::new(|_| tree_sitter_javascript::LANGUAGE.into())
    }),
    inline_tests: None,
};

pub(super) fn part(place: &Place) -> Part {
    match place.kind {
        "comment" if is_directive(place.text()) => Part::Directive,
        "comment" | "html_comment" => Part::Comment,
        "string" | "template_string" | "regex" => Part::Text,
        "jsx_text" => Part::Prose,
        // `{/* a comment */}` among an element's children renders nothing.
        "jsx_expression" if place.holds_only_comments() => Part::Comment,
        ";" if place.parent_kind() != "for_statement" => Part::Layout,
        "," if place.is_trailing_comma() => Part::Layout,
        "parenthesized_expression" if holds_whole_expressions(place.parent_kind()) => Part::Wrapper,
        // `x => 1` and `(x) => 1` are one function.
        "formal_parameters" => Part::Wrapper,
        "(" | ")" if place.parent_is_wrapper => Part::Layout,
        _ => Part::Code,
    }
}

/// A comment that a compiler, a bundler or a test runner obeys.
fn is_directive(comment: &str) -> bool {
    regex!(
        r"(?x) ^///\s*<(reference|amd-) | @jsx | @(jest|vitest)-environment | @vite-ignore | @ngInject
        | [@\#]__(PURE|NO_SIDE_EFFECTS)__ | webpack[A-Z][A-Za-z]+\s*:"
    )
    .is_match(comment)
}

/// Whether parentheses directly inside a node of this kind cannot change how anything binds.
fn holds_whole_expressions(kind: &str) -> bool {
    matches!(
        kind,
        "return_statement" | "variable_declarator" | "arrow_function" | "arguments" | "pair"
    )
}
