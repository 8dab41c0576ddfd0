//! Works out the `stack.json` that a project should have, and writes it.

use super::record::{self, Record};
use anyhow::Result;
use serde_json::{Map, Value};
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, MAX_FILE};
use yoke_core::policy::stacks::{Binding, Stack, binding_path};
use yoke_lang::toolchain::detect;

pub struct Proposal {
    /// A field that nothing decides is empty.
    pub binding: Binding,
    /// Where the binding comes from, and what else is worth knowing. One sentence each.
    pub remarks: Vec<String>,
    /// What `stack.json` holds now.
    pub existing: Option<Binding>,
    /// The decision record that it follows.
    pub record: Option<String>,
}

/// `language` is the user's own word, and wins over a decision record, which wins over detection.
pub fn propose(files: &Snapshot, language: Option<&str>) -> Result<Proposal> {
    let existing: Option<Binding> = files.json(&binding_path())?;
    let mut wanted = language.map(str::to_lowercase);
    let mut record = None;
    if wanted.is_none() {
        record = record::find(files)?;
        wanted = record
            .as_ref()
            .and_then(Record::language)
            .map(str::to_owned);
    }
    let mut others = detect(files)?;
    let chosen = match &wanted {
        Some(language) => others.iter().position(|found| found.serves(language)),
        None if others.is_empty() => None,
        None => Some(0),
    };

    let mut remarks = Vec::new();
    let mut binding = match (chosen, &wanted) {
        (Some(index), _) => {
            let found = others.remove(index);
            remarks.push(format!(
                "Found {}: {}, with {}.",
                found.marker, found.binding.language, found.toolchain.package_manager
            ));
            found.binding
        }
        (None, Some(language)) => yoke_lang::preset(language).unwrap_or_default(),
        (None, None) => existing.clone().unwrap_or_default(),
    };
    for other in &others {
        remarks.push(format!(
            "Also found {}; `--language {}` chooses that instead.",
            other.marker, other.binding.language
        ));
    }
    binding.language = wanted.unwrap_or(binding.language);
    if let Some(record) = &record {
        record.apply(&mut binding);
        remarks.push(format!(
            "The decision record {} wins over detection.",
            record.path
        ));
    }
    Ok(Proposal {
        binding,
        remarks,
        existing,
        record: record.map(|record| record.path),
    })
}

impl Proposal {
    /// Each key whose value would change, with the value that it has now.
    pub fn changes(&self) -> Vec<(&'static str, String)> {
        let (Some(mut old), mut new) = (self.existing.clone(), self.binding.clone()) else {
            return Vec::new();
        };
        let mut changes = Vec::new();
        for ((key, old), (_, new)) in old.fields().into_iter().zip(new.fields()) {
            if old != new {
                changes.push((key, old.clone()));
            }
        }
        changes
    }

    /// Writes the binding under `root`, keeping any other keys of the file.
    pub fn write(&self, root: &Path) -> Result<()> {
        let name = binding_path();
        Stack::new(&name, "", self.binding.clone(), &yoke_lang::KnownLanguages)?;
        let original = input::read_file(&name, &root.join(&name), MAX_FILE)?;
        let mut document: Map<String, Value> =
            Snapshot::of_folder(root).json(&name)?.unwrap_or_default();
        for (key, value) in self.binding.clone().fields() {
            document.insert(key.to_owned(), value.as_str().into());
        }
        let text = input::json_pretty(&document)?;
        input::write_atomic(
            &root.join(&name),
            input::encode_like(&original.unwrap_or_default(), &text),
        )
    }
}
