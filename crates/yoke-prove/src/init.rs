//! Works out the `stack.json` that a project should have, and writes it.

use super::detect::{Detected, detect};
use super::record;
use anyhow::Result;
use serde_json::{Map, Value};
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, MAX_FILE};
use yoke_core::policy::tests::{Binding, Stack, binding_path};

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
    let record = if language.is_some() {
        None
    } else {
        record::find(files)?
    };
    let wanted = language
        .map(str::to_lowercase)
        .or_else(|| Some(record.as_ref()?.language()?.to_owned()));
    let found = detect(files)?;
    let family = |language: &str| language.replace("typescript", "javascript");
    let fits = |found: &&Detected| {
        wanted
            .as_ref()
            .is_none_or(|wanted| family(wanted) == family(&found.binding.language))
    };
    let chosen = found.iter().find(fits);
    let mut remarks = Vec::new();
    let mut binding = match (chosen, &wanted) {
        (Some(found), _) => {
            remarks.push(format!(
                "Found {}: {}, with {}.",
                found.marker, found.binding.language, found.package_manager
            ));
            found.binding.clone()
        }
        (None, Some(language)) => yoke_lang::preset(language).unwrap_or_default(),
        (None, None) => existing.clone().unwrap_or_default(),
    };
    for other in found
        .iter()
        .filter(|other| chosen.is_none_or(|chosen| chosen.marker != other.marker))
    {
        let language = &other.binding.language;
        remarks.push(format!(
            "Also found {}; `--language {language}` chooses that instead.",
            other.marker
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
        let pairs = old.fields().into_iter().zip(new.fields());
        pairs
            .filter(|(old, new)| old != new)
            .map(|((key, old), _)| (key, old.clone()))
            .collect()
    }

    /// Writes the binding under `root`, keeping any other keys of the file.
    pub fn write(&self, root: &Path) -> Result<()> {
        let name = binding_path();
        Stack::new(&name, "", self.binding.clone(), &yoke_lang::KnownLanguages)?;
        let original = input::read_file(&name, &root.join(&name), MAX_FILE)?;
        let mut document: Map<String, Value> =
            Snapshot::of_folder(root).json(&name)?.unwrap_or_default();
        document.extend(
            self.binding
                .clone()
                .fields()
                .map(|(key, value)| (key.to_owned(), value.clone().into())),
        );
        let text = input::json_pretty(&document)?;
        input::write_atomic(
            &root.join(&name),
            input::encode_like(&original.unwrap_or_default(), &text),
        )
    }
}
