//! One run of the tests with probes in the changed files.

use super::hits::Tally;
use super::{Measured, Target};
use crate::command::Purpose;
use crate::proof_run::Request;
use crate::run_result::RunResult;
use crate::runner::{Runner, Tests};
use crate::workspace::Tree;
use anyhow::Result;
use std::path::Path;
use std::rc::Rc;
use yoke_lang::syntax::instrument::{ProbePlan, Probed};

pub(crate) struct ProbedRun {
    /// `None` if no file could take a probe, so that nothing was run.
    pub result: Option<Rc<RunResult>>,
    /// One for each target.
    pub files: Vec<Measured>,
}

impl ProbedRun {
    pub(crate) fn make(runner: &mut Runner, request: Request, targets: &[Target]) -> Result<Self> {
        // The path is part of the probed code, so no cache of builds or results can answer this run.
        let folder = tempfile::tempdir_in(runner.workspace.beside(""))?;
        let mut tree = Tree::clone(request.tree);
        let mut planted = Vec::new();
        for (number, target) in targets.iter().enumerate() {
            let hits = folder.path().join(number.to_string());
            std::fs::write(&hits, "")?;
            let probes = probed(target, number, &hits).map(|probed| {
                if !probed.probes.is_empty() {
                    tree.write(target.entry, probed.text);
                }
                probed.probes
            });
            planted.push((hits, probes));
        }

        let mut result = None;
        if tree != **request.tree {
            let tests = Tests {
                purpose: Purpose::Reach,
                ..request.tests
            };
            let tree = &Rc::new(tree);
            result = Some(Rc::new(
                Request {
                    tests,
                    tree,
                    ..request
                }
                .repeat(runner)?,
            ));
        }
        let mut tally = result
            .as_deref()
            .map(|result| Tally::new(result, runner.workspace.root()));
        let mut files = Vec::new();
        for (target, (hits, probes)) in targets.iter().zip(planted) {
            let statements = match (probes, &mut tally) {
                (Ok(probes), Some(tally)) => tally.statements(probes, &hits),
                (Ok(_), None) => Ok(Vec::new()),
                (Err(reason), _) => Err(reason),
            };
            let path = target.entry.path.clone();
            files.push(Measured { path, statements });
        }
        Ok(Self { result, files })
    }

    /// Its files, or `reason` for each that was measured.
    pub(crate) fn doubted(mut self, reason: &str) -> Vec<Measured> {
        for file in self.files.iter_mut().filter(|file| file.statements.is_ok()) {
            file.statements = Err(reason.to_owned());
        }
        self.files
    }
}

fn probed(target: &Target, number: usize, hits: &Path) -> Result<Probed, String> {
    // To write it back would change its other bytes.
    if target.version.text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("the file is not UTF-8".into());
    }
    let plan = ProbePlan {
        number,
        hits,
        changed: &target.changed,
    };
    let probed = target.version.syntax.probed(&plan);
    probed.map_err(|reason| reason.to_string())
}
