//! The decision record titled `Stack: …`, which says how a project is tested.

use anyhow::Result;
use lazy_regex::regex;
use yoke_core::change::Snapshot;
use yoke_core::policy::tests::{Binding, LANGUAGES};

const FOLDERS: [&str; 9] = [
    ".forgeplan/adrs",
    ".forgeplan/adr",
    "docs/adr",
    "docs/adrs",
    "docs/decisions",
    "docs/architecture/decisions",
    "doc/adr",
    "adr",
    "decisions",
];

pub(crate) struct Record {
    pub path: String,
    /// What follows `Stack:`, in lower case.
    title: String,
    /// The fields that it spells out.
    fields: Vec<(&'static str, String)>,
}

/// The last record that is in force.
pub(crate) fn find(files: &Snapshot) -> Result<Option<Record>> {
    let title =
        regex!(r#"(?im)^(?:title:\s*["']?|#\s+)(?:(?:ADR[- ]?)?\d+\W+)?Stack:\s*(.*?)["']?\s*$"#);
    let retired = regex!(r"(?im)^\W*status\W*(superseded|deprecated|rejected)");
    let mut found = None;
    for folder in FOLDERS.iter().rev() {
        for path in files
            .walk(folder)?
            .into_iter()
            .filter(|path| path.to_lowercase().ends_with(".md"))
        {
            let text = files.text(&path)?.unwrap_or_default();
            if let Some(title) = title.captures(&text).filter(|_| !retired.is_match(&text)) {
                let keys = Binding::default().fields().map(|(key, _)| key);
                let fields = keys
                    .into_iter()
                    .filter_map(|key| Some((key, field(&text, key)?)))
                    .collect();
                found = Some(Record {
                    path,
                    title: title[1].to_lowercase(),
                    fields,
                });
            }
        }
    }
    Ok(found)
}

/// The value of `key` in a list, a table, front matter or JSON.
fn field(text: &str, key: &str) -> Option<String> {
    let key = key.replace('_', "[_ -]");
    let line = regex::Regex::new(&format!(
        r#"(?im)^[\s|*`"{{-]*{key}[*`" \t]*[:|=](?:\*\*)?[ \t]*(.*)$"#
    ))
    .ok()?;
    let value = line
        .captures(text)?
        .get(1)?
        .as_str()
        .trim_end_matches([' ', '\t', '|', ',']);
    let value = match value.chars().next() {
        Some('"') => {
            serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches('"').to_owned())
        }
        Some(quote @ ('`' | '\'')) => value[1..].split(quote).next().unwrap_or("").to_owned(),
        _ => value.to_owned(),
    };
    Some(value.replace("\\|", "|"))
}

impl Record {
    /// The language that it names, if that is a known one.
    pub(crate) fn language(&self) -> Option<&'static str> {
        let said = self
            .fields
            .iter()
            .find(|(key, _)| *key == "language")
            .map(|(_, value)| value.to_lowercase());
        let words = said
            .iter()
            .chain([&self.title])
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        words.into_iter().find_map(|word| match word {
            "node" | "js" => Some("javascript"),
            "ts" => Some("typescript"),
            "golang" => Some("go"),
            word => LANGUAGES.into_iter().find(|language| *language == word),
        })
    }

    /// Sets what the record decides: the runner that its title names, then each field it spells out.
    pub(crate) fn apply(&self, binding: &mut Binding) {
        let runners = [
            ("unittest", "python -m unittest"),
            ("pytest", "pytest -q"),
            ("vitest", "npx vitest run"),
            ("jest", "npx jest --ci"),
            ("node:test", "node --test"),
            ("rspec", "bundle exec rspec"),
            ("gradle", "gradle test"),
        ];
        let named = runners
            .into_iter()
            .find(|(name, _)| self.title.contains(name));
        if let Some((_, command)) = named.filter(|(name, _)| !binding.test_command.contains(name)) {
            binding.test_command = command.into();
        }
        for (key, field) in binding.fields() {
            if let Some((_, value)) = self.fields.iter().find(|(own, _)| *own == key) {
                field.clone_from(value);
            }
        }
    }
}
