//! Which project an item goes in, which id it gets, and which item an id means.

use crate::source::cloverleaf::schema::is_project_key;
use crate::source::cloverleaf::{EVENTS, Item, ItemKind, PROJECTS, id_pattern, stem};
use crate::trail::draft::Draft;
use crate::trail::events::EventName;
use crate::trail::record;
use anyhow::{Result, bail};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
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

impl Ids {
    /// For `wanted`, else the project in `discovery.json`, else the only one. A new project's file
    /// goes into `draft`.
    pub(super) fn open(files: &Snapshot, draft: &mut Draft, wanted: Option<&str>) -> Result<Self> {
        let settings: Settings = files.json(SETTINGS)?.unwrap_or_default();
        let known = names(files, PROJECTS)?;
        let project = match (
            wanted.or(Some(&*settings.project_id).filter(|key| !key.is_empty())),
            &known[..],
        ) {
            (Some(key), _) => key.to_ascii_uppercase(),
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
        if !known.contains(&project) {
            let file = input::json_pretty(&json!({"key": project, "name": project}))?;
            draft.put([(format!("{PROJECTS}/{project}.json"), file.into_bytes())]);
        }
        let declared: Value = files
            .json(&format!("{PROJECTS}/{project}.json"))?
            .unwrap_or_default();
        let pattern = declared["id_pattern"].as_str().and_then(id_pattern);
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
            names(files, kind.folder())?
                .iter()
                .for_each(|id| self.reserve(id));
        }
        for plan in Item::each(files, ItemKind::Plan)? {
            plan?.nodes().for_each(|id| self.reserve(id));
        }
        files
            .list(EVENTS)?
            .iter()
            .filter_map(|name| EventName::parse(name))
            .for_each(|name| self.reserve(name.item));
        record::paths(files)?
            .iter()
            .filter_map(|path| record::named_id(path))
            .for_each(|id| self.reserve(&id));
        Ok(())
    }

    /// New ids are padded like the highest one.
    pub(super) fn reserve(&mut self, id: &str) {
        let digits = id
            .strip_prefix(&self.project)
            .and_then(|rest| rest.strip_prefix('-'))
            .unwrap_or_default();
        if let Ok(number) = digits.parse::<u32>().map(u64::from)
            && number > self.last
        {
            (self.last, self.width) = (number, digits.len());
        }
    }

    /// The next number, unless the project's pattern wants it padded otherwise, or wants a UUID.
    pub(super) fn take(&mut self) -> String {
        self.last += 1;
        let padded = |width: usize| format!("{}-{:0width$}", self.project, self.last);
        let mut forms = [self.width]
            .into_iter()
            .chain(1..=MAX_WIDTH)
            .map(padded)
            .chain([Uuid::new_v4().to_string()]);
        let fitting = self
            .pattern
            .as_ref()
            .and_then(|pattern| forms.find(|id| pattern.is_match(id)));
        fitting.unwrap_or_else(|| padded(self.width))
    }
}

fn names(files: &Snapshot, folder: &str) -> Result<Vec<String>> {
    Ok(files
        .list(folder)?
        .iter()
        .filter_map(|name| stem(name))
        .map(str::to_owned)
        .collect())
}

/// Fails if a new item could not be given a project.
pub fn check_project(files: &Snapshot, wanted: Option<&str>) -> Result<()> {
    Ids::open(
        files,
        &mut Draft::new(files, None, jiff::Timestamp::now()),
        wanted,
    )
    .map(drop)
}

/// Where `discovery.json` says that the project's documents are.
pub fn documents(files: &Snapshot) -> Result<Option<String>> {
    Ok(files
        .json::<Settings>(SETTINGS)?
        .map(|settings| settings.doc_context_uri)
        .filter(|place| !place.is_empty()))
}

/// A key for a repository's first project, from the name of its folder; `None` once it has one.
pub fn suggested_key(files: &Snapshot, root: &Path) -> Result<Option<String>> {
    let configured = files
        .json::<Settings>(SETTINGS)?
        .is_some_and(|settings| !settings.project_id.is_empty());
    let name = root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_uppercase();
    let word = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .find(|word| is_project_key(word))
        .unwrap_or("APP");
    Ok((!configured && names(files, PROJECTS)?.is_empty()).then(|| word.chars().take(8).collect()))
}

/// The item of one of `kinds` that `id` means. Failing an exact match, letter case and zero padding
/// do not matter.
pub fn find(files: &Snapshot, kinds: &[ItemKind], id: &str) -> Result<Item> {
    let loose = |id: &str| {
        let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
        (
            prefix.to_lowercase(),
            id[prefix.len()..].trim_start_matches('0').to_owned(),
        )
    };
    let mut matches = Vec::new();
    for kind in kinds {
        matches.extend(
            names(files, kind.folder())?
                .into_iter()
                .filter(|name| loose(name) == loose(id))
                .map(|name| (*kind, name)),
        );
    }
    let found = match (matches.iter().find(|(_, name)| name == id), &matches[..]) {
        (Some((kind, name)), _) | (None, [(kind, name)]) => Item::read(files, *kind, name)?,
        (None, []) => None,
        (None, _) => {
            let names: Vec<_> = matches.iter().map(|(_, name)| name.as_str()).collect();
            bail!(
                "`{id}` could mean {}; write the id in full",
                names.join(" or ")
            );
        }
    };
    let nouns: Vec<_> = kinds.iter().map(|kind| kind.noun()).collect();
    found.ok_or_else(|| {
        anyhow::anyhow!(
            "there is no {} `{}`; `yoke state status --all` lists the work",
            nouns.join(" or "),
            clip(id, 80)
        )
    })
}
