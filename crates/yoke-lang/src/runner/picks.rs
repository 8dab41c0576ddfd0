//! The tests that a narrowed run is asked for.

use super::Call;
use crate::shell::quoted;
use lazy_regex::regex;

pub struct Picks {
    pub files: Vec<PickedFile>,
    /// Whether the other test files need not even be loaded.
    pub spares_other_files: bool,
}

pub struct PickedFile {
    /// As `./path` from the runner's folder. `None` if the file is not known, or is not there.
    pub path: Option<String>,
    pub names: Vec<String>,
    /// The file may have tests that `names` does not list.
    pub whole: bool,
}

impl Picks {
    /// `None` if some tests can only be picked by their file.
    pub(super) fn names(&self) -> Option<Vec<&str>> {
        let mut names = Vec::new();
        for file in &self.files {
            if file.whole {
                return None;
            }
            names.extend(file.names.iter().map(String::as_str));
        }
        Some(names)
    }

    /// The names, if none holds a character that a runner's filter gives a meaning.
    pub(super) fn identifiers(&self) -> Option<Vec<&str>> {
        let mut names = self.names()?;
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(*name));
        let is_identifier = regex!(r"^\w[\w:]*$");
        if names.iter().all(|name| is_identifier.is_match(name)) {
            Some(names)
        } else {
            None
        }
    }

    /// The paths, if all are known and none needs quoting.
    pub(super) fn paths(&self) -> Option<Vec<&str>> {
        let mut paths = Vec::new();
        for file in &self.files {
            let path = file.path.as_deref()?;
            if !regex!(r"^[\w./@-]+$").is_match(path) {
                return None;
            }
            paths.push(path);
        }
        Some(paths)
    }

    /// Picks by the flags that `by_name` makes, by file, or by both. Says whether it could.
    pub(super) fn by_name_and_file(
        &self,
        call: &mut Call,
        form: &CallForm,
        by_name: fn(&[&str]) -> String,
    ) -> bool {
        let names = self.names();
        let paths = self.paths().filter(|paths| form.make_room(call, paths));
        if let Some(names) = &names {
            call.push(by_name(names));
        }
        if let Some(paths) = &paths {
            call.push(paths.join(" "));
        }
        names.is_some() || paths.is_some()
    }
}

/// How to find the arguments by which a call chooses its test files.
pub(super) struct CallForm {
    pub programs: &'static [&'static str],
    pub subcommands: &'static [&'static str],
    /// The word after any other flag may choose files.
    pub flags_with_value: &'static [&'static str],
}

impl CallForm {
    /// A runner takes each file that any argument lets in. So `paths` may be added only if the call
    /// lets them in already, and they narrow it only once its own arguments are gone.
    fn make_room(&self, call: &mut Call, paths: &[&str]) -> bool {
        let Some(program) = call.position_of_program(self.programs) else {
            return false;
        };
        let words = Vec::from_iter(call.texts().map(str::to_owned));
        let mut first = program + 1;
        if matches!(words.get(first), Some(word) if self.subcommands.contains(&word.as_str())) {
            first += 1;
        }
        let mut filters = Vec::new();
        for index in first..words.len() {
            let is_value = self.flags_with_value.contains(&words[index - 1].as_str());
            if !is_value && !words[index].starts_with('-') {
                filters.push(words[index].as_str());
            }
        }
        let are_let_in = |filters: &[&str]| {
            let is_let_in = |path: &&str| filters.iter().any(|filter| path.contains(filter));
            paths.iter().all(is_let_in)
        };
        // After a flag, a word may be that flag's value, and must stay.
        let is_plain = |word: &&String| regex!(r"^[\w./@][\w./@-]*$").is_match(word);
        let leading = words[first..].iter().take_while(is_plain).count();
        if !paths.is_empty() && are_let_in(&filters[..leading]) {
            call.remove_range(first..first + leading);
        }
        filters.is_empty() || are_let_in(&filters)
    }
}

/// A regular expression, in any dialect, for one of `names`.
pub(super) fn any_of(names: &[&str]) -> String {
    let special = regex!(r"[\\^$.*+?()\[\]{}|/]");
    let mut escaped = Vec::new();
    for name in names {
        escaped.push(special.replace_all(name, r"\$0"));
    }
    escaped.join("|")
}

/// `flag` before each of `names`.
pub(super) fn each_after(flag: &str, names: &[&str]) -> String {
    let mut words = Vec::new();
    for name in names {
        words.push(format!("{flag}{}", quoted(name)));
    }
    words.join(" ")
}
