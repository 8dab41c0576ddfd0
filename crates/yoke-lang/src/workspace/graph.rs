//! Which of a repository's packages depend on which, as their manifests say.

use super::{Ecosystem, ecosystems};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::change::Snapshot;

/// Folders whose manifests are other people's, or samples that a test may have broken on purpose.
const NOT_THE_PROJECTS_OWN: [&str; 6] = [
    "node_modules",
    "vendor",
    "fixtures",
    "__fixtures__",
    "testdata",
    "test-data",
];

/// What a change reaches through the packages' dependencies.
#[derive(Debug, Default)]
pub struct Reach {
    /// The folder of every package.
    pub packages: BTreeSet<String>,
    /// The packages that depend on something changed, however indirectly.
    pub dependents: BTreeSet<String>,
    /// The manifests that cannot be read, for which every package of their kind is a dependent.
    pub unreadable: BTreeSet<String>,
}

impl Reach {
    /// Both sides count: a package that is renamed or removed is still named by its dependents.
    pub fn of(base: &Snapshot, head: &Snapshot, changed: &[&str]) -> Result<Self> {
        let mut reach = Self::default();
        let sides = [Files::of(base)?, Files::of(head)?];
        for ecosystem in ecosystems() {
            let mut graph = Graph::default();
            for files in &sides {
                graph.read(ecosystem, files);
            }
            let dependents = graph.dependents(ecosystem, changed);
            if !dependents.is_empty() {
                reach.unreadable.append(&mut graph.unreadable);
            }
            reach.dependents.extend(dependents);
            reach.packages.append(&mut graph.packages);
        }
        Ok(reach)
    }
}

/// One side of a change.
pub(super) struct Files<'a> {
    snapshot: &'a Snapshot,
    pub(super) paths: Vec<String>,
}

impl<'a> Files<'a> {
    fn of(snapshot: &'a Snapshot) -> Result<Self> {
        let paths = snapshot.walk("")?;
        snapshot.prefetch(paths.iter().filter(|path| is_manifest(path)))?;
        Ok(Self { snapshot, paths })
    }

    pub(super) fn prefetch(&self, paths: &[&String]) -> Result<()> {
        self.snapshot.prefetch(paths)
    }

    pub(super) fn text(&self, path: &str) -> Result<String> {
        Ok(self.snapshot.text(path)?.unwrap_or_default())
    }
}

fn is_manifest(path: &str) -> bool {
    let (_, name) = split(path);
    let mut known = ecosystems().flat_map(|ecosystem| ecosystem.manifests);
    known.any(|manifest| manifest.name == name)
}

/// The packages of one ecosystem. A package is known by its folder, which is empty for the root.
#[derive(Default)]
pub(super) struct Graph {
    packages: BTreeSet<String>,
    /// The folders that a name stands for. Membership of a workspace is not checked: a package of
    /// the same name from a registry costs one run too many, and never one too few.
    names: BTreeMap<String, BTreeSet<String>>,
    /// By the folder that needs them.
    needs: BTreeMap<String, BTreeSet<Dependency>>,
    unreadable: BTreeSet<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Dependency {
    Name(String),
    Path(String),
}

impl Graph {
    pub(super) fn add_package(&mut self, folder: &str, name: Option<&str>) {
        self.packages.insert(folder.to_owned());
        if let Some(name) = name {
            self.add_alias(name, folder, ".");
        }
    }

    /// Says that `name` stands for `path`, as seen from `folder`.
    pub(super) fn add_alias(&mut self, name: &str, folder: &str, path: &str) {
        if let Some(path) = resolve(folder, path) {
            self.names.entry(name.to_owned()).or_default().insert(path);
        }
    }

    pub(super) fn needs_name(&mut self, folder: &str, name: &str) {
        let needs = self.needs.entry(folder.to_owned()).or_default();
        needs.insert(Dependency::Name(name.to_owned()));
    }

    pub(super) fn needs_path(&mut self, folder: &str, path: &str) {
        if let Some(path) = resolve(folder, path) {
            let needs = self.needs.entry(folder.to_owned()).or_default();
            needs.insert(Dependency::Path(path));
        }
    }

    fn read(&mut self, ecosystem: &Ecosystem, files: &Files) {
        for path in &files.paths {
            let (folder, name) = split(path);
            let Some(reader) = ecosystem.manifests.iter().find(|known| known.name == name) else {
                continue;
            };
            if let Err(error) = (reader.read)(files, path, self)
                && !folder
                    .split('/')
                    .any(|part| NOT_THE_PROJECTS_OWN.contains(&part))
            {
                tracing::info!(path, error = format!("{error:#}"), "cannot read a manifest");
                self.packages.insert(folder.to_owned());
                self.unreadable.insert(path.clone());
            }
        }
    }

    /// The package that holds `path`.
    fn owner(&self, path: &str) -> Option<&str> {
        let mut place = path;
        loop {
            if let Some(package) = self.packages.get(place) {
                return Some(package);
            }
            if place.is_empty() {
                return None;
            }
            place = split(place).0;
        }
    }

    /// For each place that something depends on, the packages that do.
    fn users(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut users: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (folder, needs) in &self.needs {
            let user = self.owner(folder).unwrap_or(folder);
            for dependency in needs {
                let places = match dependency {
                    Dependency::Name(name) => self.names.get(name).into_iter().flatten().collect(),
                    Dependency::Path(path) => vec![path],
                };
                for place in places {
                    if place != user {
                        users.entry(place).or_default().insert(user);
                    }
                }
            }
        }
        users
    }

    fn dependents(&self, ecosystem: &Ecosystem, changed: &[&str]) -> BTreeSet<String> {
        let users = self.users();
        let mut dependents = BTreeSet::new();
        let mut queue = Vec::new();
        for path in changed {
            queue.extend(self.owner(path));
            // A dependency may be an archive, or lie in a submodule, whose manifests are not seen.
            for place in users.keys() {
                if !self.packages.contains(*place) && (holds(place, path) || holds(path, place)) {
                    queue.push(place);
                }
            }
            let (folder, name) = split(path);
            if ecosystem.shared_files.contains(&name) {
                let members = self.packages.iter().filter(|member| holds(folder, member));
                dependents.extend(members.map(String::as_str));
            }
        }
        queue.extend(dependents.iter().copied());
        if !queue.is_empty() && !self.unreadable.is_empty() {
            return self.packages.clone();
        }
        while let Some(place) = queue.pop() {
            for user in users.get(place).into_iter().flatten() {
                if dependents.insert(user) {
                    queue.push(user);
                }
            }
        }
        dependents.into_iter().map(str::to_owned).collect()
    }
}

/// The folder and the name of `path`.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Whether `path` is `folder` or lies under it.
pub fn holds(folder: &str, path: &str) -> bool {
    match path.strip_prefix(folder) {
        Some(rest) => folder.is_empty() || rest.is_empty() || rest.starts_with('/'),
        None => false,
    }
}

/// `path`, as seen from `folder`, from the repository's root. `None` if it is outside.
pub(super) fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(crate) fn snapshot(files: &[(&str, &str)]) -> Snapshot {
        let files = files
            .iter()
            .map(|(path, text)| (path.to_string(), Some(text.as_bytes().to_vec())));
        Snapshot::of_folder("no-such-folder").edited(files)
    }

    /// The folders that depend on the changed path.
    pub(crate) fn dependents(files: &[(&str, &str)], changed: &str) -> Vec<String> {
        let files = snapshot(files);
        let reach = Reach::of(&files, &files, &[changed]).unwrap();
        reach.dependents.into_iter().collect()
    }

    const CORE: (&str, &str) = ("core/package.json", r#"{"name": "core"}"#);
    const APP: (&str, &str) = (
        "app/package.json",
        r#"{"name": "app", "dependencies": {"core": "*"}}"#,
    );
    const SOLO: (&str, &str) = ("solo/package.json", r#"{"name": "solo"}"#);

    #[test]
    fn dependents_are_followed_through_chains_and_cycles() {
        let site = (
            "site/package.json",
            r#"{"name": "core", "dependencies": {"app": "*"}}"#,
        );
        let files = [CORE, APP, SOLO, site];
        assert_eq!(dependents(&files, "core/src/a.js"), ["app", "site"]);
        assert_eq!(dependents(&files, "solo/a.js"), [""; 0]);
        assert_eq!(dependents(&files, "core-notes/a.js"), [""; 0]);
    }

    #[test]
    fn a_renamed_package_still_has_its_dependents() {
        let head = snapshot(&[(CORE.0, r#"{"name": "heart"}"#), APP]);
        let reach = Reach::of(&snapshot(&[CORE, APP]), &head, &[CORE.0]).unwrap();
        assert!(reach.dependents.contains("app"));
    }

    #[test]
    fn a_shared_lock_file_reaches_every_package_below_it() {
        assert_eq!(
            dependents(&[CORE, SOLO], "pnpm-lock.yaml"),
            ["core", "solo"]
        );
        assert_eq!(dependents(&[CORE, SOLO], "Cargo.lock"), [""; 0]);
    }

    #[test]
    fn a_manifest_that_cannot_be_read_widens_the_run_unless_it_is_a_sample() {
        let files = [CORE, SOLO, ("app/package.json", "{")];
        assert_eq!(dependents(&files, "core/a.js"), ["app", "core", "solo"]);
        let files = [CORE, SOLO, ("solo/fixtures/package.json", "{")];
        assert_eq!(dependents(&files, "core/a.js"), [""; 0]);
    }

    #[test]
    fn a_dependency_inside_a_submodule_changes_with_it() {
        let app = (APP.0, r#"{"dependencies": {"x": "file:../lib/js"}}"#);
        assert_eq!(dependents(&[app, SOLO], "lib"), ["app"]);
    }
}
