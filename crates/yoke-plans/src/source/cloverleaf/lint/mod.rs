//! The Standard's rules for one item among the others.

mod plan;

use super::document::Pointed;
use super::schema::Schema;
use super::{Fields, ItemFile, ItemKind, ItemStatus, NO_RFC, Tree, is_safe_id};
use crate::work::scope;
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Message, Severity};
use yoke_core::message;
use yoke_core::rules::{self, Rule};

pub(super) fn check(tree: &Tree, item: &ItemFile) -> Vec<Pointed> {
    let mut lint = Lint {
        tree,
        item,
        found: Vec::new(),
    };
    lint.schema();
    lint.identity();
    lint.id_pattern("", item.fields());
    lint.references("", item.fields());
    lint.mirrors();
    lint.scope("", item.fields());
    if item.kind == ItemKind::Plan {
        lint.plan();
    }
    lint.found
}

/// Some rules hold for a plan's copies of its tasks too. They take `at`, the pointer to the copy,
/// which is empty for the item itself.
struct Lint<'a> {
    tree: &'a Tree,
    item: &'a ItemFile,
    found: Vec<Pointed>,
}

/// A field that names another item.
struct Citation {
    pointer: String,
    kinds: &'static [ItemKind],
    /// Of the finding, if there is no such item.
    severity: Severity,
}

impl Lint<'_> {
    fn add(&mut self, pointer: &str, finding: Finding) {
        self.found.push(Pointed {
            pointer: pointer.to_owned(),
            finding,
        });
    }

    fn report(&mut self, pointer: &str, rule: Rule, message: Message) {
        self.add(pointer, Finding::new(rule, message));
    }

    fn require_project(&mut self, pointer: &str, key: &str) {
        if let Some(finding) = self.tree.undeclared(key) {
            self.add(pointer, finding);
        }
    }

    /// A wrong status has rules of its own, since one from an earlier Standard is harmless.
    fn schema(&mut self) {
        for fault in Schema::of(self.item.kind).faults(&self.item.value) {
            let pointer = fault.pointer.as_str();
            let status = match self.item.fields().text(pointer) {
                Some(status)
                    if !status.is_empty()
                        && pointer.ends_with("/status")
                        && fault.is_mismatch() =>
                {
                    status
                }
                _ => {
                    self.found.push(fault.into());
                    continue;
                }
            };
            let is_of_task = self.item.kind == ItemKind::Task || pointer.starts_with("/tasks/");
            if is_of_task && ItemStatus::named(status).is_some_and(ItemStatus::is_old) {
                let message = message!(
                    "cloverleaf-old-status",
                    "`{status}` is a status from before Standard 0.8; Yoke reads it as `council`",
                    status
                );
                self.report(pointer, rules::PLAN_OLD_STATUS, message);
            } else {
                self.report(pointer, rules::PLAN_STATUS_BY_TYPE, fault.message());
            }
        }
    }

    fn identity(&mut self) {
        let id = &self.item.id;
        if self.item.fields().id().is_some_and(|written| written != id) {
            let message = message!(
                "cloverleaf-id-differs",
                "`id` must be `{id}`, as the file is named; change one of them",
                id
            );
            self.report("/id", rules::PLAN_ID_PATTERN, message);
        }
        // Only a warning: Cloverleaf's own `new-task` can reuse the number of an RFC or a plan.
        if let Some(other) = self
            .tree
            .named(id)
            .find(|other| other.kind < self.item.kind)
        {
            let message = message!(
                "cloverleaf-id-shared",
                "`{id}` is also the id of {other}, so their events share a counter; renumber one",
                id,
                other = other.path()
            );
            self.add(
                "/id",
                Finding::new(rules::PLAN_DUPLICATE_ID, message).with_severity(Severity::Warning),
            );
        }
    }

    fn id_pattern(&mut self, at: &str, document: Fields) {
        let (Some(id), Some(key)) = (document.id(), document.project()) else {
            return;
        };
        let Some(project) = self.tree.projects.get(key) else {
            return self.require_project(&format!("{at}/project"), key);
        };
        let shown = clip(id, 80);
        let message = match &project.id_pattern {
            _ if !is_safe_id(id) => {
                message!(
                    "cloverleaf-id-unsafe",
                    "the id `{id}` does not fit a name that a file can have; rename it",
                    id = shown
                )
            }
            Some(pattern) if !pattern.is_match(id) => message!(
                "cloverleaf-id-pattern",
                "the id `{id}` does not fit the project's pattern `{pattern}`; rename it",
                id = shown,
                pattern = clip(pattern.as_str(), 80)
            ),
            None if !is_numbered(id, key) => {
                message!(
                    "cloverleaf-id-numbered",
                    "the id `{id}` does not fit `{key}-<number>`; rename it",
                    id = shown,
                    key
                )
            }
            _ => return,
        };
        self.report(&format!("{at}/id"), rules::PLAN_ID_PATTERN, message);
    }

    fn references(&mut self, at: &str, document: Fields) {
        for citation in citations(document) {
            let Some(target) = document.reference(&citation.pointer) else {
                continue;
            };
            if document.project() != Some(target.project) {
                // Another project's items may live in another repository.
                self.require_project(&format!("{at}{}", citation.pointer), target.project);
                continue;
            }
            // An undeclared project has been reported already, and a copy may cite what approval creates.
            let is_checked = at.is_empty() && self.tree.projects.contains_key(target.project);
            if is_checked && !self.resolves(target.id, citation.kinds) {
                let noun = match citation.kinds {
                    [kind] => kind.noun(),
                    _ => "item",
                };
                let message = message!(
                    "cloverleaf-missing-reference",
                    "the {noun} `{id}` has no file; add it, or correct the reference",
                    noun,
                    id = clip(target.id, 80)
                );
                let finding = Finding::new(rules::PLAN_MISSING_REFERENCE, message);
                self.add(&citation.pointer, finding.with_severity(citation.severity));
            }
        }
    }

    fn resolves(&self, id: &str, kinds: &[ItemKind]) -> bool {
        let is_placeholder =
            kinds == [ItemKind::Rfc] && self.item.kind == ItemKind::Task && id.ends_with(NO_RFC);
        is_placeholder || kinds.iter().any(|kind| self.tree.has(*kind, id))
    }

    fn mirrors(&mut self) {
        let item = self.item;
        for link in item.fields().relationships() {
            let wanted = link.relation.inverse();
            let targets: Vec<_> = self.tree.named(link.target).collect();
            let mut answers = targets
                .iter()
                .flat_map(|target| target.fields().relationships());
            let is_mirrored =
                answers.any(|answer| answer.relation == wanted && answer.target == item.id);
            // A target that is malformed or has no file has a finding of its own.
            if link.project.is_none() || targets.is_empty() || is_mirrored {
                continue;
            }
            let message = message!(
                "cloverleaf-mirror",
                "`{target}` lacks the other side of this relationship; give it `{wanted}` with the target `{id}`",
                target = link.target,
                wanted,
                id = item.id
            );
            self.report(
                &format!("/relationships/{}", link.index),
                rules::PLAN_RELATIONSHIP_MIRROR,
                message,
            );
        }
    }

    fn scope(&mut self, at: &str, task: Fields) {
        for entry in super::tasks::scope(task) {
            if let Some(finding) = scope::misspelt(task.id().unwrap_or(&self.item.id), &entry) {
                self.add(&format!("{at}/scope/files_touched"), finding);
            }
        }
    }
}

/// Real trees cite RFCs that were never written, and the Standard lets a relationship dangle, so
/// those two are only warnings.
fn citations(document: Fields) -> Vec<Citation> {
    let mut citations = vec![
        Citation {
            pointer: "/parent".into(),
            kinds: &ItemKind::ALL,
            severity: Severity::Error,
        },
        Citation {
            pointer: "/parent_rfc".into(),
            kinds: &[ItemKind::Rfc],
            severity: Severity::Error,
        },
        Citation {
            pointer: "/context/rfc".into(),
            kinds: &[ItemKind::Rfc],
            severity: Severity::Warning,
        },
    ];
    for index in 0..document.list("/context/spikes").len() {
        let pointer = format!("/context/spikes/{index}");
        citations.push(Citation {
            pointer,
            kinds: &[ItemKind::Spike],
            severity: Severity::Error,
        });
    }
    for index in 0..document.list("/relationships").len() {
        let pointer = format!("/relationships/{index}/target");
        citations.push(Citation {
            pointer,
            kinds: &ItemKind::ALL,
            severity: Severity::Warning,
        });
    }
    citations
}

/// `KEY-12`.
fn is_numbered(id: &str, key: &str) -> bool {
    match id.strip_prefix(key).and_then(|rest| rest.strip_prefix('-')) {
        Some(digits) => !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()),
        None => false,
    }
}
