//! Maven and Gradle.

use super::{DependencyFile, Document, blank_matches, blank_version};
use lazy_regex::regex;

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("pom.xml", pom),
    DependencyFile::manifest("build.gradle", build_script),
    DependencyFile::manifest("build.gradle.kts", build_script),
    DependencyFile::manifest("libs.versions.toml", catalogue),
];

/// Versions are in `<version>`, or in properties such as `<junit.version>` and `<version.junit>`.
fn pom(text: &str) -> Option<String> {
    let element =
        regex!(r"(?<before><([\w.-]+[.-])?version(\.[\w.-]+)?>)(?<version>[^<>]+)(?<after></)");
    Some(blank_matches(text, element))
}

/// A build script is a program, so only lines of the usual shapes are understood.
fn build_script(text: &str) -> Option<String> {
    let dependency = regex!(
        r#"(?mx)^(?<before>
            [\ \t]* ( \w*(?i:implementation|api|compileOnly|runtimeOnly|annotationProcessor) | classpath | kapt | ksp )
            [\ \t(]+ ( (enforcedP|p)latform\( )? ["'] [\w.-]+ : [\w.-]+ :
        ) (?<version>[^"':@\n]+)"#
    );
    let plugin = regex!(
        r#"(?mx)^(?<before>
            [\ \t]* (id|kotlin) [\ \t(]+ ["'][\w.-]+["'] [\ \t)]+ version [\ \t(]+ ["']
        ) (?<version>[^"'\n]+)"#
    );
    let variable = regex!(
        r#"(?mx)^(?<before>
            [\ \t]* ( (val|def)[\ \t]+ | ext\. )? \w*[vV]ersion [\ \t]*=[\ \t]* ["']
        ) (?<version>[^"'\n]+)"#
    );
    let mut text = text.to_owned();
    for pattern in [dependency, plugin, variable] {
        text = blank_matches(&text, pattern);
    }
    Some(text)
}

fn catalogue(text: &str) -> Option<String> {
    let mut document = Document::toml(text)?;
    document.blank(
        &[
            "versions.*",
            "versions.*.*",
            "libraries.*.version",
            "plugins.*.version",
        ],
        blank_version,
    );
    document.blank(&["libraries.*", "plugins.*"], blank_coordinates);
    Some(document.into_text())
}

/// `group:name:1.2`, or a plugin's `id:1.2`.
fn blank_coordinates(text: &str) -> String {
    blank_matches(
        text,
        regex!(r"^(?<before>([\w.-]+:){1,2})(?<version>[^:]+)$"),
    )
}
