//! pip, uv, Poetry and Pipenv.

use super::{Candidate, Ecosystem, Environment, Installed, Place, SupportFile};
use lazy_regex::regex;
use std::path::PathBuf;
use yoke_core::input;
use yoke_core::process::Job;

pub(crate) static PYTHON: Ecosystem = Ecosystem {
    installed,
    install_folders: &[".venv"],
    search_paths: &["PYTHONPATH"],
    support_files: &[SupportFile {
        path: "python/sitecustomize.py",
        text: include_str!("sitecustomize.py"),
    }],
    prepare,
    ..Ecosystem::PLAIN
};

fn installed(found: &Candidate) -> Option<Installed> {
    if found.path.join("pyvenv.cfg").exists() {
        return Some(Installed {
            scripts: Some("bin"),
            caches: &[],
        });
    }
    let generated = regex!(r"^_?_?version(__)?\.py$|_pb2(_grpc)?\.py$|\.(so|pyd|egg-info)$");
    if found.ignored && generated.is_match(found.name) {
        return Some(Installed::default());
    }
    None
}

fn prepare(place: &Place, environment: &mut Environment) {
    if let Some(folder) = virtual_environment(place) {
        environment.search_first.push(("PATH", folder.join("bin")));
        environment.set("VIRTUAL_ENV", &folder);
        environment.set("UV_PROJECT_ENVIRONMENT", &folder);
        // A sync would point the editable install of a shared environment at this checkout.
        environment.set("UV_NO_SYNC", "1");
    }
    // `sitecustomize.py` is in this folder, and reads the three variables.
    let support = place.support.join("python");
    environment.search_first.push(("PYTHONPATH", support));
    environment.set("YOKE_CHECKOUT", place.checkout);
    environment.set("YOKE_STACK", place.folder);
    environment.set("YOKE_WORK_TREE", place.work_tree.unwrap_or(place.checkout));
    // Python takes a cached module for fresh if the source has the same size and second.
    environment.set("PYTHONDONTWRITEBYTECODE", "1");
}

/// The active environment, else one near the command's folder, else the package manager's own.
fn virtual_environment(place: &Place) -> Option<PathBuf> {
    // uv pays no heed to an active environment.
    if !place.command.contains("uv run")
        && let Some(active) = input::variable_value("VIRTUAL_ENV")
    {
        return Some(place.moved(active.into()));
    }
    let work_tree = place.work_tree?;
    for folder in place.folders() {
        let original = work_tree.join(folder.strip_prefix(place.checkout).ok()?);
        for name in [".venv", "venv"] {
            if original.join(name).join("pyvenv.cfg").exists() {
                return Some(place.moved(original.join(name)));
            }
        }
    }
    let question = if place.command.contains("poetry run") {
        "poetry env info --path"
    } else if place.command.contains("pipenv run") {
        "pipenv --venv"
    } else {
        return None;
    };
    // These name an environment after the project's path. With no answer they make a new one, in
    // which the runner is not found: an error, and no pass.
    let original = work_tree.join(place.folder.strip_prefix(place.checkout).ok()?);
    let answer = Job::shell(question, &original).run().ok()?;
    let folder = PathBuf::from(answer.output(question).ok()?);
    if !folder.is_dir() {
        return None;
    }
    Some(place.moved(folder))
}
