//! Holds a change against each rule of `approval.unattended`.

use crate::decide::unattended::{RuleFit, is_a_failed_run};
use anyhow::Result;
use yoke_checks::kinds::{Fit, Kinds};
use yoke_checks::{CheckInput, evidence, qa, ui};
use yoke_core::change::Content;
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::count;
use yoke_core::policy::SETTINGS;
use yoke_core::policy::globs::Globs;
use yoke_core::policy::unattended::UnattendedRule;
use yoke_plans::work::{Class, WorkItem};
use yoke_secrets::Scanner;

/// `input` has its evidence and its authors by now, and `checks` are its results.
pub(crate) fn fits(input: &CheckInput, checks: &[CheckResult]) -> Result<Vec<RuleFit>> {
    let rules = &input.policy.settings.approval.unattended;
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let kinds = Kinds::new(input, checks.iter().find_map(|it| it.lines.as_ref()));
    let scanner = Scanner::new(&input.policy.secrets)?;
    let mut fits = Vec::new();
    for rule in rules {
        let mut fit = RuleFit {
            name: rule.name.clone(),
            ..RuleFit::default()
        };
        if let Err(error) = hold_against(input, &kinds, rule, &mut fit) {
            tracing::warn!(
                rule = rule.name,
                "cannot tell whether it applies: {error:#}"
            );
            fit.unmet.push("a file could not be read".into());
        }
        // They quote paths and the names of tests.
        for why in fit.unmet.iter_mut().chain(&mut fit.unshown) {
            *why = scanner.mask(why);
        }
        fits.push(fit);
    }
    Ok(fits)
}

fn hold_against(
    input: &CheckInput,
    kinds: &Kinds,
    rule: &UnattendedRule,
    fit: &mut RuleFit,
) -> Result<()> {
    fit.unmet
        .extend(why_a_person_must_decide(input)?.map(str::to_owned));
    if let Some(logins) = &rule.authors
        && !input.is_only_by(logins)
    {
        fit.unmet.push(match &input.authors {
            Some(_) => format!("it has another author than `{}`", logins.join("` or `")),
            None => "not all of its authors are known".into(),
        });
    }
    for file in &input.change.files {
        match kinds.fit(file, &rule.changes) {
            Fit::Other => {
                let names: Vec<_> = rule.changes.iter().map(|kind| kind.name()).collect();
                let (path, names) = (file.path(), names.join("` or `"));
                fit.strays += 1;
                fit.unmet
                    .push(format!("`{path}` is not of the kind `{names}`"));
            }
            other => take(other, fit),
        }
    }
    if let Some(patterns) = &rule.paths {
        let globs = Globs::new(SETTINGS, patterns)?;
        let outside = input.change.paths().find(|path| !globs.matches(path));
        fit.unmet
            .extend(outside.map(|path| format!("`{path}` is outside its `paths`")));
    }
    if let Some(most) = rule.max_lines {
        fit.unmet.extend(why_too_long(input, most));
    }
    take(kinds.suites()?, fit);
    if evidence::needed(input) && input.evidence.is_none() {
        fit.unshown
            .push("there is no evidence of the runs that it calls for".into());
    } else {
        // The council's profile may leave these members out, and then hardly reports them.
        for member in [qa::member(input)?, ui::member(input)?].iter().flatten() {
            if member.verdict().is_none()
                || member.findings.iter().any(|it| is_a_failed_run(&it.rule))
            {
                fit.unmet
                    .push(format!("`{}` did not run and pass", member.name));
            }
        }
    }
    Ok(())
}

fn take(found: Fit, fit: &mut RuleFit) {
    match found {
        Fit::No(why) => fit.unmet.push(why),
        Fit::AwaitsRun(why) => fit.unshown.push(why),
        Fit::Other | Fit::Yes => {}
    }
}

fn why_a_person_must_decide(input: &CheckInput) -> Result<Option<&'static str>> {
    let changes_plans = input
        .change
        .paths()
        .any(|path| input.work.is_plan_file(path))
        || !yoke_checks::cloverleaf::planning(input)?.is_empty();
    Ok(if input.change.files.is_empty() {
        Some("it is empty")
    } else if input.risk() != Class::Low {
        Some("it is high-risk")
    } else if input.security() != Class::Low {
        Some("it is high-security")
    } else if changes_plans {
        Some("it changes a plan")
    } else if input.item().and_then(WorkItem::manual_checks).is_some() {
        Some("its plan has checks that a person must make")
    } else {
        None
    })
}

fn why_too_long(input: &CheckInput, most: usize) -> Option<String> {
    let mut lines = 0;
    for file in &input.change.files {
        if matches!(file.content, Content::TooLarge) {
            return Some(format!("the lines of `{}` cannot be counted", file.path()));
        }
        lines += file.added().count() + file.removed().count();
    }
    (lines > most).then(|| {
        format!(
            "it changes {}, and `max-lines` is {most}",
            count(lines, "line")
        )
    })
}
