//! Gets Playwright and axe-core, finds the machine's browsers, and runs the driver script.

use super::server::{end_of, ended};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempDir;
use yoke_core::domain::digest;
use yoke_core::domain::ui::{Browser, Obstacle, Request, Violation, Visit};
use yoke_core::input::{self, variable_value};
use yoke_core::policy::ui::{Plan, Review};
use yoke_core::process::Job;
use yoke_plans::trail::baselines::{MAX_HEIGHT, MAX_WIDTH};

const SCRIPT: &str = include_str!("driver/driver.mjs");
const MANIFEST: [(&str, &str); 2] = [
    ("package.json", include_str!("driver/package.json")),
    (
        "package-lock.json",
        include_str!("driver/package-lock.json"),
    ),
];
const VISIT_SECONDS: u64 = 90;
const MAX_RESULT: usize = 64 << 20;

pub(super) struct Driver {
    /// The folder that holds `node_modules`.
    tools: PathBuf,
    scratch: TempDir,
}

pub(super) struct Tour {
    pub obstacles: Vec<Obstacle>,
    pub visits: Vec<(Visit, Option<Taken>)>,
}

/// A screenshot that has yet to be compared. Its file lasts as long as the [`Driver`].
#[derive(Deserialize)]
pub(super) struct Taken {
    #[serde(skip)]
    pub file: PathBuf,
    pub stable: bool,
    pub cut: bool,
}

#[derive(Deserialize)]
struct Reported {
    missing: BTreeMap<Browser, String>,
    /// One for each stop; `None` where the browser is missing.
    seen: Vec<Option<Seen>>,
}

#[derive(Deserialize)]
struct Seen {
    failure: Option<String>,
    shot: Option<Taken>,
    violations: Option<Vec<Violation>>,
    errors: Vec<String>,
    failed: Vec<Request>,
    blocked: Vec<Request>,
}

impl Driver {
    /// The project's own copies of the tools are never used: a pull request chooses those.
    pub(super) fn install() -> Result<Result<Self, Obstacle>> {
        let refuse = |log: String| Ok(Err(Obstacle::Tools { log }));
        if which::which("node").is_err() {
            return refuse("Node.js is not on PATH; install version 20 or later".into());
        }
        let scratch = tempfile::Builder::new().prefix("yoke-ui-").tempdir()?;
        let tools = match variable_value("YOKE_UI_TOOLS") {
            Some(folder) => std::path::absolute(folder)?,
            None => cache()
                .unwrap_or(scratch.path().into())
                .join(format!("ui-{}", &digest([MANIFEST[1].1])[..12])),
        };
        if !["playwright-core", "axe-core"]
            .iter()
            .all(|name| tools.join("node_modules").join(name).is_dir())
        {
            if variable_value("YOKE_UI_TOOLS").is_some() {
                let folder = tools.display();
                return refuse(format!(
                    "YOKE_UI_TOOLS names {folder}, which lacks playwright-core or axe-core; unset it"
                ));
            }
            if let Some(problem) = download(&tools)? {
                return refuse(format!(
                    "{problem}; Playwright and axe-core must be installed, so check npm's settings"
                ));
            }
        }
        Ok(Ok(Self { tools, scratch }))
    }

    pub(super) fn tour(
        &self,
        review: &Review,
        plan: &Plan,
        port: u16,
    ) -> Result<Result<Tour, Obstacle>> {
        let folder = self.scratch.path();
        input::write_atomic(&folder.join("driver.mjs"), SCRIPT)?;
        let limit = Duration::from_secs(VISIT_SECONDS * (plan.stops.len() as u64 + 3));
        let job = Job::new("node", folder)
            .args(["driver.mjs"])
            .input(self.orders(review, plan, port)?);
        let done = job.merged().limit(Some(limit)).run()?;
        let name = "result.json";
        let Some(bytes) =
            input::read_file(name, &folder.join(name), MAX_RESULT)?.filter(|_| done.succeeded())
        else {
            let log = format!(
                "{}\nThe browser driver {}; it needs Node.js 20 or later",
                end_of(&done.stdout),
                ended(done.end)
            );
            return Ok(Err(Obstacle::Tools { log }));
        };
        let reported: Reported = input::json(name, &input::decode(&bytes))?;
        let visits =
            plan.stops
                .iter()
                .zip(reported.seen)
                .enumerate()
                .filter_map(|(index, (stop, seen))| {
                    let Seen {
                        failure,
                        shot,
                        violations,
                        errors,
                        failed,
                        blocked,
                    } = seen?;
                    let taken = shot.map(|taken| Taken {
                        file: folder.join(format!("{index}.png")),
                        ..taken
                    });
                    Some((
                        Visit {
                            view: stop.view.clone(),
                            failure,
                            shot: None,
                            violations,
                            errors,
                            failed,
                            blocked,
                        },
                        taken,
                    ))
                });
        let missing = reported
            .missing
            .into_iter()
            .map(|(browser, log)| Obstacle::Browser { browser, log });
        Ok(Ok(Tour {
            obstacles: missing.collect(),
            visits: visits.collect(),
        }))
    }

    /// The script's `Job`.
    fn orders(&self, review: &Review, plan: &Plan, port: u16) -> Result<Vec<u8>> {
        let stops = plan.stops.iter().map(|stop| {
            let path = format!("{}{}", plan.base, stop.view.route);
            json!({"browser": stop.view.browser, "path": path, "size": stop.size, "screenshot": stop.screenshot, "audit": stop.audit})
        });
        Ok(serde_json::to_vec(&json!({
            "tools": self.tools.to_string_lossy(),
            "origin": format!("http://localhost:{port}"),
            "programs": programs(),
            "stops": stops.collect::<Vec<_>>(),
            "mask": review.visual_diff.mask,
            "largest": {"width": MAX_WIDTH, "height": MAX_HEIGHT},
            "seconds": VISIT_SECONDS,
        }))?)
    }
}

/// The user's cache folder, if it can be had.
fn cache() -> Option<PathBuf> {
    let given = ["XDG_CACHE_HOME", "LOCALAPPDATA"]
        .into_iter()
        .find_map(variable_value)
        .map(PathBuf::from);
    let folder = given
        .or_else(|| Some(Path::new(&variable_value("HOME")?).join(".cache")))?
        .join("yoke");
    (folder.is_absolute() && std::fs::create_dir_all(&folder).is_ok()).then_some(folder)
}

/// Installs the locked packages beside `tools` and then renames them, so that no run sees half of
/// them. Gives what went wrong, if npm failed.
fn download(tools: &Path) -> Result<Option<String>> {
    let Ok(npm) = which::which("npm") else {
        return Ok(Some("npm is not on PATH".into()));
    };
    let staged = tempfile::tempdir_in(tools.parent().unwrap_or(tools))?;
    for (name, text) in MANIFEST {
        input::write_atomic(&staged.path().join(name), text)?;
    }
    let job = Job::new(npm, staged.path()).args([
        "ci",
        "--omit=dev",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
    ]);
    let done = job.merged().run()?;
    if !done.succeeded() {
        return Ok(Some(format!(
            "{}\n`npm ci` {}",
            end_of(&done.stdout),
            ended(done.end)
        )));
    }
    match std::fs::rename(staged.path(), tools) {
        // Another run was quicker.
        Err(_) if tools.join("node_modules/playwright-core").is_dir() => Ok(None),
        renamed => renamed
            .map(|()| None)
            .with_context(|| format!("cannot write {}; remove it", tools.display())),
    }
}

/// The browsers on this machine. For one that is not, Playwright looks for a build of its own.
fn programs() -> BTreeMap<Browser, String> {
    // Chrome comes first: on Ubuntu, `chromium` may be a snap that cannot read temporary folders.
    let chromium = [
        "google-chrome",
        "chromium",
        "chromium-browser",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    ];
    let firefox = [
        "firefox",
        "firefox-esr",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
    ];
    let known = [
        (Browser::Chromium, "YOKE_CHROMIUM", &chromium[..]),
        (Browser::Firefox, "YOKE_FIREFOX", &firefox),
    ];
    let find = |names: &[&str]| {
        Some(
            names
                .iter()
                .find_map(|name| which::which(name).ok())?
                .to_str()?
                .to_owned(),
        )
    };
    let found = known.map(|(browser, variable, names)| {
        Some((browser, variable_value(variable).or_else(|| find(names))?))
    });
    found.into_iter().flatten().collect()
}
