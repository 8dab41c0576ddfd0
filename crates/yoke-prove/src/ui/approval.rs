//! Approving screenshots on one's own machine. The commit goes to the state branch, as a baseline in
//! the change itself would count for nothing, and so no work tree is touched.

use anyhow::{Context, Result, ensure};
use git2::{Oid, Signature};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use yoke_checks::CheckInput;
use yoke_core::change::{Repo, commit_files};
use yoke_core::domain::CommitSha;
use yoke_core::domain::evidence::FILE;
use yoke_core::domain::ui::REPORT;
use yoke_core::input;
use yoke_plans::trail::baselines::MAX_BYTES;
use yoke_plans::trail::{Entry, Event, RecordedCommand, Update, entry};
use yoke_plans::work::Writes;

/// The record of approvals that belong to no work item and no pull request.
const RECORD: &str = "BASELINES";
const MAX_EVIDENCE: usize = 64 << 20;

pub struct Approval {
    input: CheckInput,
    branch: String,
    /// The baselines to write, checked.
    pub images: Writes,
    pub report: PathBuf,
}

impl Approval {
    /// Reads the results in `from`, or else those of the last `yoke review ui`.
    pub fn prepare(mut input: CheckInput, from: Option<&Path>) -> Result<Self> {
        let folder = from.map_or_else(|| super::local_folder(&input.change.repo), Path::to_owned);
        let bytes =
            input::read_file(FILE, &folder.join(FILE), MAX_EVIDENCE)?.with_context(|| {
                format!(
                    "there are no screenshots in {}; run `yoke review ui` first",
                    folder.display()
                )
            })?;
        let evidence: yoke_core::domain::Evidence = input::json(FILE, &input::text(FILE, &bytes)?)?;
        let head = CommitSha::from(input.change.head);
        ensure!(
            evidence.head == head,
            "the screenshots show commit {}, not {}; run `yoke review ui` again, or name that commit with --head",
            evidence.head.short(),
            head.short()
        );
        // The names come from the plan, so the evidence cannot point outside the folder.
        let mut artifact = BTreeMap::new();
        for planned in input.policy.ui.plan(&input.change)?.visits {
            let name = planned.view.image();
            // Only the images that differ are kept, and `approve` misses any that it needs.
            if let Some(bytes) = input::read_file(&name, &folder.join(&name), MAX_BYTES)? {
                artifact.insert(name, bytes);
            }
        }
        input.evidence = Some(evidence);
        let branch = input.policy.settings.state_branch_in(&input.change.repo)?;
        Ok(Self {
            branch: branch.to_owned(),
            images: yoke_checks::ui::approve(&input, &artifact)?,
            input,
            report: folder.join(REPORT),
        })
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    /// Commits the images, with a line in the record that says who approved them.
    pub fn commit(&self) -> Result<Oid> {
        let input = &self.input;
        let person = input.change.repo.git().signature().ok();
        let person =
            person.context("git does not know who you are; set `user.name` and `user.email`")?;
        let (now, head) = (jiff::Timestamp::now(), CommitSha::from(input.change.head));
        let event = Event::Command {
            by: String::from_utf8_lossy(person.name_bytes())
                .into_owned()
                .into(),
            source: "local".into(),
            said_at: now,
            own: false,
            command: RecordedCommand::ApproveBaselines {
                files: self.images.keys().cloned().collect(),
            },
        };
        let message = format!("Approve the baselines of {} [skip ci]\n", head.short());
        let (fingerprint, policy) = (input.fingerprint.clone(), input.policy_commit.into());
        let entries = [Entry {
            v: entry::VERSION,
            at: now,
            pr: None,
            event,
            head,
            fingerprint,
            placement: String::new(),
            policy,
            extends: Default::default(),
            pull: None,
        }];
        let record = input.item().map_or(RECORD, |item| &item.id);
        let update = Update {
            record,
            item: None,
            entries: &entries,
            carries_events: false,
        };
        let mut writes = input.trail.writes(&input.policy, &update)?;
        writes.extend(self.images.clone());
        commit_to_branch(
            &input.change.repo,
            self.branch(),
            &writes,
            &person,
            &message,
        )
    }
}

fn commit_to_branch(
    repo: &Repo,
    branch: &str,
    writes: &Writes,
    person: &Signature,
    message: &str,
) -> Result<Oid> {
    let name = format!("refs/heads/{branch}");
    let (local, tip) = (repo.resolve(&name).ok(), repo.branch_tip(branch)?);
    let git = repo.git();
    let in_use = git
        .find_branch(branch, git2::BranchType::Local)
        .is_ok_and(|branch| branch.is_head());
    ensure!(
        !in_use,
        "`{branch}` is checked out; switch to another branch"
    );
    let commit = commit_files(&git, tip, writes, person, message)?;
    drop(git);
    let moved = repo.move_branch(branch, local, commit)?;
    ensure!(
        moved == yoke_core::change::Moved::Done,
        "cannot move `{branch}`; run the command again"
    );
    Ok(commit)
}
