//! Gets Playwright and axe-core, and finds the machine's browsers.

use super::log::{how_it_ended, last_lines};
use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use yoke_core::domain::digest;
use yoke_core::domain::ui::{Browser, Obstacle};
use yoke_core::input::{self, variable_value};
use yoke_core::process::Job;

const MANIFEST: &str = include_str!("driver/package.json");
const LOCK_FILE: &str = include_str!("driver/package-lock.json");

/// Chrome comes first: on Ubuntu, `chromium` may be a snap that cannot read temporary folders.
const CHROMIUM: &[&str] = &[
    "google-chrome",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];
const FIREFOX: &[&str] = &[
    "firefox",
    "firefox-esr",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
];

/// The folder whose `node_modules` has the tools. The project's own copies are never used, since a
/// pull request chooses those. With no cache folder, they go into `scratch`.
pub(super) fn install(scratch: &Path) -> Result<PathBuf> {
    if which::which("node").is_err() {
        let log = "Node.js is not on PATH; install version 20 or later".into();
        bail!(Obstacle::Tools { log });
    }
    if let Some(given) = variable_value("YOKE_UI_TOOLS") {
        let folder = std::path::absolute(given)?;
        if !has_tools(&folder) {
            let log = format!(
                "YOKE_UI_TOOLS names {}, which lacks playwright-core or axe-core; unset it",
                folder.display()
            );
            bail!(Obstacle::Tools { log });
        }
        return Ok(folder);
    }
    let cache = cache_folder().unwrap_or(scratch.into());
    let folder = cache.join(format!("ui-{}", &digest([LOCK_FILE])[..12]));
    if !has_tools(&folder) {
        download(&cache, &folder)?;
    }
    Ok(folder)
}

fn has_tools(folder: &Path) -> bool {
    let packages = folder.join("node_modules");
    packages.join("playwright-core").is_dir() && packages.join("axe-core").is_dir()
}

fn cache_folder() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy()
        .ok()?
        .cache_dir()
        .join("yoke");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder)
}

/// Installs the locked packages beside `folder` and then renames them, so that no run sees half of them.
fn download(cache: &Path, folder: &Path) -> Result<()> {
    let Ok(npm) = which::which("npm") else {
        bail!(not_downloaded("npm is not on PATH"));
    };
    let staged = tempfile::tempdir_in(cache)?;
    input::write_atomic(&staged.path().join("package.json"), MANIFEST)?;
    input::write_atomic(&staged.path().join("package-lock.json"), LOCK_FILE)?;
    let finished = Job::new(npm, staged.path())
        .args([
            "ci",
            "--omit=dev",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
        ])
        .merged()
        .run()?;
    if !finished.succeeded() {
        let (log, ended) = (last_lines(&finished.stdout), how_it_ended(finished.end));
        bail!(not_downloaded(&format!("{log}\n`npm ci` {ended}")));
    }
    let renamed = std::fs::rename(staged.path(), folder);
    // Another run may have been quicker.
    if has_tools(folder) {
        return Ok(());
    }
    renamed.with_context(|| format!("cannot write {}; remove it", folder.display()))
}

fn not_downloaded(problem: &str) -> Obstacle {
    Obstacle::Tools {
        log: format!(
            "{problem}; Playwright and axe-core must be installed, so check npm's settings"
        ),
    }
}

/// The browsers on this machine. For one that is not, Playwright looks for a build of its own.
pub(super) fn browsers() -> BTreeMap<Browser, String> {
    let mut found = BTreeMap::new();
    for (browser, variable, names) in [
        (Browser::Chromium, "YOKE_CHROMIUM", CHROMIUM),
        (Browser::Firefox, "YOKE_FIREFOX", FIREFOX),
    ] {
        if let Some(given) = variable_value(variable) {
            found.insert(browser, given);
        } else if let Some(path) = names.iter().find_map(|name| which::which(name).ok()) {
            found.insert(browser, path.to_string_lossy().into_owned());
        }
    }
    found
}
