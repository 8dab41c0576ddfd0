//! Says what a change is made of: its files by group, and its new dependencies.

use super::escape::code;
use super::links;
use crate::domain::Side;
use crate::domain::outline::{ChangedFile, Outline};
use crate::domain::text::{clip, count};
use std::cmp::Reverse;

/// The largest files of each group are named, and the others counted.
const MAX_NAMED: usize = 4;
const MAX_DEPENDENCIES: usize = 20;

pub(super) fn markdown(outline: &Outline) -> String {
    if outline.files.is_empty() {
        return String::new();
    }
    let mut files: Vec<_> = outline.files.iter().collect();
    files.sort_by_key(|file| (file.group, Reverse(file.added + file.removed)));
    let groups: Vec<_> = files
        .chunk_by(|one, other| one.group == other.group)
        .collect();
    let mut lines = vec![format!(
        "**{} changed**, +{} −{}",
        count(files.len(), "file"),
        files.iter().map(|file| file.added).sum::<usize>(),
        files.iter().map(|file| file.removed).sum::<usize>()
    )];
    for group in &groups {
        let names = listed(group, MAX_NAMED, |file| name(file, outline));
        lines.push(match groups.len() {
            1 => names,
            _ => format!("{}: {names}", group[0].group),
        });
    }
    if !outline.new_dependencies.is_empty() {
        let names = listed(
            &outline.new_dependencies,
            MAX_DEPENDENCIES,
            |(name, manifest)| {
                format!(
                    "{} in {}",
                    code(&clip(name, 100)),
                    code(&clip(manifest, 100))
                )
            },
        );
        lines.push(format!("**New dependencies:** {names}"));
    }
    lines.join("<br>") + "\n\n"
}

fn name(file: &ChangedFile, outline: &Outline) -> String {
    let urls = outline.links.files.as_ref();
    if file.is_deleted {
        links::file(&file.path, urls, Side::Old, &file.path, None) + " (deleted)"
    } else {
        links::file(&file.path, urls, Side::New, &file.path, None)
    }
}

fn listed<T>(all: &[T], limit: usize, show: impl Fn(&T) -> String) -> String {
    let shown: Vec<_> = all.iter().take(limit).map(show).collect();
    match all.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
