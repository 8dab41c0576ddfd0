//! What the council reviews, and with which members: the change itself, and each plan or RFC that it edits.

use crate::procedure::Plan;
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use yoke_checks::CheckInput;
use yoke_core::change::FileChange;
use yoke_core::domain::council::Role;
use yoke_core::domain::digest;
use yoke_core::policy::council::{
    Aggregation, BindingMode, FINAL_GATE, Member, MemberKind, OnBounce, Profile, SECURITY,
    STRATEGY_GATE, TASK_BATCH, TASK_REVIEW, When,
};
use yoke_plans::work::{Class, Criterion, Source, Work};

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

/// Where in an item's life a council is asked. Only the review of the change is decisive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gate {
    Review,
    Final,
    TaskBatch,
    Strategy,
}

impl Gate {
    /// Its key in `council.json` and in the record.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Review => TASK_REVIEW,
            Self::Final => FINAL_GATE,
            Self::TaskBatch => TASK_BATCH,
            Self::Strategy => STRATEGY_GATE,
        }
    }

    pub(crate) fn kind(self) -> MemberKind {
        match self {
            Self::Review | Self::Final => MemberKind::Code,
            Self::TaskBatch => MemberKind::Plan,
            Self::Strategy => MemberKind::Rfc,
        }
    }
}

pub(crate) struct Subject<'a> {
    pub gate: Gate,
    /// The item's id, or a plan file's path. Empty for an unbound change.
    pub id: String,
    pub document: Value,
    pub criteria: &'a [Criterion],
    pub files: Vec<&'a FileChange>,
}

impl<'a> Subject<'a> {
    pub(crate) fn change(input: &'a CheckInput, gate: Gate) -> Self {
        let mut subject = Self {
            gate,
            id: String::new(),
            document: Value::Null,
            criteria: &[],
            files: input.change.files.iter().collect(),
        };
        if let Some(item) = input.item() {
            subject.id = item.id.clone();
            subject.document = item.document.clone();
        }
        if let Some(item) = input.judged_by() {
            subject.criteria = &item.criteria;
        }
        subject
    }

    /// The RFCs and plans, in any format, that the change adds or edits.
    pub(crate) fn plans(input: &'a CheckInput) -> Result<Vec<Self>> {
        let mut subjects = Vec::new();
        for (gate, id, document) in yoke_checks::cloverleaf::planning(input)? {
            let name = format!("/{id}.json");
            let files = input.change.files.iter();
            subjects.push(Self {
                gate: match gate {
                    TASK_BATCH => Gate::TaskBatch,
                    _ => Gate::Strategy,
                },
                id,
                document,
                criteria: &[],
                files: files.filter(|file| file.path().ends_with(&name)).collect(),
            });
        }
        // Loading both sides' plans is slow, so it waits for a council that would read them.
        if input.policy.council.gates.contains_key(TASK_BATCH) {
            for (path, items) in redefined_items(input)? {
                subjects.push(Self {
                    gate: Gate::TaskBatch,
                    files: Vec::from_iter(input.change.file(&path)),
                    id: path,
                    document: json!({"type": "plan", "tasks": items}),
                    criteria: &[],
                });
            }
        }
        Ok(subjects)
    }

    /// What a member is called in reports and in the record.
    pub(crate) fn label(&self, member: &str) -> String {
        match self.gate {
            Gate::Review => member.to_owned(),
            Gate::Final => format!("{member} (final gate)"),
            Gate::TaskBatch | Gate::Strategy => format!("{member} ({})", self.id),
        }
    }

    /// Changes with the item's definition, and not with its progress.
    pub(crate) fn digest(&self) -> String {
        let criteria = digest(self.criteria.iter().map(|criterion| &criterion.text));
        let definition = definition(&self.document).to_string();
        digest([self.gate.key(), &self.id, &definition, &criteria])
    }

    /// `None` if no member reviews at this gate.
    pub(crate) fn plan(&self, input: &CheckInput) -> Option<Plan> {
        let needs_security = self.gate == Gate::Review && self.is_high_security(input);
        let config = &input.policy.council;
        let bound = config.bound(self.gate.key(), |field| self.field(input, field));
        let Some((profile, mode)) = bound else {
            return needs_security.then(security_alone);
        };
        let mut plan = Plan {
            rounds: self.active_rounds(input, profile),
            aggregation: profile.aggregation,
            on_bounce: profile.on_round_bounce,
            chair_prompt: profile.chair.prompt.clone(),
            advisory: mode == BindingMode::Advisory || self.gate != Gate::Review,
            required: None,
        };
        if needs_security {
            let listed = profile.members().find(|it| it.role() == Role::Security);
            plan.required = Some(listed.cloned().unwrap_or(Member::named(SECURITY)));
        }
        Some(plan)
    }

    /// The profile's rounds, with the members that this subject calls for, each once.
    fn active_rounds(&self, input: &CheckInput, profile: &Profile) -> Vec<Vec<Member>> {
        let mut listed = HashSet::new();
        let mut rounds = Vec::new();
        for round in &profile.rounds {
            let mut active = Vec::new();
            for member in round {
                let is_due = match member.when {
                    When::Always => true,
                    When::HighSecurity => self.is_high_security(input),
                    When::UiChanges => self.is_code() && input.policy.ui.touched_by(&input.change),
                };
                if is_due && listed.insert(&member.id) {
                    active.push(member.clone());
                }
            }
            rounds.push(active);
        }
        rounds
    }

    fn is_code(&self) -> bool {
        self.gate.kind() == MemberKind::Code
    }

    fn is_high_security(&self, input: &CheckInput) -> bool {
        self.is_code() && input.security() == Class::High
    }

    /// A top-level field as a binding reads it. The two classes are the effective ones.
    fn field(&self, input: &CheckInput, name: &str) -> String {
        let value = match name {
            "risk_class" if self.is_code() => json!(self.risk(input)),
            "security_class" if self.is_code() => json!(input.security()),
            _ => self.document[name].clone(),
        };
        match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// By default only high risk calls on `ui` and `qa`. Where nobody has declared the class, a change
    /// that gives them work is high, or a mild title would be enough to have a failed run ignored.
    fn risk(&self, input: &CheckInput) -> Class {
        if self.document.get("risk_class").is_none_or(Value::is_null)
            && (input.policy.ui.touched_by(&input.change)
                || !yoke_checks::qa::rules(input).is_empty())
        {
            return Class::High;
        }
        input.risk()
    }
}

/// A high-security change needs the security member even where no council is bound.
fn security_alone() -> Plan {
    Plan {
        rounds: vec![vec![Member::named(SECURITY)]],
        aggregation: Aggregation::AnyVeto,
        on_bounce: OnBounce::Stop,
        chair_prompt: None,
        advisory: false,
        required: Some(Member::named(SECURITY)),
    }
}

/// A work item's document without its progress.
fn definition(document: &Value) -> Value {
    let mut document = document.clone();
    if let Some(fields) = document.as_object_mut() {
        fields.retain(|key, _| !VOLATILE.contains(&key.to_lowercase().as_str()));
        fields.sort_keys();
    }
    document
}

/// The stories and Herder plans whose definition the change adds or edits, by their file.
fn redefined_items(input: &CheckInput) -> Result<BTreeMap<String, Vec<Value>>> {
    let before = Work::load(&input.change.before, &input.policy)?;
    let after = Work::load(&input.change.after, &input.policy)?;
    let mut old = BTreeMap::new();
    for item in &before.items {
        old.insert((&item.path, &item.id), definition(&item.document));
    }
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for item in &after.items {
        if item.source != Source::Cloverleaf
            && input.change.file(&item.path).is_some()
            && old.get(&(&item.path, &item.id)) != Some(&definition(&item.document))
        {
            let documents = files.entry(item.path.clone()).or_default();
            documents.push(item.document.clone());
        }
    }
    Ok(files)
}
