//! The commands for a folder of Herder plans.

use super::Format;
use crate::cli::common::{Exit, say, tell};
use crate::cli::prd::line;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::PathBuf;
use yoke_core::domain::Finding;
use yoke_core::domain::text::{count, printable};
use yoke_core::input;
use yoke_core::output::text::{BAD, CAUTION, GOOD, paint, tally};
use yoke_plans::source::herder::{self, Folder, Place, Revision};

pub(super) fn init(place: &Place) -> Result<Exit> {
    let done = place.init()?;
    let dir = &place.dir;
    let mut out: String = done
        .written
        .iter()
        .map(|path| format!("wrote {path}\n"))
        .collect();
    out += &format!(
        "{dir}/ is ready. Add plans, run `yoke plan validate`, and commit the folder: the gate reads it from git.\n"
    );
    if place.configured != *dir {
        out += &format!(
            "The gate reads {}/; to change that, set `work.plan-dir: {dir}` in .yoke/gate.yaml.\n",
            place.configured
        );
    }
    say(&printable(&out))?;
    if done.ignored {
        let remedy = format!("remove the rule that `git check-ignore -v {dir}/README.md` shows");
        tell(&format!(
            "{} {}\n",
            paint(CAUTION, "git still ignores the folder;"),
            printable(&remedy)
        ));
    }
    Ok(if done.ignored {
        Exit::Failed
    } else {
        Exit::Passed
    })
}

pub(super) fn validate(place: &Place, format: Format) -> Result<Exit> {
    let folder = place.load()?;
    let (findings, valid) = (folder.problems.findings(), !folder.problems.has_errors());
    if format == Format::Json {
        return report(
            &folder,
            json!({"valid": valid, "findings": findings}),
            valid,
        );
    }
    if !valid {
        return refuse("✗ Plans invalid", &findings);
    }
    tell(&findings.iter().map(line).collect::<String>());
    let done = folder
        .plans
        .iter()
        .filter(|plan| plan.status == herder::Status::Done)
        .count();
    let ready = folder.ready().len();
    say(&format!(
        "{} — {}, {done} done, {ready} ready\n",
        paint(GOOD, "✓ Plans valid"),
        count(folder.plans.len(), "plan")
    ))?;
    Ok(Exit::Passed)
}

pub(super) fn shape(place: &Place, format: Format) -> Result<Exit> {
    let folder = place.load()?;
    let (issues, valid) = (folder.shape_issues(), !folder.problems.has_errors());
    let ready = valid && issues.is_empty();
    let findings = [folder.problems.findings(), issues].concat();
    if format == Format::Json {
        return report(
            &folder,
            json!({"valid": valid, "shapeReady": ready, "findings": findings}),
            ready,
        );
    }
    if !ready {
        return refuse(
            if valid {
                "✗ Plans out of shape"
            } else {
                "✗ Plans invalid"
            },
            &findings,
        );
    }
    tell(&findings.iter().map(line).collect::<String>());
    let (plans, waves) = (
        count(folder.plans.len(), "plan"),
        count(folder.graph().waves().len(), "wave"),
    );
    say(&format!(
        "{} — {plans} in {waves}\n",
        paint(GOOD, "✓ Plans in shape")
    ))?;
    Ok(Exit::Passed)
}

pub(super) fn snapshot(place: &Place, id: &str, format: Format) -> Result<Exit> {
    let folder = place.load()?;
    if folder.problems.has_errors() {
        return refuse(
            "✗ Plans invalid, so no snapshot",
            &folder.problems.findings(),
        );
    }
    let snapshot = folder.snapshot(id)?;
    match format {
        Format::Json => say(&input::json_pretty(&snapshot)?)?,
        Format::Text => say(&printable(&snapshot.plan_text))?,
    }
    Ok(Exit::Passed)
}

pub(super) fn split(place: &Place, id: &str, parts: &[PathBuf], dry_run: bool) -> Result<Exit> {
    let read = |path: &PathBuf| -> Result<(String, String)> {
        let name = path.display().to_string();
        let bytes = input::read_file(&name, path, herder::MAX_PLAN)?
            .with_context(|| format!("{name} does not exist"))?;
        let text = input::text(&name, &bytes)?;
        Ok((name, text))
    };
    let drafts = parts.iter().map(read).collect::<Result<Vec<_>>>()?;
    let split = herder::revise(
        &place.files(),
        &place.load()?,
        &Revision::Split(id.to_owned()),
        &drafts,
        place.highest_ever()?,
    )?;
    let placed = split
        .parts
        .iter()
        .zip(&drafts)
        .map(|((id, path), (name, _))| format!("{name} → plan {id}, {path}\n"));
    let mut out = printable(&placed.collect::<String>());
    if !split.faults.is_empty() {
        tell(&out);
        return refuse("✗ Nothing written", &split.faults);
    }
    if !dry_run {
        place.write(&split.writes)?;
    }
    out.extend(
        split
            .rewired
            .iter()
            .map(|id| format!("plan {id} now depends on {}\n", split.last.join(", "))),
    );
    let outcome = if dry_run {
        "✓ The split is valid; nothing written"
    } else {
        "✓ Split"
    };
    say(&format!(
        "{out}{} — {}\n",
        paint(GOOD, outcome),
        count(split.parts.len(), "part")
    ))?;
    Ok(Exit::Passed)
}

/// Prints `fields`, and for a valid folder what follows from it.
fn report(folder: &Folder, mut fields: Value, passed: bool) -> Result<Exit> {
    if let (Some(fields), false, Value::Object(state)) = (
        fields.as_object_mut(),
        folder.problems.has_errors(),
        folder.state(),
    ) {
        fields.extend(state);
    }
    say(&input::json_pretty(&fields)?)?;
    Ok(if passed { Exit::Passed } else { Exit::Failed })
}

fn refuse(verdict: &str, findings: &[Finding]) -> Result<Exit> {
    tell(&format!(
        "{}{} — {}\n",
        findings.iter().map(line).collect::<String>(),
        paint(BAD, verdict),
        tally(findings)
    ));
    Ok(Exit::Failed)
}
