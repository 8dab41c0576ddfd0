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

    /// Vitest and Jest run each file whose path holds any of their arguments, so `vitest src a.test.ts`
    /// still runs all of `src`. This takes out the arguments from `first` up to the next flag, if they
    /// let in every picked file.
    pub(super) fn drop_wider_filters(&self, call: &mut Call, first: usize) {
        let Some(paths) = self.paths() else { return };
        let after = call.texts().skip(first);
        let is_plain = |word: &&str| regex!(r"^[\w./@][\w./@-]*$").is_match(word);
        let filters = Vec::from_iter(after.take_while(is_plain));
        let is_let_in = |path: &&str| filters.iter().any(|filter| path.contains(filter));
        if !paths.is_empty() && paths.iter().all(is_let_in) {
            call.remove_range(first..first + filters.len());
        }
    }

    /// Picks by the flags that `by_name` makes, by file, or by both. Says whether it could.
    pub(super) fn by_name_and_file(&self, call: &mut Call, by_name: fn(&[&str]) -> String) -> bool {
        let (names, paths) = (self.names(), self.paths());
        if let Some(names) = &names {
            call.push(by_name(names));
        }
        if let Some(paths) = &paths {
            call.push(paths.join(" "));
        }
        names.is_some() || paths.is_some()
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
