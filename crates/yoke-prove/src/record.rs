//! The decision record titled `Stack: …`, which says how a project is tested.

use anyhow::Result;
use lazy_regex::regex;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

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
    fields: BTreeMap<&'static str, String>,
}

/// The paths of the records that are in force, whatever their subject.
pub fn decision_records(files: &Snapshot) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for folder in FOLDERS {
        for path in files.walk(folder)? {
            if path.to_lowercase().ends_with(".md")
                && files.text(&path)?.is_some_and(|text| is_in_force(&text))
            {
                paths.push(path);
            }
        }
    }
    Ok(paths)
}

fn is_in_force(text: &str) -> bool {
    !regex!(r"(?im)^\W*status\W*(superseded|deprecated|rejected)").is_match(text)
}

/// The last record that is in force. A folder that comes earlier in [`FOLDERS`] wins.
pub(crate) fn find(files: &Snapshot) -> Result<Option<Record>> {
    let mut found = None;
    for folder in FOLDERS.iter().rev() {
        for path in files.walk(folder)? {
            if path.to_lowercase().ends_with(".md")
                && let Some(text) = files.text(&path)?
                && let Some(record) = Record::read(path, &text)
            {
                found = Some(record);
            }
        }
    }
    Ok(found)
}

/// The value of `key` in a list, a table, front matter or JSON.
fn field(text: &str, key: &str) -> Option<String> {
    let pair = regex!(r#"(?m)^[\s|*`"{-]*(\w+(?:[ -]\w+)*)[*`" \t]*[:|=](?:\*\*)?[ \t]*(.*)$"#);
    let found = pair
        .captures_iter(text)
        .find(|found| found[1].replace([' ', '-'], "_").eq_ignore_ascii_case(key))?;
    let value = found[2].trim_end_matches([' ', '\t', '|', ',']);
    Some(unquoted(value).replace("\\|", "|"))
}

fn unquoted(value: &str) -> String {
    match value.chars().next() {
        Some('"') => match serde_json::from_str(value) {
            Ok(text) => text,
            Err(_) => value.trim_matches('"').to_owned(),
        },
        Some(quote @ ('`' | '\'')) => {
            let rest = &value[1..];
            rest.split_once(quote)
                .map_or(rest, |(inside, _)| inside)
                .to_owned()
        }
        _ => value.to_owned(),
    }
}

/// The known language that one of the words of `text` names.
fn language_in(text: &str) -> Option<&'static str> {
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        for language in yoke_lang::LANGUAGES {
            if let Some(preset) = &language.preset
                && (language.name == word || preset.other_names.contains(&word))
            {
                return Some(language.name);
            }
        }
    }
    None
}

impl Record {
    /// `None` for a record of another subject, or one that is no longer in force.
    fn read(path: String, text: &str) -> Option<Self> {
        let title = regex!(
            r#"(?im)^(?:title:\s*["']?|#\s+)(?:(?:ADR[- ]?)?\d+\W+)?Stack:\s*(.*?)["']?\s*$"#
        );
        let title = title.captures(text)?[1].to_lowercase();
        if !is_in_force(text) {
            return None;
        }
        let mut fields = BTreeMap::new();
        for (key, _) in Binding::default().fields() {
            if let Some(value) = field(text, key) {
                fields.insert(key, value);
            }
        }
        Some(Self {
            path,
            title,
            fields,
        })
    }

    /// The language that it names, if that is a known one.
    pub(crate) fn language(&self) -> Option<&'static str> {
        if let Some(value) = self.fields.get("language")
            && let Some(language) = language_in(&value.to_lowercase())
        {
            return Some(language);
        }
        language_in(&self.title)
    }

    /// Sets what the record decides: the runner that its title names, then each field it spells out.
    pub(crate) fn apply(&self, binding: &mut Binding) {
        for runner in yoke_lang::runner::runners() {
            let name = runner.name.to_lowercase();
            if let Some(command) = runner.usual_command
                && self.title.contains(&name)
            {
                if !binding.test_command.contains(&name) {
                    binding.test_command = command.into();
                }
                break;
            }
        }
        for (key, field) in binding.fields() {
            if let Some(value) = self.fields.get(key) {
                field.clone_from(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_from_a_list_a_table_or_json() {
        for text in [
            "- **Test command:** `make check`, as before",
            "| test-command | make check |",
            "{\"test_command\": \"make check\",",
        ] {
            assert_eq!(
                field(text, "test_command").as_deref(),
                Some("make check"),
                "{text}"
            );
        }
    }

    #[test]
    fn a_superseded_record_decides_nothing() {
        let text = "# 3. Stack: Golang\n";
        let record = Record::read(String::new(), text).unwrap();
        assert_eq!(record.language(), Some("go"));
        assert!(Record::read(String::new(), &format!("{text}Status: superseded")).is_none());
    }
}
