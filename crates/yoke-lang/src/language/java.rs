//! Java, with Maven and Gradle.

use super::{Files, Idioms, Language, Preset, Reader, TestSettings, Tools};
use crate::runner::{gradle, maven};
use crate::syntax::{Grammar, Part, Place, Trait};
use crate::test_settings::restore_script_but_for;
use crate::tool_settings::Looser;
use crate::toolchain::{InstallStep, Toolchain, version_input};
use anyhow::Result;
use lazy_regex::regex;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

pub(super) static JAVA: Language = Language {
    name: "java",
    extensions: &["java"],
    preset: Some(Preset {
        test_command: "mvn -q test",
        test_files: "src/test/*|*/src/test/*",
        source_files: "*.java|*.kt",
        red_confirm: "<<< FAILURE!",
        lint_command: "",
        other_names: &[],
        runners: &[&maven::MAVEN, &gradle::GRADLE],
        fit,
    }),
    files: Files {
        markers: &[
            "pom.xml",
            "build.gradle",
            "build.gradle.kts",
            "settings.gradle",
            "settings.gradle.kts",
        ],
        manifests: &["pom.xml", "build.gradle{,.kts}", "libs.versions.toml"],
        lock_files: &["gradle.lockfile"],
        bumpable: crate::bump::java::FILES,
        build_files: &["settings.gradle{,.kts}"],
        builds_with_dependencies: &[
            "*.gradle{,.kts}",
            "{gradle,gradle-wrapper,maven-wrapper}.properties",
            "*.versions.toml",
        ],
        runner_settings: &[".mvn/maven.config", "junit-platform.properties"],
        tests: &["src/test/**"],
        test_settings: &[TestSettings {
            pattern: "{pom.xml,*.gradle,*.gradle.kts}",
            restore: restore_build_file,
        }],
        ..Files::NONE
    },
    tools: Tools {
        files: &["{pom.xml,*.gradle,*.gradle.kts,gradle.properties}"],
        strictness: &[
            (
                Looser::Lower,
                r"^(pom\.xml|\S*gradle\S*)\ .*\b(minimum|mutationthreshold|coveragethreshold)$",
            ),
            (Looser::Higher, r"max(allowedviolations|warnings|errors)$"),
            (
                Looser::Off,
                r"failon(violation|warning|error)s?$ | haltonfailure$ | warningsaserrors$",
            ),
            (
                Looser::On,
                r"(checkstyle|jacoco|spotbugs|pmd|enforcer)\S*\.skip$",
            ),
            (Looser::Shrinks, r"\s-werror$"),
        ],
        ..Tools::NONE
    },
    ecosystem: None,
    idioms: Idioms {
        can_fail: &[r"\(expected\s*="],
        logs: &[r"System\.(out|err)\.print\w* | printStackTrace"],
        plain_words: &[r"List | Map | Optional | Collections | of | empty | emptyList | emptyMap"],
        any_error: &[r"Throwable | RuntimeException"],
        routine_error: &[r"(NotFound|NoSuch\w+|Interrupted)Exception"],
        lacks_code: &[
            r"cannot\ find\ symbol | cannot\ be\ applied | does\ not\ exist | incompatible\ types",
            r"no\ suitable | has\ private\ access | Unresolved\ reference",
        ],
        detects_runner: &[r#"["']org\.junit | ["']surefire"#],
        ignores_failures: &[
            r"testFailureIgnore | \bignoreFailures\b | skipTests | maven\.test\.(skip|failure)",
        ],
        ..Idioms::NONE
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/java.scm")],
        part,
        is_test,
        traits: &[Trait::DisplayNames],
        ..Grammar::new(|_| tree_sitter_java::LANGUAGE.into())
    }),
    inline_tests: None,
};

fn fit(files: &Snapshot, marker: &str, binding: &mut Binding) -> Result<Toolchain> {
    const SETUP: &str = "actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0";
    let version = version_input(files, "java", &[".java-version"], "21")?;
    let setup = InstallStep::action(SETUP, &["distribution: temurin", &version]);
    if marker == "pom.xml" {
        if files.has("mvnw")? {
            binding.test_command = "./mvnw -q test".into();
        }
        return Ok(Toolchain::new("maven", [setup]));
    }
    let program = if files.has("gradlew")? {
        "./gradlew"
    } else {
        "gradle"
    };
    binding.test_command = format!("{program} test");
    binding.red_confirm = "FAILED".into();
    Ok(Toolchain::new("gradle", [setup]))
}

/// A line that names a dependency may say "test" without being a setting of the runner.
fn restore_build_file(old: &str, new: &str) -> Option<String> {
    let dependency = regex!(
        r"(?i)<(scope|artifactId|groupId|version|[\w.-]+\.version)>|test(Implementation|RuntimeOnly|CompileOnly)"
    );
    restore_script_but_for(old, new, |line| dependency.is_match(line))
}

pub(super) fn is_test(name: &str, heading: &str) -> bool {
    name.starts_with("test") || regex!(r"(?-u)@(\w+\.)*\w*Test\b").is_match(heading)
}

fn part(place: &Place) -> Part {
    match place.kind {
        // The compiler decodes `\u000a` before it looks for the comment's end.
        "line_comment" | "block_comment" if place.text().contains("\\u00") => Part::Directive,
        "line_comment" | "block_comment" => Part::Comment,
        "string_literal" | "character_literal" => Part::Text,
        "," if place.is_trailing_comma() => Part::Layout,
        _ => Part::Code,
    }
}
