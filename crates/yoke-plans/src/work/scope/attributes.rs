//! Files that git merges by union.

use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;
use yoke_core::change::Snapshot;
use yoke_core::domain::declarations::first_word;
use yoke_core::input::{self, InputError};

/// Whether the base's attributes give `path` `merge=union`: git then merges everyone's lines, as in a
/// changelog, so nobody owns it.
pub(super) fn merges_by_union(base: &Snapshot, path: &str) -> Result<bool> {
    let below_each_slash = path.match_indices('/').map(|(at, _)| at + 1);
    let mut is_union = false;
    // A deeper file overrides those above it, and a later line an earlier one.
    for start in std::iter::once(0).chain(below_each_slash) {
        let (folder, name) = path.split_at(start);
        let bytes = match base.bytes(&format!("{folder}.gitattributes"), input::MAX_FILE) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => continue,
            // What cannot be read may take the attribute away, so it frees no file from its owner.
            Err(error) if error.is::<InputError>() => {
                is_union = false;
                continue;
            }
            Err(error) => return Err(error),
        };
        for line in input::decode(&bytes).lines() {
            let (pattern, attributes) = first_word(line.trim());
            if let Some(merge) = attributes.split_whitespace().rfind(|word| sets_merge(word))
                && matches(pattern, name)
            {
                is_union = merge == "merge=union";
            }
        }
    }
    Ok(is_union)
}

/// `binary` is git's macro for `-diff -merge -text`.
fn sets_merge(attribute: &str) -> bool {
    attribute == "binary"
        || attribute.trim_start_matches(['-', '!']).split('=').next() == Some("merge")
}

/// As in git, a pattern that is not valid matches nothing.
fn matches(pattern: &str, name: &str) -> bool {
    let matcher = GitignoreBuilder::new("")
        .add_line(None, pattern)
        .and_then(|builder| builder.build());
    matcher.is_ok_and(|matcher| matcher.matched(name, false).is_ignore())
}
