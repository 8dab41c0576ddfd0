//! The version to release: where it is written, its tag, and its section of the changelog.

use super::remote::Remote;
use super::{Checked, blocked, fine};
use anyhow::Result;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::Value;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::clip;
use yoke_core::input::{self, InputError};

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
    let refuse = |message| (None, blocked("preflight/version", message));
    let written = match written(files) {
        Ok(written) => written,
        Err(error) => return (None, Err(error)),
    };
    let plain = |version: &str| version.trim().trim_start_matches('v').to_owned();
    let (source, version) = match (given.as_deref().map(plain), written.first()) {
        (Some(given), Some((file, other)))
            if written.iter().all(|(_, version)| plain(version) != given) =>
        {
            return refuse(format!(
                "{file} says `{}`, not `{}`; change it first",
                clip(other, 60),
                clip(&given, 60)
            ));
        }
        (Some(given), _) => ("--release", given),
        (None, Some((file, version))) => (*file, plain(version)),
        (None, None) => {
            return refuse("no manifest holds a version; name it with --release".to_owned());
        }
    };
    // Python's own way to write a pre-release is no semantic version.
    let python = regex::Regex::new(r"^\d+(\.\d+)+((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?$");
    let is_python = written.iter().any(|(file, _)| *file == "pyproject.toml");
    if semver::Version::parse(&version).is_err()
        && !(is_python && python.is_ok_and(|form| form.is_match(&version)))
    {
        return refuse(format!(
            "`{}` from {source} is no valid version; write it like 1.4.0",
            clip(&version, 60)
        ));
    }
    let said = fine(format!("{version}, from {source}"));
    (Some(version), said)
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
        let here = repo
            .resolve(&format!("refs/tags/{tag}"))
            .is_ok()
            .then_some("here".to_owned());
        if let Some(place) = here.or(remote
            .filter(|remote| remote.has_tag(&tag))
            .map(|remote| format!("on {}", remote.name)))
        {
            return blocked(
                "preflight/tagged",
                format!("the tag {tag} exists {place}; raise the version"),
            );
        }
    }
    fine(format!("v{version} is free"))
}

pub(super) fn noted(files: &Snapshot, version: &str) -> Checked {
    let is_changelog = |name: &String| {
        let name = name.to_lowercase();
        let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
        CHANGELOGS.contains(&stem) && ["md", "markdown", "rst", "txt", ""].contains(&ending)
    };
    let names: Vec<_> = files.list("")?.into_iter().filter(is_changelog).collect();
    for name in &names {
        if has_section(&files.text(name)?.unwrap_or_default(), version) {
            return fine(format!("{name} has a section for {version}"));
        }
    }
    let name = names.first().map_or("CHANGELOG.md", String::as_str);
    blocked(
        "preflight/changelog",
        format!("{name} says nothing of {version}; add `## {version}`, and what changed under it"),
    )
}

/// Whether a heading names the version, and text follows before the next heading of its rank.
fn has_section(changelog: &str, version: &str) -> bool {
    let names_it = |heading: &str| {
        let mut words = heading.split(|c: char| !c.is_alphanumeric() && !".-+".contains(c));
        words.any(|word| word.trim_start_matches(['v', 'V']).trim_end_matches('.') == version)
    };
    let (mut heading, mut section) = (None::<String>, None);
    for event in Parser::new(changelog) {
        match (event, &mut heading) {
            (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.push_str(&text),
            (Event::End(TagEnd::Heading(level)), _) => {
                let is_named = heading.take().is_some_and(|heading| names_it(&heading));
                section = section
                    .filter(|open| level > *open)
                    .or(is_named.then_some(level));
            }
            (Event::Text(_) | Event::Code(_), None) if section.is_some() => return true,
            _ => {}
        }
    }
    false
}
