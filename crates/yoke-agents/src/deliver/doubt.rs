//! Which changes that passed the gate still need a person.

use super::Delivery;
use super::fence::is_documentation;
use anyhow::Result;
use yoke_core::domain::tdd::State;
use yoke_core::domain::{Report, Severity};
use yoke_core::policy::council::{REVIEWER, SECURITY};
use yoke_core::policy::tests::binding_path;
use yoke_plans::work::{CONTEXT, Class};

impl Delivery<'_> {
    /// Why a change that passed must not land unattended: the pass rests on an agent's word.
    pub(super) fn doubt(&self, judgement: &Report) -> Result<Option<String>> {
        let case = self.case(self.head)?;
        let sat = |member: &str| {
            judgement
                .sections
                .iter()
                .any(|section| section.name == member && section.verdict().is_some())
        };
        let first_stack =
            |path: &str| case.policy.tests.stacks.is_empty() && path == binding_path();
        let mut rules = judgement
            .findings()
            .filter(|found| found.rule.starts_with("policy/") && found.severity > Severity::Info);
        let evidence = self
            .journal
            .evidence
            .iter()
            .filter_map(|evidence| evidence.tests.as_ref());
        let shown = evidence
            .clone()
            .flat_map(|tests| &tests.stacks)
            .flat_map(|suite| &suite.tests)
            .any(|test| {
                test.red.is_some_and(State::is_failure) && test.green == Some(State::Passed)
            })
            || evidence.flat_map(|tests| &tests.verify).any(|verified| {
                !self.item.needs_red
                    || verified
                        .before
                        .as_ref()
                        .is_some_and(|before| !before.succeeded() || before.ran_nothing())
            });
        let only_docs = case
            .change
            .paths()
            .all(|path| is_documentation(path) || path.starts_with(CONTEXT) || first_stack(path));
        Ok(
            if let Some(path) =
                rules.find_map(|found| found.path.as_deref().filter(|path| !first_stack(path)))
            {
                Some(format!(
                    "it changes {path}, which holds rules that later work is judged by"
                ))
            } else if case.security() == Class::High && !sat(SECURITY) {
                Some("it is a high-security change, and the security member did not sit".into())
            } else if sat(REVIEWER) {
                None
            } else if !case.declarations.changes_tests.is_empty() {
                Some("it changes old tests, and no reviewer sat".into())
            } else if !shown && self.item.needs_red {
                let what = if only_docs {
                    "it changes only documentation"
                } else {
                    "no test fails without it"
                };
                Some(format!(
                    "{what}, and no reviewer sat, so nothing shows that it is done"
                ))
            } else {
                None
            },
        )
    }
}
