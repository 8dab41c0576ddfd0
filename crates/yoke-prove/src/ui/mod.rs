//! Runs the head's site in a temporary checkout, looks at it in real browsers, and reports facts.

mod approval;
mod browsers;
mod checkout;
mod compare;
mod report;
mod server;

pub use approval::Approval;
pub use compare::difference;

use anyhow::{Context, Result};
use browsers::Driver;
use checkout::Checkout;
use server::Server;
use std::path::{Path, PathBuf};
use yoke_checks::CheckInput;
use yoke_checks::ui::NAME;
use yoke_core::change::Repo;
use yoke_core::domain::Evidence;
use yoke_core::domain::evidence::FILE;
use yoke_core::domain::ui::{Obstacle, REPORT, UiEvidence};
use yoke_core::input;
use yoke_core::policy::ui::Plan;
use yoke_secrets::Scanner;

/// Looks at the head's site. Images and the report go into the folder `out`, beside `evidence.json`.
/// `None` if the change touches no front end.
pub fn run(case: &CheckInput, out: &Path) -> Result<Option<UiEvidence>> {
    let plan = case.policy.ui.plan(&case.change)?;
    if plan.stops.is_empty() {
        return Ok(case
            .policy
            .ui
            .touched_by(&case.change)
            .then(UiEvidence::default));
    }
    let mut gallery = report::Gallery::default();
    let mut evidence = match visit(case, &plan, out, &mut gallery)? {
        Ok(evidence) => evidence,
        Err(obstacle) => UiEvidence {
            obstacles: vec![obstacle],
            visits: Vec::new(),
        },
    };
    let scanner = Scanner::new(&case.policy.secrets)?;
    evidence.texts().for_each(|text| *text = scanner.mask(text));
    if let Some(section) = yoke_checks::ui::judge(case, Some(&evidence))? {
        input::write_atomic(&out.join(REPORT), report::render(case, &section, &gallery))?;
    }
    Ok(Some(evidence))
}

fn visit(
    case: &CheckInput,
    plan: &Plan,
    out: &Path,
    gallery: &mut report::Gallery,
) -> Result<Result<UiEvidence, Obstacle>> {
    let driver = match Driver::install()? {
        Ok(driver) => driver,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let review = &case.policy.ui.review;
    let checkout = Checkout::new(&case.change.repo, case.change.head)?;
    let server = match Server::start(review, checkout.path(), &plan.folder)? {
        Ok(server) => server,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let tour = driver.tour(review, plan, server.port)?;
    drop(server);
    let tour = match tour {
        Ok(tour) => tour,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let mut visits = Vec::new();
    for (mut visit, taken) in tour.visits {
        if let Some(taken) = taken {
            compare::record(case, &mut visit, &taken, out, gallery)?;
        }
        visits.push(visit);
    }
    Ok(Ok(UiEvidence {
        obstacles: tour.obstacles,
        visits,
    }))
}

/// Where `yoke review ui` leaves its results: inside `.git`, where nothing can commit them by mistake.
fn local_folder(repo: &Repo) -> PathBuf {
    repo.git().path().join("yoke").join(NAME)
}

/// Looks at the site for `yoke review ui`, and keeps the results for `yoke baselines approve`.
/// Gives the evidence, and the report's path if there is one.
pub fn review(case: &CheckInput) -> Result<(Evidence, Option<PathBuf>)> {
    let out = local_folder(&case.change.repo);
    let parent = out.parent().unwrap_or(&out);
    std::fs::create_dir_all(parent)
        .with_context(|| format!("cannot create {}", parent.display()))?;
    // Two runs at once each fill a folder of their own, and the later one's stays.
    let fresh = tempfile::tempdir_in(parent)?;
    let evidence = Evidence {
        ui: run(case, fresh.path())?,
        ..yoke_checks::evidence::blank(case)
    };
    if evidence.ui.is_none() {
        return Ok((evidence, None));
    }
    input::write_atomic(&fresh.path().join(FILE), input::json_pretty(&evidence)?)?;
    let lock = std::fs::File::create(parent.join("ui.lock"))?;
    lock.lock()?;
    let replace = || {
        if out.exists() {
            std::fs::remove_dir_all(&out)
        } else {
            Ok(())
        }
    };
    replace()
        .and_then(|()| std::fs::rename(fresh.path(), &out))
        .with_context(|| format!("cannot write {}", out.display()))?;
    Ok((
        evidence,
        Some(out.join(REPORT)).filter(|report| report.exists()),
    ))
}
