//! npm, pnpm, Yarn and Bun.

use super::{Candidate, Ecosystem, Environment, Installed, Place};

pub(crate) static NODE: Ecosystem = Ecosystem {
    installed,
    install_folders: &["node_modules"],
    search_paths: &["NODE_PATH"],
    prepare,
    ..Ecosystem::PLAIN
};

fn installed(found: &Candidate) -> Option<Installed> {
    if found.name == "node_modules" {
        return Some(Installed {
            scripts: Some(".bin"),
            caches: &[".cache", ".vite", ".tmp"],
        });
    }
    // A project often commits a part of `.yarn`, and ignores the rest.
    let in_yarn = found.path.parent()?.ends_with(".yarn");
    if found.ignored && (in_yarn || found.name == ".yarn" || found.name.starts_with(".pnp.")) {
        return Some(Installed::default());
    }
    None
}

fn prepare(place: &Place, environment: &mut Environment) {
    for folder in place.folders() {
        let tools = folder.join("node_modules/.bin");
        if tools.is_dir() {
            environment.search_first.push(("PATH", tools));
        }
    }
}
