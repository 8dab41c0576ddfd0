//! One RFC, spike, plan or task, with the text that it was read from.

use super::json_text::{self, Lines};
use super::{ItemKind, file_error};
use anyhow::Result;
use serde_json::{Value, json};
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input::{self, InputError};

/// Marks a task that passed and was merged with no person involved. Only a person may take the edge
/// to `merged`, so its status cannot say so.
pub const MERGED_MARK: &str = "/extensions/yoke.merged";

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// The name of its file.
    pub id: String,
    pub value: Value,
    text: String,
}

impl Item {
    /// Asks only for a JSON object; [`Self::usable`] asks for more.
    pub fn parse(kind: ItemKind, id: &str, text: String) -> Result<Self, InputError> {
        let value = Value::Object(input::json(&kind.path(id), &text)?);
        Ok(Self {
            kind,
            id: id.to_owned(),
            value,
            text,
        })
    }

    pub fn new(kind: ItemKind, id: &str, value: Value) -> Self {
        Self {
            kind,
            id: id.to_owned(),
            text: format!("{value:#}\n"),
            value,
        }
    }

    /// The item, if it exists; an error unless it is [`Self::usable`].
    pub fn read(files: &Snapshot, kind: ItemKind, id: &str) -> Result<Option<Self>, InputError> {
        if !is_safe_id(id) {
            return Ok(None);
        }
        let path = kind.path(id);
        let text = files
            .text(&path)
            .map_err(|error| file_error(&path, error))?;
        text.map(|text| Self::parse(kind, id, text)?.usable())
            .transpose()
    }

    /// Every item of one kind, by id.
    pub fn each(
        files: &Snapshot,
        kind: ItemKind,
    ) -> Result<impl Iterator<Item = Result<Self, InputError>>> {
        let names = files.list(kind.folder())?;
        Ok(names
            .into_iter()
            .filter_map(move |name| Self::read(files, kind, super::stem(&name)?).transpose()))
    }

    /// Refuses an item whose identity or status is in doubt.
    pub fn usable(self) -> Result<Self, InputError> {
        let refuse = |pointer, problem| {
            Err(InputError::new(
                self.path(),
                Some(self.line(pointer)),
                problem,
            ))
        };
        if self.string("/id") != self.id {
            return refuse(
                "/id",
                format!(
                    "`id` must be `{}`, as the file is named; change one of them",
                    self.id
                ),
            );
        }
        if !self.kind.statuses().contains(&self.status()) {
            let (status, known) = (clip(self.status(), 40), self.kind.statuses().join(", "));
            return refuse(
                "/status",
                format!("the status `{status}` is unknown; use one of: {known}"),
            );
        }
        Ok(self)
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

    /// The string at `pointer`; empty if there is none.
    pub fn string(&self, pointer: &str) -> &str {
        self.value
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    /// The array at `pointer`; empty if there is none.
    pub fn list(&self, pointer: &str) -> &[Value] {
        self.value
            .pointer(pointer)
            .and_then(Value::as_array)
            .map_or(&[], Vec::as_slice)
    }

    /// By its 0.8 name.
    pub fn status(&self) -> &str {
        self.kind
            .modern(self.value["status"].as_str().unwrap_or_default())
    }

    pub fn is_merged(&self) -> bool {
        self.status() == "merged" || self.value.pointer(MERGED_MARK).is_some()
    }

    /// Documents of the first Standards named no project.
    pub fn project(&self) -> &str {
        self.value["project"]
            .as_str()
            .unwrap_or_else(|| self.id.split('-').next().unwrap_or_default())
    }

    /// The id of the RFC that it belongs to.
    pub fn rfc(&self) -> &str {
        self.string(if self.kind == ItemKind::Task {
            "/context/rfc/id"
        } else {
            "/parent_rfc/id"
        })
    }

    /// The ids of a plan's tasks.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.list("/task_dag/nodes")
            .iter()
            .filter_map(|node| node["id"].as_str())
    }

    /// A plan's edges: the first task must merge before the second starts.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.list("/task_dag/edges")
            .iter()
            .filter_map(|edge| edge["from"]["id"].as_str().zip(edge["to"]["id"].as_str()))
    }

    /// Changes one value, and no other byte of the text.
    pub fn set(&mut self, pointer: &str, value: impl Into<Value>) -> Result<(), InputError> {
        let value = value.into();
        if self.value.pointer(pointer) != Some(&value) {
            *self = Self::parse(
                self.kind,
                &self.id,
                json_text::set(&self.text, pointer, &value),
            )?;
        }
        Ok(())
    }

    /// Adds `files` to a task's scope, and gives those that were new.
    pub fn extend_scope(&mut self, files: &[String]) -> Result<Vec<String>, InputError> {
        let mut scope: std::collections::BTreeSet<_> =
            strings(&self.value["scope"]["files_touched"])
                .map(str::to_owned)
                .collect();
        let added: Vec<_> = files
            .iter()
            .filter(|file| !file.is_empty() && scope.insert((*file).clone()))
            .cloned()
            .collect();
        if !added.is_empty() {
            self.set("/scope/files_touched", Vec::from_iter(scope))?;
        }
        Ok(added)
    }
}

/// Whether `id` can name a file inside its folder.
pub fn is_safe_id(id: &str) -> bool {
    (1..=200).contains(&id.len())
        && !id.starts_with('.')
        && !id.contains(|c: char| c.is_control() || "/\\".contains(c))
}

pub fn reference(project: &str, id: &str) -> Value {
    json!({"project": project, "id": id})
}

/// The strings of an array.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}
