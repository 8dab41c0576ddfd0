//! Reads settings as keys and values, whatever their format. Many are programs, such as
//! `eslint.config.js` and `build.gradle`, so this goes by what the formats share: a key stands before
//! `:` or `=`, and belongs to the section, the less indented keys and the open brackets before it.

use lazy_regex::{regex, regex_captures};

/// Keys that are nested deeper are read as if they were at this depth.
const MAX_DEPTH: usize = 32;
/// A longer key is cut, since each value below it holds a copy.
const MAX_KEY: usize = 200;

/// One value. A list gives one for each item, all with the same key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// As the languages' patterns see it.
    pub key: String,
    /// The last key, as it is written.
    pub name: String,
    pub value: String,
    /// From 1.
    pub line: u32,
}

struct OpenKey<'a> {
    name: &'a str,
    line: u32,
    indent: usize,
    /// How many brackets its line had opened before it.
    brackets: usize,
}

struct Reader<'a> {
    file: &'a str,
    section: &'a str,
    open: Vec<OpenKey<'a>>,
    settings: Vec<Setting>,
}

pub fn read(path: &str, text: &str) -> Vec<Setting> {
    let mut reader = Reader {
        file: path.rsplit('/').next().unwrap_or(path),
        section: "",
        open: Vec::new(),
        settings: Vec::new(),
    };
    for (number, line) in (1..).zip(text.lines()) {
        let content = line.trim();
        if content.is_empty() || regex!(r"^(#|//|;|/\*|\* |<!--)").is_match(content) {
            continue;
        }
        if let Some((_, section)) = regex_captures!(r"^\[+([^\[\]]+)\]+[ \t]*(?:#.*)?$", line) {
            reader.section = section;
            reader.open.clear();
            continue;
        }
        // In YAML, the items of a list may be as little indented as its key.
        let indent = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        reader.open.retain(|key| key.indent < indent);
        reader.read_line(content, number, indent);
        reader.read_flags(content, number);
    }
    reader.settings
}

impl<'a> Reader<'a> {
    fn read_line(&mut self, content: &'a str, line: u32, indent: usize) {
        let tokens = regex!(
            r#"(?x) (?<comment> [\ \t] (?:\#|//) .* )
            | (?<open> [\[{(] ) | (?<close> [\]})] ) | </[^>]*>
            | < (?<tag> [A-Za-z][A-Za-z0-9_.-]* ) >
            | (?<word> "(?:[^"\\]|\\.)*" | '[^']*' | [^\ \t"'\[\]{}(),:=<>;]+ )
              (?<assigns> [\ \t]* (?: [:?+]?= | : | << ) )?"#
        );
        let mut brackets = 0;
        // Ruby sets `minimum_coverage 90` by a call.
        if let Some((_, name)) = regex_captures!(r"^([A-Za-z_.]+)[ (][0-9.]+\)?$", content) {
            self.open_key(OpenKey {
                name,
                line,
                indent,
                brackets,
            });
        }
        for token in tokens.captures_iter(content) {
            if token.name("open").is_some() {
                brackets += 1;
            } else if token.name("close").is_some() {
                brackets = brackets.saturating_sub(1);
                self.open
                    .retain(|key| key.line != line || key.brackets <= brackets);
            } else if let Some(word) = token.name("word").or(token.name("tag")) {
                let name = word.as_str().trim_matches(['"', '\'']);
                if token.name("assigns").is_some() || token.name("tag").is_some() {
                    self.open_key(OpenKey {
                        name,
                        line,
                        indent,
                        brackets,
                    });
                } else if !matches!(name, "-" | "|" | "\\") {
                    self.add_value(name, line);
                }
            }
        }
    }

    fn open_key(&mut self, new: OpenKey<'a>) {
        self.open
            .retain(|key| key.line != new.line || key.brackets < new.brackets);
        self.open.truncate(MAX_DEPTH);
        self.open.push(new);
    }

    fn add_value(&mut self, value: &str, line: u32) {
        let mut keys = Vec::new();
        for key in [self.section]
            .into_iter()
            .chain(self.open.iter().map(|key| key.name))
        {
            if !key.is_empty() {
                keys.push(&key[..key.floor_char_boundary(MAX_KEY)]);
            }
        }
        let name = keys.last().copied().unwrap_or(self.file);
        self.add(&keys.join("."), name, value, line);
    }

    /// The flags of commands, wherever those are written.
    fn read_flags(&mut self, content: &str, line: u32) {
        let flags = regex!(
            r#"(?:^|[ "'=])(--[A-Za-z0-9-]+|-D ?warnings|-Werror|-race)(?:[= ]([0-9.]+)|=([A-Za-z][A-Za-z0-9,_-]*))?"#
        );
        for found in flags.captures_iter(content) {
            let value = found
                .get(2)
                .or(found.get(3))
                .map_or("true", |value| value.as_str());
            self.add(&found[1].replace(' ', ""), &found[1], value, line);
        }
    }

    fn add(&mut self, keys: &str, name: &str, value: &str, line: u32) {
        self.settings.push(Setting {
            key: format!("{} {keys}", self.file)
                .to_lowercase()
                .replace('_', "-"),
            name: name.to_owned(),
            value: value.to_owned(),
            line,
        });
    }
}
