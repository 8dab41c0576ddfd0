//! No commit of a change, and none of its text, may add a secret.
//!
//! Whole blobs are scanned and their secrets compared, not diffs: a key spans lines, and a diff
//! stops at binary and large files.

use super::CheckInput;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use yoke_core::change::{Change, Commit, Delta, Entry, EntryKind, Oid};
use yoke_core::domain::{CheckResult, short};
use yoke_secrets::{Findings, Scan, Scanner, Secret};

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    let scanner = Scanner::new(&input.policy.secrets)?;
    let mut scan = ChangeScan {
        change: &input.change,
        scanner: &scanner,
        findings: Findings::new(&scanner),
        scans: HashMap::new(),
        judged_values: HashSet::new(),
        introduced: HashSet::new(),
        files_seen: HashSet::new(),
        names_seen: HashSet::new(),
    };
    scan.report_head()?;
    for commit in &input.change.commits {
        scan.report_commit(commit)?;
    }
    let proposal = &input.proposal;
    for (part, text) in [
        ("title", &proposal.title),
        ("description", &proposal.body),
        ("branch name", &proposal.branch),
    ] {
        scan.findings
            .in_text(&format!("The pull request's {part}"), text, None);
    }
    let mut result = scan.findings.into_result();
    input.policy.tuning.apply_to(&mut result);
    yoke_secrets::join_places(&mut result.findings);
    Ok(Some(result))
}

struct ChangeScan<'a> {
    change: &'a Change,
    scanner: &'a Scanner,
    findings: Findings<'a>,
    scans: HashMap<(String, Oid), Rc<Scan>>,
    /// The paths and values that have been judged.
    judged_values: HashSet<(String, String)>,
    /// The values that a commit of the change brought in.
    introduced: HashSet<String>,
    files_seen: HashSet<Oid>,
    names_seen: HashSet<String>,
}

impl ChangeScan<'_> {
    /// What the head holds and the merge base does not.
    fn report_head(&mut self) -> Result<()> {
        let mut added = Vec::new();
        for file in &self.change.files {
            let Some(new) = &file.new else { continue };
            let scan = self.scan_written(new, file.old.as_ref(), None)?;
            if scan.secrets.is_empty() {
                continue;
            }
            // A rename counts as a removal and an addition, so that its secrets are seen to move.
            let old = match file.renamed_from() {
                Some(_) => Rc::default(),
                None => self.scan(file.old.as_ref())?,
            };
            for secret in scan.beyond(&old) {
                added.push((&new.path, secret.clone()));
            }
        }
        if added.is_empty() {
            return Ok(());
        }
        let mut removed = self.removed_secrets()?;
        for (path, secret) in added {
            self.judged_values
                .insert((path.clone(), secret.value_digest.clone()));
            // Each place that lost the value accounts for one that gained it; a copy is no move.
            let origin = removed.get_mut(&secret.value_digest).and_then(Vec::pop);
            match (secret.allowed_by, origin) {
                (Some(_), Some(origin)) if origin.allowed_by.is_some() => {}
                (Some(_), _) => self.findings.self_allowed(path, &secret, None),
                // An example that moves into the product is used for real from now on.
                (None, Some(origin)) if secret.is_excused() || !origin.is_excused() => {
                    self.findings.moved(path, &secret);
                }
                (None, _) => self.findings.leaked(path, &secret, None),
            }
        }
        Ok(())
    }

    /// The secrets whose lines the change removes or rewrites, by value.
    fn removed_secrets(&mut self) -> Result<HashMap<String, Vec<Secret>>> {
        let mut removed: HashMap<_, Vec<_>> = HashMap::new();
        for file in &self.change.files {
            let old = self.scan(file.old.as_ref())?;
            let new = match file.renamed_from() {
                Some(_) => Rc::default(),
                None => self.scan(file.new.as_ref())?,
            };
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
    fn report_commit(&mut self, commit: &Commit) -> Result<()> {
        let id = commit.id.to_string();
        self.findings.in_text(
            &format!("The message of commit {}", short(&id)),
            &commit.message,
            Some(id.clone()),
        );
        let mut diffs = Vec::new();
        for parent in &commit.parents {
            diffs.push(self.change.repo.deltas(Some(*parent), commit.id)?);
        }
        if commit.parents.is_empty() {
            diffs.push(self.change.repo.deltas(None, commit.id)?);
        }
        // Scanning all that the parents had is slow, so it waits for the first secret.
        let mut held = None;
        for WrittenFile { new, olds, .. } in written_files(&diffs) {
            let scan = self.scan_written(new, olds.first().copied(), Some(&id))?;
            if scan.secrets.is_empty() {
                continue;
            }
            let here = self.values(olds.into_iter())?;
            let held = match &mut held {
                Some(held) => held,
                None => {
                    let replaced = diffs.iter().flatten().flat_map(|delta| &delta.old);
                    held.insert(self.values(replaced)?)
                }
            };
            let fresh = scan
                .secrets
                .iter()
                .filter(|secret| !here.contains(&secret.value_digest));
            self.report_in_history(&new.path, fresh, held, &id);
        }
        Ok(())
    }

    /// `held` is what the commit's parents had in the files that it touches.
    fn report_in_history<'s>(
        &mut self,
        path: &str,
        secrets: impl Iterator<Item = &'s Secret>,
        held: &HashSet<String>,
        commit: &str,
    ) {
        let mut judged = Vec::new();
        for secret in secrets {
            let value = &secret.value_digest;
            // A value that was there before the change has only moved.
            if held.contains(value) && !self.introduced.contains(value) {
                continue;
            }
            self.introduced.insert(value.clone());
            let key = (path.to_owned(), value.clone());
            if self.judged_values.contains(&key) {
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
        self.judged_values.extend(judged);
    }

    /// Scans a written file, and reports once what is wrong with its name or kept it from a scan.
    fn scan_written(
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
        let entry = match entry {
            Some(entry) if entry.kind != EntryKind::Submodule => entry,
            _ => return Ok(Rc::default()),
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

struct WrittenFile<'a> {
    new: &'a Entry,
    /// The versions that the parents have.
    olds: Vec<&'a Entry>,
    differing_parents: usize,
}

/// The files that differ from every parent. A merge did not write what one of its parents has.
fn written_files(diffs: &[Vec<Delta>]) -> Vec<WrittenFile<'_>> {
    let mut files = BTreeMap::new();
    for delta in diffs.iter().flatten() {
        let Some(new) = &delta.new else { continue };
        let file = files.entry(&new.raw_path).or_insert(WrittenFile {
            new,
            olds: Vec::new(),
            differing_parents: 0,
        });
        file.olds.extend(&delta.old);
        file.differing_parents += 1;
    }
    files.retain(|_, file| file.differing_parents == diffs.len());
    files.into_values().collect()
}
