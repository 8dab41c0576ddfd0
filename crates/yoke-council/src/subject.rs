//! What the council sits on, and who sits: the change itself, and each plan or RFC that it edits.

use super::step::Plan;
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use yoke_checks::CheckInput;
use yoke_core::change::FileChange;
use yoke_core::domain::digest;
use yoke_core::policy::council::{
    Aggregation, BindingMode, FINAL_GATE, Kind, Member, OnBounce, SECURITY, TASK_BATCH,
    TASK_REVIEW, When,
};
use yoke_plans::work::{Class, Criterion, Source, Work, WorkItem};

/// The fields of a work item that change while its pull request is open, some by Yoke's own hand.
const VOLATILE: [&str; 8] = [
    "status",
    "passes",
    "notes",
    "security_class",
    "security_review_verdict",
    "scope",
    "extensions",
    "relationships",
];

pub(super) struct Subject<'a> {
    pub gate: &'static str,
    pub kind: Kind,
    /// The item's id, or a plan file's path. Empty for an unbound change.
    pub id: String,
    pub document: Value,
    pub criteria: &'a [Criterion],
    pub files: Vec<&'a FileChange>,
}

impl<'a> Subject<'a> {
    pub(crate) fn change(case: &'a CheckInput, gate: &'static str) -> Self {
        let item = case.item();
        Self {
            gate,
            kind: Kind::Code,
            id: item.map(|item| item.id.clone()).unwrap_or_default(),
            document: item.map(|item| item.document.clone()).unwrap_or_default(),
            criteria: item.map_or(&[], |item| &item.criteria),
            files: case.change.files.iter().collect(),
        }
    }

    /// The RFCs and plans, in any format, that the change adds or edits.
    pub(crate) fn plans(case: &'a CheckInput) -> Result<Vec<Self>> {
        let of = |gate, id: String, document, files| {
            let kind = if gate == TASK_BATCH {
                Kind::Plan
            } else {
                Kind::Rfc
            };
            Self {
                gate,
                kind,
                id,
                document,
                criteria: &[],
                files,
            }
        };
        let mut subjects = Vec::new();
        for (gate, id, document) in yoke_checks::cloverleaf::planning(case)? {
            let name = format!("/{id}.json");
            let files = case
                .change
                .files
                .iter()
                .filter(|file| file.path().ends_with(&name))
                .collect();
            subjects.push(of(gate, id, document, files));
        }
        if case.policy.council.gates.contains_key(TASK_BATCH) {
            for (path, items) in replanned(case)? {
                let files = case.change.file(&path).into_iter().collect();
                subjects.push(of(
                    TASK_BATCH,
                    path,
                    json!({"type": "plan", "tasks": items}),
                    files,
                ));
            }
        }
        Ok(subjects)
    }

    /// What a member is called in reports and in the record.
    pub(crate) fn label(&self, member: &str) -> String {
        match self.gate {
            TASK_REVIEW => member.to_owned(),
            FINAL_GATE => format!("{member} (final gate)"),
            _ => format!("{member} ({})", self.id),
        }
    }

    /// Changes with the item's definition, and not with its progress.
    pub(crate) fn digest(&self) -> String {
        let criteria = digest(self.criteria.iter().map(|criterion| &criterion.text));
        digest([
            self.gate,
            &self.id,
            &definition(&self.document).to_string(),
            &criteria,
        ])
    }

    /// `None` if nobody has a seat at this gate.
    pub(crate) fn plan(&self, case: &CheckInput) -> Option<Plan> {
        let code = self.kind == Kind::Code;
        let high = code && case.security() == Class::High;
        let bound = case
            .policy
            .council
            .bound(self.gate, |field| self.field(case, field));
        let guard = (high && self.gate == TASK_REVIEW).then(|| {
            let listed = bound
                .and_then(|(profile, _)| profile.members().find(|member| member.id == SECURITY));
            listed.cloned().unwrap_or_else(|| Member::named(SECURITY))
        });
        let Some((profile, mode)) = bound else {
            let (aggregation, on_bounce) = (Aggregation::AnyVeto, OnBounce::Stop);
            let rounds = vec![vec![guard.clone()?]];
            return Some(Plan {
                rounds,
                aggregation,
                on_bounce,
                chair_prompt: None,
                advisory: false,
                guard,
            });
        };
        let mut seated = HashSet::new();
        let mut active = |member: &&Member| {
            let due = match member.when {
                When::Always => true,
                When::HighSecurity => high,
                When::UiChanges => code && case.policy.ui.touched_by(&case.change),
            };
            due && seated.insert(member.id.clone())
        };
        Some(Plan {
            rounds: profile
                .rounds
                .iter()
                .map(|round| round.iter().filter(&mut active).cloned().collect())
                .collect(),
            aggregation: profile.aggregation,
            on_bounce: profile.on_round_bounce,
            chair_prompt: profile.chair.prompt.clone(),
            advisory: mode == BindingMode::Advisory || self.gate != TASK_REVIEW,
            guard,
        })
    }

    /// A top-level field as a binding reads it. The two classes are the effective ones.
    fn field(&self, case: &CheckInput, name: &str) -> String {
        let value = match name {
            "risk_class" if self.kind == Kind::Code => json!(self.risk(case)),
            "security_class" if self.kind == Kind::Code => json!(case.security()),
            _ => self.document[name].clone(),
        };
        match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// By default only high risk seats `ui` and `qa`. Where nobody has declared the class, a change
    /// that gives them work is high, or a mild title would be enough to have a failed run ignored.
    fn risk(&self, case: &CheckInput) -> Class {
        let is_run =
            || case.policy.ui.touched_by(&case.change) || !yoke_checks::qa::rules(case).is_empty();
        if self.document["risk_class"].is_null() && is_run() {
            Class::High
        } else {
            case.risk()
        }
    }
}

fn definition(document: &Value) -> Value {
    let mut document = document.clone();
    if let Some(fields) = document.as_object_mut() {
        fields.retain(|key, _| !VOLATILE.contains(&key.to_lowercase().as_str()));
        fields.sort_keys();
    }
    document
}

/// The stories and Herder plans whose definition the change adds or edits, by their file.
fn replanned(case: &CheckInput) -> Result<BTreeMap<String, Vec<Value>>> {
    let [before, after] =
        [&case.change.before, &case.change.after].map(|files| Work::load(files, &case.policy));
    let (before, after) = (before?, after?);
    let defined =
        |item: &WorkItem| (item.source != Source::Cloverleaf).then(|| definition(&item.document));
    let old: BTreeMap<_, _> = before
        .items
        .iter()
        .map(|item| ((&item.path, &item.id), defined(item)))
        .collect();
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for item in after
        .items
        .iter()
        .filter(|item| case.change.file(&item.path).is_some())
    {
        let new = defined(item);
        if new.is_some() && old.get(&(&item.path, &item.id)) != Some(&new) {
            files
                .entry(item.path.clone())
                .or_default()
                .push(item.document.clone());
        }
    }
    Ok(files)
}
