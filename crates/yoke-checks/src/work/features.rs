//! What a change claims of a feature's task list, held against what it changes.

use crate::CheckInput;
use anyhow::Result;
use lazy_regex::{regex_captures, regex_is_match};
use std::collections::{BTreeSet, HashMap};
use yoke_core::change::{Change, Snapshot};
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{Finding, Message, Severity, digest};
use yoke_core::rules::Rule;
use yoke_core::{message, rules};
use yoke_plans::source::features::{self, Edit, Task, Tick};
use yoke_plans::work::{WorkItem, scope, some_of};

/// Past this many warnings of one rule for one feature, the rest are counted in one.
const MAX_ALIKE: usize = 5;

pub(super) fn findings(input: &CheckInput, only_plans: bool) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut files = Files::of(&input.change);
    for edit in &input.feature_edits {
        findings.extend(broken(input, edit));
        let Some(feature) = &edit.after else { continue };
        // A list that arrives ticked, and with no code, records work from before.
        if edit.before.is_some() || !only_plans {
            let unfounded = unfounded_ticks(&feature.item, &edit.ticks, &mut files)?;
            findings.extend(capped(rules::WORK_TICKED_NOT_DONE, unfounded));
        }
        if !feature.item.progress.is_finished() || !edit.ticks.is_empty() {
            findings.extend(open_questions(&input.change.after, &feature.item)?);
        }
    }
    if let Some(own) = input.item()
        && own.source.is_feature()
        && input.feature_edit(&own.id).is_none()
    {
        findings.extend(open_questions(input.trail.view(), own)?);
    }
    findings.extend(input.binding.claimed.iter().map(own_claim));
    Ok(findings)
}

/// A list that cannot be read would stop other changes once it is merged.
fn broken(input: &CheckInput, edit: &Edit) -> Option<Finding> {
    let fault = edit.fault.as_ref()?;
    if input.work.flaws.iter().any(|flaw| flaw.error == *fault) {
        return None;
    }
    let message = message!(
        "work-feature-broken",
        "the plan of {id} cannot be read after this change: {problem}",
        id = edit.id,
        problem = fault.problem
    );
    let mut finding = Finding::new(rules::WORK_INVALID_PLAN, message).in_file(&fault.path);
    finding.line = fault.line;
    Some(finding)
}

/// It is how OpenSpec is meant to be used, so it is no warning.
fn own_claim(feature: &WorkItem) -> Finding {
    let message = message!(
        "work-own-claim",
        "the plan for this work, {id}, comes with the change, so it is the author's own claim: it grants no scope and satisfies no requirement",
        id = feature.id
    );
    Finding::new(rules::WORK_NEW_ITEM, message)
        .with_severity(Severity::Info)
        .in_file(&feature.path)
}

fn open_questions(files: &Snapshot, item: &WorkItem) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for question in features::open_questions(files, item)? {
        let message = message!(
            "work-needs-clarification",
            "{id} leaves a question open, {question}; answer it in the plan",
            id = item.id,
            question = clip(&question.text, 200)
        );
        let finding = Finding::new(rules::WORK_NEEDS_CLARIFICATION, message);
        findings.push(finding.at(question.path, question.line));
    }
    Ok(capped(rules::WORK_NEEDS_CLARIFICATION, findings))
}

fn unfounded_ticks(item: &WorkItem, ticks: &[Tick], files: &mut Files) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for tick in ticks {
        let Some(doubt) = doubt(tick, files)? else {
            continue;
        };
        let wording = tick.task.wording();
        let text = format!(
            "\"{}\" is ticked, but {doubt}; do the task, or untick it",
            clip(&wording, 80)
        );
        let finding = Finding::new(rules::WORK_TICKED_NOT_DONE, Message::keyed(wording, text));
        findings.push(finding.at(&item.path, tick.task.line));
    }
    Ok(findings)
}

/// What speaks against the tick. A task that names no file cannot be judged.
fn doubt(tick: &Tick, files: &mut Files) -> Result<Option<String>> {
    // Taking the paths out of a task while ticking it must not hide them. A list that was written
    // anew gives old ids to other tasks.
    let task = match &tick.planned {
        Some(planned)
            if tick.task.files().next().is_none()
                && first_word(planned) == first_word(&tick.task) =>
        {
            planned
        }
        _ => &tick.task,
    };
    let is_touched = task.paths.iter().any(|path| files.is_changed(path));
    let (mut absent, mut present) = (Vec::new(), Vec::new());
    for file in task.files() {
        if is_data(file) && !files.may_be_source(file, is_touched)? {
            continue;
        }
        if files.is_changed(file) || files.exists(file)? {
            present.push(file);
        } else {
            absent.push(file);
        }
    }
    let verb = first_word(task);
    if !absent.is_empty() && !["remove", "delete"].contains(&verb.as_str()) {
        return Ok(Some(format!("there is no {}", some_of(&absent))));
    }
    // "Run the tests in `a_test.go`" is done without a change to that file.
    let only_looks = ["run", "verify", "review", "confirm"].contains(&verb.as_str());
    if present.is_empty() || is_touched || only_looks {
        return Ok(None);
    }
    Ok(Some(format!(
        "this change does not touch {}",
        some_of(&present)
    )))
}

/// In lower case, and after labels such as `[P]`.
fn first_word(task: &Task) -> String {
    let found = regex_captures!(r"^(?:\[[^\]]*\]\s*)*\W*(\w+)", &task.text);
    found.map_or(String::new(), |(_, word)| word.to_lowercase())
}

fn is_data(file: &str) -> bool {
    regex_is_match!(r"\.(json|ya?ml|toml|xml|md|txt|log)$", file)
}

/// Looks paths up as tasks write them: from the root, or from any folder.
struct Files<'a> {
    change: &'a Change,
    changed: BTreeSet<&'a str>,
    /// The head's paths by their last part, once a task names a file that is not changed.
    at_head: Option<HashMap<String, Vec<String>>>,
}

impl<'a> Files<'a> {
    fn of(change: &'a Change) -> Self {
        Self {
            change,
            changed: change.paths().collect(),
            at_head: None,
        }
    }

    fn is_changed(&self, written: &str) -> bool {
        let entry = [features::scope_entry(written)];
        self.changed.iter().any(|path| is_named(path, written))
            || !scope::covered_by_any(&entry, &self.changed).is_empty()
    }

    /// Tasks also name the data that their program reads and writes when it runs. Such a file is known
    /// by having no place in the repository. `beside_work` says that another of its task's files changed.
    fn may_be_source(&self, file: &str, beside_work: bool) -> Result<bool> {
        match file.rsplit_once('/') {
            Some((folder, _)) => Ok(!beside_work || self.change.after.has(folder)?),
            None => self.change.after.has(file),
        }
    }

    fn exists(&mut self, written: &str) -> Result<bool> {
        if self.change.after.has(written)? {
            return Ok(true);
        }
        if self.at_head.is_none() {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for path in self.change.after.walk("")? {
                let name = last_part(&path).to_owned();
                by_name.entry(name).or_default().push(path);
            }
            self.at_head = Some(by_name);
        }
        let alike = self
            .at_head
            .as_ref()
            .and_then(|all| all.get(last_part(written)));
        Ok(alike.is_some_and(|paths| paths.iter().any(|path| is_named(path, written))))
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_named(path: &str, written: &str) -> bool {
    path.strip_suffix(written)
        .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn capped(rule: Rule, mut findings: Vec<Finding>) -> Vec<Finding> {
    if findings.len() <= MAX_ALIKE + 1 {
        return findings;
    }
    let rest = findings.split_off(MAX_ALIKE);
    let text = format!("the same holds in {}", count(rest.len(), "more place"));
    let key = digest(rest.iter().map(|finding| &finding.id));
    let mut summary = Finding::new(rule, Message::keyed(key, text));
    summary.path.clone_from(&rest[0].path);
    summary.line = rest[0].line;
    let lines: Vec<_> = rest.iter().map(Finding::located_message).collect();
    summary.detail = Some(lines.join("\n"));
    findings.push(summary);
    findings
}
