//! Runs the script that drives the browsers, and reads what it saw.

use super::log::{how_it_ended, last_lines};
use super::tools;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use yoke_core::domain::ui::{Browser, Obstacle, Request, Violation, Visit};
use yoke_core::input;
use yoke_core::policy::ui::{Plan, Review, Viewport};
use yoke_core::process::Job;
use yoke_core::process::TempFolder;
use yoke_plans::trail::baselines::{MAX_HEIGHT, MAX_WIDTH};

const SCRIPT: &str = include_str!("driver/driver.mjs");
const RESULT: &str = "result.json";
const VISIT_SECONDS: u64 = 90;
const MAX_RESULT: usize = 64 << 20;

pub(super) struct Driver {
    /// The folder that holds `node_modules`.
    tools: PathBuf,
    scratch: TempFolder,
}

pub(super) struct SeenSite {
    pub obstacles: Vec<Obstacle>,
    pub pages: Vec<SeenPage>,
}

pub(super) struct SeenPage {
    pub visit: Visit,
    pub screenshot: Option<Screenshot>,
}

/// One that has yet to be compared. Its file lasts as long as the [`Driver`].
#[derive(Deserialize)]
pub(super) struct Screenshot {
    #[serde(skip)]
    pub file: PathBuf,
    pub stable: bool,
    pub cut: bool,
}

/// The script's `Job`.
#[derive(Serialize)]
struct ScriptInput<'a> {
    tools: &'a Path,
    origin: String,
    programs: BTreeMap<Browser, String>,
    visits: Vec<ScriptVisit>,
    mask: &'a [String],
    largest: Viewport,
    seconds: u64,
}

#[derive(Serialize)]
struct ScriptVisit {
    browser: Browser,
    path: String,
    size: Viewport,
    screenshot: bool,
    audit: bool,
}

#[derive(Deserialize)]
struct ScriptOutput {
    missing: BTreeMap<Browser, String>,
    /// One for each planned visit; `None` where the browser is missing.
    seen: Vec<Option<ScriptPage>>,
}

#[derive(Deserialize)]
struct ScriptPage {
    failure: Option<String>,
    shot: Option<Screenshot>,
    violations: Option<Vec<Violation>>,
    errors: Vec<String>,
    failed: Vec<Request>,
    blocked: Vec<Request>,
}

impl Driver {
    pub(super) fn new() -> Result<Self> {
        let scratch = TempFolder::new()?;
        let tools = tools::install(scratch.path())?;
        Ok(Self { tools, scratch })
    }

    pub(super) fn visit(&self, review: &Review, plan: &Plan, port: u16) -> Result<SeenSite> {
        let output = self.run_script(&self.input(review, plan, port))?;
        let mut pages = Vec::new();
        // A visit that is left out here is missed by the gate, which has the plan too.
        for (index, (planned, page)) in plan.visits.iter().zip(output.seen).enumerate() {
            let Some(mut page) = page else { continue };
            if let Some(screenshot) = &mut page.shot {
                screenshot.file = self.scratch.path().join(format!("{index}.png"));
            }
            pages.push(SeenPage {
                screenshot: page.shot,
                visit: Visit {
                    view: planned.view.clone(),
                    failure: page.failure,
                    shot: None,
                    violations: page.violations,
                    errors: page.errors,
                    failed: page.failed,
                    blocked: page.blocked,
                },
            });
        }
        let mut obstacles = Vec::new();
        for (browser, log) in output.missing {
            obstacles.push(Obstacle::Browser { browser, log });
        }
        Ok(SeenSite { obstacles, pages })
    }

    fn input<'a>(&'a self, review: &'a Review, plan: &Plan, port: u16) -> ScriptInput<'a> {
        let visits = plan.visits.iter().map(|planned| ScriptVisit {
            browser: planned.view.browser,
            path: format!("{}{}", plan.base, planned.view.route),
            size: planned.size,
            screenshot: planned.screenshot,
            audit: planned.audit,
        });
        ScriptInput {
            tools: &self.tools,
            origin: format!("http://localhost:{port}"),
            programs: tools::browsers(),
            visits: visits.collect(),
            mask: &review.visual_diff.mask,
            largest: Viewport {
                width: MAX_WIDTH,
                height: MAX_HEIGHT,
            },
            seconds: VISIT_SECONDS,
        }
    }

    fn run_script(&self, script_input: &ScriptInput) -> Result<ScriptOutput> {
        let folder = self.scratch.path();
        input::write_atomic(&folder.join("driver.mjs"), SCRIPT)?;
        // Each of the three browsers may take as long to start as a visit does.
        let limit = Duration::from_secs(VISIT_SECONDS * (script_input.visits.len() as u64 + 3));
        let finished = Job::new("node", folder)
            .args(["driver.mjs"])
            .input(serde_json::to_vec(script_input)?)
            .merged()
            .limit(Some(limit))
            .run()?;
        if finished.succeeded()
            && let Some(bytes) = input::read_file(RESULT, &folder.join(RESULT), MAX_RESULT)?
        {
            return Ok(input::json(RESULT, &input::decode(&bytes))?);
        }
        let log = format!(
            "{}\nThe browser driver {}; it needs Node.js 20 or later",
            last_lines(&finished.stdout),
            how_it_ended(finished.end)
        );
        bail!(Obstacle::Tools { log })
    }
}
