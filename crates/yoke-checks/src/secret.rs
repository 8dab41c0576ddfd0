//! No commit of a change, and none of its text, may add a secret.
//!
//! Whole blobs are scanned and their secrets compared, not diffs: a key spans lines, and a diff
//! stops at binary and large files.

use super::CheckInput;
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use yoke_core::change::{Change, Commit, Delta, Entry, EntryKind, Oid};
use yoke_core::domain::{CheckResult, short};
use yoke_secrets::{Findings, Scan, Scanner, Secret};

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    let scanner = Scanner::new(&case.policy.secrets)?;
    let mut audit = Audit {
        change: &case.change,
        scanner: &scanner,
        findings: Findings::new(&scanner),
        scans: HashMap::new(),
        settled: HashSet::new(),
        introduced: HashSet::new(),
        files_seen: HashSet::new(),
        names_seen: HashSet::new(),
    };
    audit.head()?;
    for commit in &case.change.commits {
        audit.commit(commit)?;
    }
    let proposal = &case.proposal;
    for (part, text) in [
        ("title", &proposal.title),
        ("description", &proposal.body),
        ("branch name", &proposal.branch),
    ] {
        audit
            .findings
            .in_text(&format!("The pull request's {part}"), text, None);
    }
    Ok(Some(audit.findings.section()))
}

struct Audit<'a> {
    change: &'a Change,
    scanner: &'a Scanner,
    findings: Findings<'a>,
    scans: HashMap<(String, Oid), Rc<Scan>>,
    /// The paths and values that have been judged.
    settled: HashSet<(String, String)>,
    /// The values that a commit of the change brought in.
    introduced: HashSet<String>,
    files_seen: HashSet<Oid>,
    names_seen: HashSet<String>,
}

impl Audit<'_> {
    /// What the head holds and the merge base does not.
    fn head(&mut self) -> Result<()> {
        let mut added = Vec::new();
        for file in &self.change.files {
            let Some(new) = &file.new else { continue };
            let scan = self.enter(new, file.old.as_ref(), None)?;
            if !scan.secrets.is_empty() {
                let old = self.scan(file.old.as_ref().filter(|old| old.path == new.path))?;
                added.extend(
                    scan.beyond(&old)
                        .into_iter()
                        .map(|secret| (&new.path, secret.clone())),
                );
            }
        }
        if added.is_empty() {
            return Ok(());
        }
        let mut removed = self.removed()?;
        for (path, secret) in added {
            self.settled
                .insert((path.clone(), secret.value_digest.clone()));
            // Each place that lost the value accounts for one that gained it; a copy is no move.
            let origin = removed.get_mut(&secret.value_digest).and_then(Vec::pop);
            match (secret.allowed_by, origin) {
                (Some(_), Some(origin)) if origin.allowed_by.is_some() => {}
                (Some(_), _) => self.findings.self_allowed(path, &secret, None),
                (None, Some(_)) => self.findings.moved(path, &secret),
                (None, None) => self.findings.leaked(path, &secret, None),
            }
        }
        Ok(())
    }

    /// The secrets whose lines the change removes or rewrites, by value.
    fn removed(&mut self) -> Result<HashMap<String, Vec<Secret>>> {
        let mut removed: HashMap<_, Vec<_>> = HashMap::new();
        for file in &self.change.files {
            let old = self.scan(file.old.as_ref())?;
            let new = self.scan(file.new.as_ref().filter(|_| file.renamed_from().is_none()))?;
            for secret in old.beyond(&new) {
                removed
                    .entry(secret.value_digest.clone())
                    .or_default()
                    .push(secret.clone());
            }
        }
        Ok(removed)
    }

    /// What one commit adds beyond all of its parents, where the head has not answered for it.
    fn commit(&mut self, commit: &Commit) -> Result<()> {
        let id = commit.id.to_string();
        self.findings.in_text(
            &format!("The message of commit {}", short(&id)),
            &commit.message,
            Some(id.clone()),
        );
        let parents = commit
            .parents
            .iter()
            .copied()
            .map(Some)
            .chain(commit.parents.is_empty().then_some(None));
        let sides = parents
            .map(|parent| self.change.repo.deltas(parent, commit.id))
            .collect::<Result<Vec<_>>>()?;
        let mut held = None;
        for (new, olds) in written(&sides) {
            let scan = self.enter(new, olds.iter().flatten().next().copied(), Some(&id))?;
            if scan.secrets.is_empty() {
                continue;
            }
            let here = self.values(olds.into_iter().flatten())?;
            let held = match &mut held {
                Some(held) => held,
                None => held.insert(
                    self.values(
                        sides
                            .iter()
                            .flatten()
                            .filter_map(|delta| delta.old.as_ref()),
                    )?,
                ),
            };
            let fresh = scan
                .secrets
                .iter()
                .filter(|secret| !here.contains(&secret.value_digest));
            self.earlier(&new.path, fresh, held, &id);
        }
        Ok(())
    }

    /// `held` is what the commit's parents had in the files that it touches.
    fn earlier<'s>(
        &mut self,
        path: &str,
        secrets: impl Iterator<Item = &'s Secret>,
        held: &HashSet<String>,
        commit: &str,
    ) {
        let mut judged = Vec::new();
        for secret in secrets {
            let value = &secret.value_digest;
            if held.contains(value) && !self.introduced.contains(value) {
                continue;
            }
            self.introduced.insert(value.clone());
            let key = (path.to_owned(), value.clone());
            if self.settled.contains(&key) {
                continue;
            }
            match secret.allowed_by {
                Some(_) => self
                    .findings
                    .self_allowed(path, secret, Some(commit.to_owned())),
                None => self.findings.leaked(path, secret, Some(commit.to_owned())),
            }
            judged.push(key);
        }
        self.settled.extend(judged);
    }

    /// Scans a written file, and reports once what is wrong with its name or kept it from a scan.
    fn enter(
        &mut self,
        new: &Entry,
        old: Option<&Entry>,
        commit: Option<&str>,
    ) -> Result<Rc<Scan>> {
        let commit = commit.map(str::to_owned);
        if self.findings.skips(&new.path) {
            return Ok(Rc::default());
        }
        if old.is_none_or(|old| old.path != new.path) && self.names_seen.insert(new.path.clone()) {
            self.findings.in_name(&new.path, commit.clone());
        }
        let scan = self.scan(Some(new))?;
        if self.files_seen.insert(new.id) && old.is_none_or(|old| old.id != new.id) {
            for unscanned in &scan.unscanned {
                self.findings
                    .unscanned(&new.path, &new.id.to_string(), unscanned, commit.clone());
            }
        }
        Ok(scan)
    }

    fn values<'e>(&mut self, entries: impl Iterator<Item = &'e Entry>) -> Result<HashSet<String>> {
        let mut values = HashSet::new();
        for entry in entries {
            values.extend(
                self.scan(Some(entry))?
                    .secrets
                    .iter()
                    .map(|secret| secret.value_digest.clone()),
            );
        }
        Ok(values)
    }

    fn scan(&mut self, entry: Option<&Entry>) -> Result<Rc<Scan>> {
        let Some(entry) = entry.filter(|entry| entry.kind != EntryKind::Submodule) else {
            return Ok(Rc::default());
        };
        let key = (entry.path.clone(), entry.id);
        if let Some(scan) = self.scans.get(&key) {
            return Ok(scan.clone());
        }
        let scan = Rc::new(
            self.scanner
                .scan_blob(&self.change.repo, &entry.path, entry.id)?,
        );
        self.scans.insert(key, scan.clone());
        Ok(scan)
    }
}

/// The files that differ from every parent, each with the parents' versions of it.
fn written(sides: &[Vec<Delta>]) -> Vec<(&Entry, Vec<Option<&Entry>>)> {
    let mut files = std::collections::BTreeMap::new();
    for delta in sides.iter().flatten() {
        let Some(new) = &delta.new else { continue };
        files
            .entry(&new.raw_path)
            .or_insert_with(|| (new, Vec::new()))
            .1
            .push(delta.old.as_ref());
    }
    files
        .into_values()
        .filter(|(_, olds)| olds.len() == sides.len())
        .collect()
}
