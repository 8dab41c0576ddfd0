//! Runs the head's site in a temporary checkout, looks at it in real browsers, and reports facts.

mod approval;
mod compare;
mod driver;
mod log;
mod report;
mod server;
mod tools;

pub use approval::Approval;
pub use compare::difference;

use crate::Workspace;
use anyhow::{Context, Result, bail};
use driver::Driver;
use report::Gallery;
use server::Server;
use std::path::{Path, PathBuf};
use yoke_checks::CheckInput;

use yoke_core::change::Repo;
use yoke_core::domain::Evidence;
use yoke_core::domain::evidence::FILE;
use yoke_core::domain::ui::{Obstacle, REPORT, UiEvidence};
use yoke_core::input;
use yoke_core::policy::ui::Plan;
use yoke_secrets::Scanner;

/// Looks at the head's site. Images and the report go into the folder `out`, beside `evidence.json`.
/// `None` if the change touches no front end.
pub(crate) fn run(input: &CheckInput, out: &Path) -> Result<Option<UiEvidence>> {
    let plan = input.policy.ui.plan(&input.change)?;
    if plan.visits.is_empty() {
        if input.policy.ui.touched_by(&input.change) {
            return Ok(Some(UiEvidence::default()));
        }
        return Ok(None);
    }
    let mut gallery = Gallery::default();
    let mut evidence = match visit_pages(input, &plan, out, &mut gallery) {
        Ok(evidence) => evidence,
        // An obstacle is a fact for the gate to judge. Any other error is Yoke's own.
        Err(error) => UiEvidence {
            obstacles: vec![error.downcast::<Obstacle>()?],
            visits: Vec::new(),
        },
    };
    let scanner = Scanner::new(&input.policy.secrets)?;
    for text in evidence.texts() {
        *text = scanner.mask(text);
    }
    if let Some(result) = yoke_checks::ui::judge(input, Some(&evidence))? {
        input::write_atomic(&out.join(REPORT), report::render(input, &result, &gallery))?;
    }
    Ok(Some(evidence))
}

fn visit_pages(
    input: &CheckInput,
    plan: &Plan,
    out: &Path,
    gallery: &mut Gallery,
) -> Result<UiEvidence> {
    let driver = Driver::new()?;
    let review = &input.policy.ui.review;
    let checkout = Workspace::files_of(&input.change.repo, input.change.head)
        .context("cannot check out the head")?;
    for missing in checkout.missing() {
        // The pages would be judged without the very file that changed.
        if input.change.paths().any(|path| missing.is_at(path)) {
            bail!(Obstacle::Tools {
                log: missing.to_string()
            });
        }
        tracing::warn!("{missing}");
    }
    let server = Server::start(review, checkout.root(), &plan.folder)?;
    tracing::info!(
        views = plan.visits.len(),
        port = server.port,
        "visiting the pages"
    );
    let seen = driver.visit(review, plan, server.port)?;
    drop(server);

    let mut visits = Vec::new();
    for mut page in seen.pages {
        if let Some(screenshot) = &page.screenshot {
            compare::record(input, &mut page.visit, screenshot, out, gallery)?;
        }
        visits.push(page.visit);
    }
    Ok(UiEvidence {
        obstacles: seen.obstacles,
        visits,
    })
}

/// Where `yoke review ui` leaves its results: inside `.git`, where nothing can commit them by mistake.
fn local_folder(repo: &Repo) -> PathBuf {
    repo.git().path().join("yoke").join("ui")
}

/// Looks at the site for `yoke review ui`, and keeps the results for `yoke baselines approve`.
/// Gives the evidence, and the report's path if there is one.
pub fn review(input: &CheckInput) -> Result<(Evidence, Option<PathBuf>)> {
    let out = local_folder(&input.change.repo);
    let parent = out.parent().unwrap_or(&out);
    std::fs::create_dir_all(parent)
        .with_context(|| format!("cannot create {}", parent.display()))?;
    // Two runs at once each fill a folder of their own, and the later one's stays.
    let fresh = tempfile::tempdir_in(parent)?;
    let evidence = Evidence {
        ui: run(input, fresh.path())?,
        ..yoke_checks::evidence::blank(input)
    };
    if evidence.ui.is_none() {
        return Ok((evidence, None));
    }
    input::write_atomic(&fresh.path().join(FILE), input::json_pretty(&evidence)?)?;
    let lock = std::fs::File::create(parent.join("ui.lock"))?;
    lock.lock()?;
    replace_folder(&out, fresh.path())
        .with_context(|| format!("cannot write {}", out.display()))?;
    let report = out.join(REPORT);
    Ok((evidence, report.exists().then_some(report)))
}

fn replace_folder(old: &Path, new: &Path) -> std::io::Result<()> {
    if old.exists() {
        std::fs::remove_dir_all(old)?;
    }
    std::fs::rename(new, old)
}
