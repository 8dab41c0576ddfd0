//! npm, Yarn, pnpm and Bun.

use super::{BLANK, DependencyFile, Document, Sources, blank_matches};
use lazy_regex::{regex, regex_captures};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;
use yoke_core::input;

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("package.json", manifest),
    DependencyFile::lock("package-lock.json", npm_lock),
    DependencyFile::lock("yarn.lock", yarn_lock),
    DependencyFile::lock("pnpm-lock.yaml", pnpm_lock),
    DependencyFile::lock("bun.lock", bun_lock),
];

/// The source of a package for which the lock file names none.
const REGISTRY: &str = "the configured registry";

fn manifest(text: &str) -> Option<String> {
    let mut document = Document::json(text)?;
    document.blank(
        &[
            "version",
            "packageManager",
            "dependencies.*",
            "devDependencies.*",
            "peerDependencies.*",
            "optionalDependencies.*",
            "overrides.*",
            "overrides.*.*",
            "resolutions.*",
            "pnpm.overrides.*",
        ],
        blank_specifier,
    );
    Some(document.into_text())
}

/// `^1.2`, `workspace:^1.2`, `npm:other@^1.2` or `pnpm@9.1.0`. An address or a path stays whole.
fn blank_specifier(text: &str) -> String {
    let specifier =
        regex!(r"^(?<before>(npm:|workspace:|/)?((@[\w.-]+/)?[\w.-]+@)?)(?<version>[^@]+)$");
    blank_matches(text, specifier)
}

/// Splits `name@rest`, where a scoped name starts with an `@` of its own.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (_, name, rest) = regex_captures!(r"^(@?[^@]+)@(.*)$", text)?;
    Some((name, rest))
}

/// The registry in a tarball's address. A registry holds anybody's packages, so for a tarball that
/// is not `package`'s own it is the whole address.
fn registry_of(package: &str, url: &str) -> String {
    let file = regex!(r"^(@[\w.-]+/)?[\w.+-]+\.tgz(#[0-9a-f]+)?$");
    match url
        .replace("%2f", "/")
        .split_once(&format!("/{package}/-/"))
    {
        Some((registry, rest)) if file.is_match(rest) => registry.to_owned(),
        _ => url.to_owned(),
    }
}

fn yaml<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_value(input::yaml("", text).ok()?).ok()
}

/// Adds the top-level fields that are no packages: overrides, patches, trusted packages and the like.
fn add_settings(sources: &mut Sources, settings: BTreeMap<String, Value>) {
    for (key, value) in settings {
        let mut setting = Document(value);
        setting.blank(&["*", "*.*", "*.*.*"], blank_specifier);
        sources.add_other(format!("{key} {}", setting.into_text()));
    }
}

/// Formats 2 and 3 have `packages`, and formats 1 and 2 have `dependencies`.
#[derive(Deserialize)]
struct NpmLock {
    #[serde(default)]
    packages: BTreeMap<String, NpmPackage>,
    #[serde(default)]
    dependencies: BTreeMap<String, NpmDependency>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NpmPackage {
    /// Given if it is installed under another.
    name: Option<String>,
    version: Option<String>,
    resolved: Option<String>,
    #[serde(default)]
    has_install_script: bool,
}

#[derive(Deserialize)]
struct NpmDependency {
    #[serde(flatten)]
    package: NpmPackage,
    #[serde(default)]
    dependencies: BTreeMap<String, NpmDependency>,
}

fn npm_lock(text: &str) -> Option<Sources> {
    let lock: NpmLock = serde_json::from_str(text).ok()?;
    let mut sources = Sources::default();
    for (folder, package) in &lock.packages {
        let name = folder.rsplit("node_modules/").next()?;
        add_npm_package(&mut sources, name, package);
    }
    let mut nested: Vec<_> = lock.dependencies.iter().collect();
    while let Some((name, dependency)) = nested.pop() {
        add_npm_package(&mut sources, name, &dependency.package);
        nested.extend(&dependency.dependencies);
    }
    Some(sources)
}

fn add_npm_package(sources: &mut Sources, name: &str, package: &NpmPackage) {
    if package.has_install_script {
        sources.add_other(format!("the install script of {name}"));
    }
    // The project itself is installed from nowhere.
    if name.is_empty() {
        return;
    }
    let real_name = package.name.as_deref().unwrap_or(name);
    if real_name != name {
        sources.add_other(format!("{real_name} as {name}"));
    }
    match &package.resolved {
        Some(url) => sources.add(name, registry_of(real_name, url)),
        None => sources.add(name, REGISTRY),
    }
    // Without `resolved`, an address may stand in the version's place.
    if let Some(version) = &package.version {
        sources.add(name, blank_specifier(version));
    }
}

fn yarn_lock(text: &str) -> Option<Sources> {
    if regex!(r"(?m)^__metadata:").is_match(text) {
        modern_yarn_lock(text)
    } else {
        classic_yarn_lock(text)
    }
}

/// The names in a heading such as `"a@^1.0", "a@^1.2"`. One entry can serve several packages.
fn names_in(heading: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for descriptor in heading.split(',') {
        names.push(split_name(descriptor.trim().trim_matches('"'))?.0);
    }
    Some(names)
}

fn classic_yarn_lock(text: &str) -> Option<Sources> {
    // An escape could spell a key or an address that is not seen here.
    if text.contains('\\') {
        return None;
    }
    let mut sources = Sources::default();
    let mut names = Vec::new();
    for line in text.lines() {
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        if !line.starts_with(' ') {
            names = names_in(line.strip_suffix(':')?)?;
        } else if let Some((_, url)) = regex_captures!(r#"^ +"?resolved"?:? +"?([^"]*)"?$"#, line) {
            for name in &names {
                sources.add(name, registry_of(name, url));
            }
        } else if line.contains("://") || regex!(r"\bresolved\b").is_match(line) {
            sources.add_other(line);
        }
    }
    Some(sources)
}

#[derive(Deserialize)]
struct YarnEntry {
    resolution: Option<String>,
}

fn modern_yarn_lock(text: &str) -> Option<Sources> {
    let mut entries: BTreeMap<String, YarnEntry> = yaml(text)?;
    entries.remove("__metadata");
    // Yarn patches a few packages itself, and names the version and the patch's hash.
    let own_patch =
        regex!(r"^patch:(.+)@npm%3A[\w.+-]+#(~|optional!)?builtin<compat/\w+>::[\w=&.+-]*$");
    let mut sources = Sources::default();
    for (heading, entry) in entries {
        let resolution = entry.resolution?;
        let (real_name, reference) = split_name(&resolution)?;
        let source = blank_specifier(&own_patch.replace(reference, "patch:$1"));
        for name in names_in(&heading)? {
            if real_name != name {
                sources.add_other(format!("{real_name} as {name}"));
            }
            sources.add(name, &source);
        }
    }
    Some(sources)
}

#[derive(Deserialize)]
struct PnpmLock {
    #[serde(default)]
    importers: BTreeMap<String, PnpmEntry>,
    #[serde(default)]
    packages: BTreeMap<String, PnpmEntry>,
    #[serde(default)]
    snapshots: BTreeMap<String, PnpmEntry>,
    /// Before format 9, a project on its own lists its dependencies at the top.
    #[serde(flatten)]
    root: PnpmEntry,
    #[serde(flatten)]
    settings: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PnpmEntry {
    resolution: BTreeMap<String, Value>,
    requires_build: bool,
    dependencies: BTreeMap<String, PnpmReference>,
    dev_dependencies: BTreeMap<String, PnpmReference>,
    optional_dependencies: BTreeMap<String, PnpmReference>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PnpmReference {
    Plain(String),
    WithSpecifier { version: String },
}

fn pnpm_lock(text: &str) -> Option<Sources> {
    let lock: PnpmLock = yaml(text)?;
    let mut sources = Sources::default();
    add_pnpm_references(&mut sources, &lock.root);
    for importer in lock.importers.values() {
        add_pnpm_references(&mut sources, importer);
    }
    for (key, entry) in lock.packages.iter().chain(&lock.snapshots) {
        let name = split_name(key.trim_start_matches('/')).map_or(key.as_str(), |(name, _)| name);
        add_pnpm_references(&mut sources, entry);
        if entry.requires_build {
            sources.add_other(format!("the install script of {name}"));
        }
        for (field, value) in &entry.resolution {
            match (field.as_str(), value) {
                ("integrity", _) => {}
                ("tarball", Value::String(url)) => sources.add(name, registry_of(name, url)),
                _ => sources.add(name, format!("{field} {value}")),
            }
        }
    }
    add_settings(&mut sources, lock.settings);
    Some(sources)
}

fn add_pnpm_references(sources: &mut Sources, entry: &PnpmEntry) {
    for group in [
        &entry.dependencies,
        &entry.dev_dependencies,
        &entry.optional_dependencies,
    ] {
        for (name, reference) in group {
            let (PnpmReference::Plain(version) | PnpmReference::WithSpecifier { version }) =
                reference;
            // The versions of its peers follow in parentheses.
            let own = regex!(r"(\([^:]*\))+$").replace(version, "");
            sources.add(name, blank_specifier(&own));
        }
    }
}

#[derive(Deserialize)]
struct BunLock {
    /// Each is `name@version`, then for one from a registry its address or nothing, then details.
    #[serde(default)]
    packages: BTreeMap<String, Vec<Value>>,
    #[serde(flatten)]
    settings: BTreeMap<String, Value>,
}

fn bun_lock(text: &str) -> Option<Sources> {
    let lock: BunLock = jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?;
    let mut sources = Sources::default();
    for (key, fields) in &lock.packages {
        let (name, reference) = split_name(fields.first()?.as_str()?)?;
        // A nested package's key starts with those of its parents.
        if key != name && !key.ends_with(&format!("/{name}")) {
            sources.add_other(format!("{name} as {key}"));
        }
        match fields.get(1) {
            Some(Value::String(url)) if blank_specifier(reference) == BLANK => {
                sources.add(key, registry_of(name, url));
            }
            _ => sources.add(key, reference),
        }
    }
    add_settings(&mut sources, lock.settings);
    Some(sources)
}
