//! Which project an item goes in, which id it gets, and which item an id means.

use crate::source::cloverleaf::document::Document;
use crate::source::cloverleaf::schema::is_project_key;
use crate::source::cloverleaf::{EVENTS, Item, ItemKind, PROJECTS, Project, stems};
use crate::trail::draft::Draft;
use crate::trail::listing::EventName;
use crate::trail::record;
use anyhow::{Result, bail};
use regex::Regex;
use serde::Deserialize;
use serde_json::json;
use std::path::Path;
use uuid::Uuid;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input;

const SETTINGS: &str = ".cloverleaf/config/discovery.json";
const MAX_WIDTH: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    project_id: String,
    id_start: u32,
    doc_context_uri: String,
}

/// Hands out the ids of one project.
pub(super) struct Ids {
    pub project: String,
    last: u64,
    width: usize,
    /// The project's own `id_pattern`.
    pattern: Option<Regex>,
}

impl Settings {
    fn load(files: &Snapshot) -> Result<Self> {
        Ok(files.json(SETTINGS)?.unwrap_or_default())
    }
}

impl Ids {
    /// For `wanted`, else the project in `discovery.json`, else the only one. A new project's file
    /// goes into `draft`.
    pub(super) fn open(files: &Snapshot, draft: &mut Draft, wanted: Option<&str>) -> Result<Self> {
        let settings = Settings::load(files)?;
        let project = choose_project(wanted, &settings, &stems(files, PROJECTS)?)?;
        let path = format!("{PROJECTS}/{project}.json");
        let pattern = match Document::read(files, &path)? {
            Some(document) => Project::of(&document).id_pattern,
            None => {
                draft.write(
                    path,
                    input::json_pretty(&json!({"key": project, "name": project}))?,
                );
                None
            }
        };
        let mut ids = Self {
            project,
            last: 0,
            width: 3,
            pattern,
        };
        ids.reserve_all(files)?;
        ids.last = ids.last.max(settings.id_start.saturating_sub(1).into());
        Ok(ids)
    }

    /// An id stays taken while a plan, an event or a record names it, even if its file is gone.
    fn reserve_all(&mut self, files: &Snapshot) -> Result<()> {
        for kind in ItemKind::ALL {
            for id in stems(files, kind.folder())? {
                self.reserve(&id);
            }
        }
        for plan in Item::each(files, ItemKind::Plan)? {
            for id in plan?.nodes() {
                self.reserve(id);
            }
        }
        for file in files.list(EVENTS)? {
            if let Some(name) = EventName::parse(&file) {
                self.reserve(name.item);
            }
        }
        for path in record::paths(files)? {
            if let Some(id) = record::named_id(&path) {
                self.reserve(&id);
            }
        }
        Ok(())
    }

    /// New ids are padded like the highest one.
    pub(super) fn reserve(&mut self, id: &str) {
        if let Some(rest) = id.strip_prefix(&self.project)
            && let Some(digits) = rest.strip_prefix('-')
            && let Ok(number) = digits.parse::<u32>()
            && u64::from(number) > self.last
        {
            self.last = number.into();
            self.width = digits.len();
        }
    }

    /// The next number, unless the project's pattern wants it padded otherwise, or wants a UUID.
    pub(super) fn take(&mut self) -> String {
        self.last += 1;
        let usual = self.padded(self.width);
        let Some(pattern) = &self.pattern else {
            return usual;
        };
        let mut forms = vec![usual.clone()];
        forms.extend((1..=MAX_WIDTH).map(|width| self.padded(width)));
        forms.push(Uuid::new_v4().to_string());
        // If nothing fits, the lint refuses the usual form and shows the pattern.
        forms
            .into_iter()
            .find(|id| pattern.is_match(id))
            .unwrap_or(usual)
    }

    fn padded(&self, width: usize) -> String {
        format!("{}-{:0width$}", self.project, self.last)
    }
}

fn choose_project(wanted: Option<&str>, settings: &Settings, known: &[String]) -> Result<String> {
    let project = match (wanted, known) {
        (Some(key), _) => key.to_ascii_uppercase(),
        _ if !settings.project_id.is_empty() => settings.project_id.to_ascii_uppercase(),
        (None, [only]) => only.clone(),
        (None, []) => {
            bail!("there is no project yet; name one with --project, such as `--project APP`")
        }
        (None, _) => bail!(
            "there are several projects; choose one with --project: {}",
            known.join(", ")
        ),
    };
    if !is_project_key(&project) || project.len() > 40 {
        bail!(
            "`{}` is no project key; use up to 40 letters and digits, starting with a letter",
            clip(&project, 60)
        );
    }
    Ok(project)
}

/// Fails if a new item could not be given a project.
pub fn check_project(files: &Snapshot, wanted: Option<&str>) -> Result<()> {
    Ids::open(files, &mut Draft::local(files), wanted)?;
    Ok(())
}

/// Where `discovery.json` says that the project's documents are.
pub fn documents(files: &Snapshot) -> Result<Option<String>> {
    let place = Settings::load(files)?.doc_context_uri;
    Ok(if place.is_empty() { None } else { Some(place) })
}

/// A key for a repository's first project, from the name of its folder; `None` once it has one.
pub fn suggested_key(files: &Snapshot, root: &Path) -> Result<Option<String>> {
    if !Settings::load(files)?.project_id.is_empty() || !stems(files, PROJECTS)?.is_empty() {
        return Ok(None);
    }
    let name = root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_uppercase();
    let word = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .find(|word| is_project_key(word));
    Ok(Some(word.unwrap_or("APP").chars().take(8).collect()))
}

/// The item of one of `kinds` that `id` means. Failing an exact match, letter case and zero padding
/// do not matter.
pub fn find(files: &Snapshot, kinds: &[ItemKind], id: &str) -> Result<Item> {
    let mut similar = Vec::new();
    for &kind in kinds {
        for name in stems(files, kind.folder())? {
            if loose(&name) == loose(id) {
                similar.push((kind, name));
            }
        }
    }
    let exact = similar.iter().find(|(_, name)| name == id);
    if exact.is_none() && similar.len() > 1 {
        let names: Vec<_> = similar.iter().map(|(_, name)| name.as_str()).collect();
        bail!(
            "`{id}` could mean {}; write the id in full",
            names.join(" or ")
        );
    }
    if let Some((kind, name)) = exact.or(similar.first())
        && let Some(item) = Item::read(files, *kind, name)?
    {
        return Ok(item);
    }
    let nouns: Vec<_> = kinds.iter().map(|kind| kind.noun()).collect();
    bail!(
        "there is no {} `{}`; `yoke state status --all` lists the work",
        nouns.join(" or "),
        clip(id, 80)
    )
}

/// In lower case, and with no zeros before its last number.
fn loose(id: &str) -> String {
    let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
    prefix.to_lowercase() + id[prefix.len()..].trim_start_matches('0')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_after(taken: &[&str], pattern: Option<&str>) -> String {
        let pattern = pattern.map(|pattern| Regex::new(pattern).unwrap());
        let mut ids = Ids {
            project: "A".to_owned(),
            last: 0,
            width: 3,
            pattern,
        };
        for id in taken {
            ids.reserve(id);
        }
        ids.take()
    }

    #[test]
    fn the_next_id_is_padded_like_the_highest_unless_the_project_says_otherwise() {
        assert_eq!(next_after(&["A-0009", "A-2", "AB-50"], None), "A-0010");
        assert_eq!(next_after(&["A-007"], Some("^A-[1-9][0-9]*$")), "A-8");
    }
}
