//! One RFC, spike, plan or task, with the text that it was read from.

use super::json_pointer::{self, Lines};
use super::{Fields, ItemKind, ItemStatus, Reference, file_error, stems};
use anyhow::Result;
use serde_json::Value;
use std::collections::BTreeSet;
use std::ops::Deref;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input::{self, InputError};

/// Marks a task that passed and was merged with no person involved. Only a person may take the edge
/// to `merged`, so its status cannot say so.
pub const MERGED_MARK: &str = "/extensions/yoke.merged";
pub const SECURITY_VERDICT: &str = "/security_review_verdict";

/// Any JSON object in an item's place, however wrong its fields are. The lint reads these.
#[derive(Clone, Debug)]
pub struct ItemFile {
    pub kind: ItemKind,
    /// The name of its file.
    pub id: String,
    pub value: Value,
    text: String,
}

/// An item whose identity and status are beyond doubt. Only such a one can be worked on or moved.
#[derive(Clone, Debug)]
pub struct Item {
    file: ItemFile,
    status: ItemStatus,
}

impl ItemFile {
    pub fn new(kind: ItemKind, id: &str, value: Value) -> Self {
        Self {
            kind,
            id: id.to_owned(),
            text: format!("{value:#}\n"),
            value,
        }
    }

    pub(crate) fn parse(kind: ItemKind, id: &str, text: String) -> Result<Self, InputError> {
        let value = Value::Object(input::json(&kind.path(id), &text)?);
        Ok(Self {
            kind,
            id: id.to_owned(),
            value,
            text,
        })
    }

    /// `None` if there is no such file.
    pub fn read(files: &Snapshot, kind: ItemKind, id: &str) -> Result<Option<Self>, InputError> {
        // Ids come from events and from people too, and must not lead out of the folder.
        if id.contains(['/', '\0']) || (cfg!(windows) && id.contains('\\')) {
            return Ok(None);
        }
        let path = kind.path(id);
        match files.text(&path) {
            Ok(Some(text)) => Self::parse(kind, id, text).map(Some),
            Ok(None) => Ok(None),
            Err(error) => Err(file_error(&path, error)),
        }
    }

    /// Refuses a file whose identity or status is in doubt.
    pub(crate) fn into_item(self) -> Result<Item, InputError> {
        let status = self.checked_status()?;
        Ok(Item { file: self, status })
    }

    pub(super) fn checked_status(&self) -> Result<ItemStatus, InputError> {
        if self.fields().id() != Some(&self.id) {
            let problem = format!(
                "`id` must be `{}`, as the file is named; change one of them",
                self.id
            );
            return Err(self.error_at("/id", problem));
        }
        if !is_safe_id(&self.id) {
            return Err(self.error_at(
                "/id",
                "this id cannot name a file on every system; rename it",
            ));
        }
        self.known_status().ok_or_else(|| {
            let written = clip(self.fields().status().unwrap_or_default(), 40);
            let known = self.kind.status_names().join(", ");
            self.error_at(
                "/status",
                format!("the status `{written}` is unknown; use one of: {known}"),
            )
        })
    }

    pub(super) fn error_at(&self, pointer: &str, problem: impl Into<String>) -> InputError {
        InputError::new(self.path(), Some(self.line(pointer)), problem)
    }

    pub fn path(&self) -> String {
        self.kind.path(&self.id)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&self, pointer: &str) -> u32 {
        Lines::new(&self.text).of(pointer)
    }

    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.value)
    }

    /// By its 0.8 name. `None` if it is missing, or is none of this kind's.
    pub fn known_status(&self) -> Option<ItemStatus> {
        self.kind.read_status(self.fields().status()?)
    }

    /// Documents of the first Standards named no project, so there it is the id's first part.
    pub(crate) fn project(&self) -> &str {
        let from_id = self
            .id
            .split_once('-')
            .map_or(self.id.as_str(), |(key, _)| key);
        self.fields().project().unwrap_or(from_id)
    }

    pub(crate) fn reference(&self) -> Reference<'_> {
        Reference {
            project: self.project(),
            id: &self.id,
        }
    }

    /// The id of the RFC that it belongs to.
    pub fn rfc(&self) -> Option<&str> {
        match self.kind {
            ItemKind::Task => self.fields().text("/context/rfc/id"),
            _ => self.fields().text("/parent_rfc/id"),
        }
    }

    /// The ids of a plan's tasks.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.fields().nodes()
    }

    /// Changes one value, and no other byte of the text.
    pub fn set(&mut self, pointer: &str, value: impl Into<Value>) -> Result<(), InputError> {
        let value = value.into();
        if self.value.pointer(pointer) == Some(&value) {
            return Ok(());
        }
        let Some(text) = json_pointer::set(&self.text, pointer, &value) else {
            return Err(InputError::new(
                self.path(),
                None,
                "this cannot be edited; save it as plain JSON",
            ));
        };
        *self = Self::parse(self.kind, &self.id, text)?;
        Ok(())
    }
}

impl Deref for Item {
    type Target = ItemFile;

    fn deref(&self) -> &ItemFile {
        &self.file
    }
}

impl Item {
    pub(crate) fn new(kind: ItemKind, id: &str, value: Value) -> Result<Self, InputError> {
        ItemFile::new(kind, id, value).into_item()
    }

    /// `None` if there is no such file.
    pub fn read(files: &Snapshot, kind: ItemKind, id: &str) -> Result<Option<Self>, InputError> {
        if !is_safe_id(id) {
            return Ok(None);
        }
        ItemFile::read(files, kind, id)?
            .map(ItemFile::into_item)
            .transpose()
    }

    /// Every item of one kind, by id.
    pub fn each(
        files: &Snapshot,
        kind: ItemKind,
    ) -> Result<impl Iterator<Item = Result<Self, InputError>>> {
        files.prefetch_folders(&[kind.folder()])?;
        let ids = stems(files, kind.folder())?;
        let read = ids
            .into_iter()
            .filter_map(move |id| ItemFile::read(files, kind, &id).transpose());
        Ok(read.map(|file| file?.into_item()))
    }

    pub(crate) fn into_file(self) -> ItemFile {
        self.file
    }

    /// By its 0.8 name.
    pub fn status(&self) -> ItemStatus {
        self.status
    }

    pub(crate) fn is_merged(&self) -> bool {
        self.status == ItemStatus::Merged || self.value.pointer(MERGED_MARK).is_some()
    }

    /// The RFC that it belongs to, if that has a file.
    pub(crate) fn read_rfc(&self, files: &Snapshot) -> Result<Option<Self>, InputError> {
        match self.rfc() {
            Some(id) => Self::read(files, ItemKind::Rfc, id),
            None => Ok(None),
        }
    }

    /// Changes one value, and no other byte of the text.
    pub(crate) fn set(&mut self, pointer: &str, value: impl Into<Value>) -> Result<(), InputError> {
        self.file.set(pointer, value)?;
        self.status = self.file.checked_status()?;
        Ok(())
    }

    pub(crate) fn set_status(&mut self, status: ItemStatus) -> Result<(), InputError> {
        self.set("/status", status.name())
    }

    /// Adds `files` to a task's scope, and gives those that were new.
    pub(crate) fn extend_scope(&mut self, files: &[String]) -> Result<Vec<String>, InputError> {
        let mut scope: BTreeSet<_> = self.fields().files_touched().map(str::to_owned).collect();
        let mut added = Vec::new();
        for file in files {
            if !file.is_empty() && scope.insert(file.clone()) {
                added.push(file.clone());
            }
        }
        if !added.is_empty() {
            self.set("/scope/files_touched", Vec::from_iter(scope))?;
        }
        Ok(added)
    }
}

/// Whether `id` can name a file inside its folder.
pub(crate) fn is_safe_id(id: &str) -> bool {
    (1..=200).contains(&id.len())
        && !id.starts_with('.')
        && !id.contains(|c: char| c.is_control() || "/\\".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_item_needs_its_own_id_and_a_known_status() {
        for broken in [
            json!({"status": "pending"}),
            json!({"id": "A-1"}),
            json!({"id": "A-1", "status": "drafting"}),
        ] {
            assert!(
                Item::new(ItemKind::Task, "A-1", broken.clone()).is_err(),
                "{broken}"
            );
        }
        let task = Item::new(ItemKind::Task, "A-1", json!({"id": "A-1", "status": "qa"})).unwrap();
        assert_eq!(
            (task.status(), task.project(), task.rfc()),
            (ItemStatus::Council, "A", None)
        );
    }
}
