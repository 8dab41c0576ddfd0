//! The version to release: where it is written, its tag, and its section of the changelog.

use super::remote::Remote;
use super::{Checked, blocked, fine};
use anyhow::Result;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::Value;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::Message;
use yoke_core::domain::text::clip;
use yoke_core::input::{self, InputError};
use yoke_core::{message, rules};

/// Each file, and where in it a version may stand.
const MANIFESTS: [(&str, &[&str]); 5] = [
    (
        "Cargo.toml",
        &["/package/version", "/workspace/package/version"],
    ),
    ("package.json", &["/version"]),
    (
        "pyproject.toml",
        &["/project/version", "/tool/poetry/version"],
    ),
    ("composer.json", &["/version"]),
    ("VERSION", &[""]),
];
const CHANGELOGS: [&str; 4] = ["changelog", "changes", "history", "news"];

/// The version, if it is valid, and what there is to say of it.
pub(super) fn find(files: &Snapshot, given: Option<String>) -> (Option<String>, Checked) {
    let written = match written(files) {
        Ok(written) => written,
        Err(error) => return (None, Err(error)),
    };
    match choose(&written, given.as_deref()) {
        Ok((source, version)) => (
            Some(version.clone()),
            fine(format!("{version}, from {source}")),
        ),
        Err(message) => (None, blocked(rules::PREFLIGHT_VERSION, message)),
    }
}

/// Where the version comes from, and the version.
fn choose(
    written: &[(&'static str, String)],
    given: Option<&str>,
) -> Result<(&'static str, String), Message> {
    let (source, version) = match (given.map(plain), written.first()) {
        (Some(given), Some((file, other)))
            if written.iter().all(|(_, version)| plain(version) != given) =>
        {
            return Err(message!(
                "preflight-other-version",
                "{file} says `{other}`, not `{given}`; change it first",
                file,
                other = clip(other, 60),
                given = clip(&given, 60)
            ));
        }
        (Some(given), _) => ("--release", given),
        (None, Some((file, version))) => (*file, plain(version)),
        (None, None) => {
            return Err(message!(
                "preflight-no-version",
                "no manifest holds a version; name it with --release"
            ));
        }
    };
    // Python's own way to write a pre-release is no semantic version.
    let is_pythons = written.iter().any(|(file, _)| *file == "pyproject.toml")
        && lazy_regex::regex_is_match!(
            r"^\d+(\.\d+)+((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?$",
            &version
        );
    if semver::Version::parse(&version).is_err() && !is_pythons {
        return Err(message!(
            "preflight-invalid-version",
            "`{version}` from {source} is no valid version; write it like 1.4.0",
            version = clip(&version, 60),
            source
        ));
    }
    Ok((source, version))
}

fn plain(version: &str) -> String {
    version.trim().trim_start_matches('v').to_owned()
}

fn written(files: &Snapshot) -> Result<Vec<(&'static str, String)>> {
    let mut found = Vec::new();
    for (file, places) in MANIFESTS {
        let Some(text) = files.text(file)? else {
            continue;
        };
        let document: Value = match file.rsplit_once('.') {
            Some((_, "json")) => input::json(file, &text)?,
            Some(_) => toml::from_str(&text).map_err(|error| {
                let line = error.span().map(|span| input::line_at(&text, span.start));
                InputError::new(file, line, format!("{}; mend the TOML", error.message()))
            })?,
            None => text.trim().into(),
        };
        found.extend(
            places
                .iter()
                .find_map(|place| Some((file, document.pointer(place)?.as_str()?.to_owned()))),
        );
    }
    Ok(found)
}

pub(super) fn untagged(repo: &Repo, remote: Option<&Remote>, version: &str) -> Checked {
    for tag in [format!("v{version}"), version.to_owned()] {
        if repo.resolve(&format!("refs/tags/{tag}")).is_ok() {
            let message = message!(
                "preflight-tagged-here",
                "the tag {tag} exists here; raise the version",
                tag
            );
            return blocked(rules::PREFLIGHT_TAGGED, message);
        }
        if let Some(remote) = remote
            && remote.has_tag(&tag)
        {
            let message = message!(
                "preflight-tagged-there",
                "the tag {tag} exists on {remote}; raise the version",
                tag,
                remote = remote.name
            );
            return blocked(rules::PREFLIGHT_TAGGED, message);
        }
    }
    fine(format!("v{version} is free"))
}

pub(super) fn noted(files: &Snapshot, version: &str) -> Checked {
    let mut names = files.list("")?;
    names.retain(|name| is_changelog(name));
    for name in &names {
        if has_section(&files.text(name)?.unwrap_or_default(), version) {
            return fine(format!("{name} has a section for {version}"));
        }
    }
    let name = names.first().map_or("CHANGELOG.md", String::as_str);
    let message = message!(
        "preflight-changelog",
        "{name} says nothing of {version}; add `## {version}`, and what changed under it",
        name,
        version
    );
    blocked(rules::PREFLIGHT_CHANGELOG, message)
}

fn is_changelog(name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
    CHANGELOGS.contains(&stem) && ["md", "markdown", "rst", "txt", ""].contains(&ending)
}

fn names_version(heading: &str, version: &str) -> bool {
    let mut words = heading.split(|c: char| !c.is_alphanumeric() && !".-+".contains(c));
    words.any(|word| word.trim_start_matches(['v', 'V']).trim_end_matches('.') == version)
}

/// Whether a heading names the version, and text follows before the next heading of its rank.
fn has_section(changelog: &str, version: &str) -> bool {
    let (mut heading, mut section) = (None::<String>, None);
    for event in Parser::new(changelog) {
        match (event, &mut heading) {
            (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.push_str(&text),
            (Event::End(TagEnd::Heading(level)), _) => {
                let is_named = heading
                    .take()
                    .is_some_and(|heading| names_version(&heading, version));
                let is_subheading = section.is_some_and(|open| level > open);
                if !is_subheading {
                    section = is_named.then_some(level);
                }
            }
            (Event::Text(_) | Event::Code(_), None) if section.is_some() => return true,
            _ => {}
        }
    }
    false
}
