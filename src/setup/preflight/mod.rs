//! Whether the repository is ready for a release.

mod remote;
mod version;

use anyhow::Result;
use remote::Remote;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Finding, Note, Report, short};
use yoke_plans::trail::record::{self, Record};
use yoke_plans::trail::{Event, Route, Workspace};
use yoke_plans::work::{Work, some_of};

/// The version, if one was found, and a section for each check.
pub(crate) fn examine(
    release: Option<String>,
    since: &[String],
) -> Result<(Option<String>, Report)> {
    let repo = Repo::here()?;
    let (head, workspace) = (repo.resolve("HEAD")?, Workspace::read(None)?);
    let (files, remote) = (repo.snapshot(head)?, Remote::ask(&repo));
    if remote.is_err() {
        yoke_core::process::check_interrupt()?;
    }
    let remote = remote.map_err(|error| format!("{error:#}"));
    let known = remote.as_ref().ok().and_then(Option::as_ref);
    let default = known
        .and_then(|remote| remote.default.clone())
        .or_else(|| repo.default_branch());
    let (version, found) = version::find(&files, release);
    let mut sections = vec![
        checked("tree", clean(&repo)),
        checked("branch", on_default(&repo, default.as_deref())),
        match &remote {
            Ok(remote) => checked("remote", remote::level(&repo, remote.as_ref(), head)),
            Err(reason) => CheckResult::could_not_run("remote", reason),
        },
        checked("version", found),
    ];
    sections.extend(match &version {
        Some(version) => [
            checked("tag", version::untagged(&repo, known, version)),
            checked("changelog", version::noted(&files, version)),
        ],
        None => ["tag", "changelog"].map(|name| CheckResult::not_run(name, "there is no version")),
    });
    let trail = checked("trail", trail(&workspace, since));
    let overrides = match trail.findings.is_empty() {
        true => checked("overrides", overrides(&repo, &workspace, head)),
        false => CheckResult::not_run("overrides", "the trail does not verify"),
    };
    sections.extend([trail, checked("work", open_work(&workspace)), overrides]);
    Ok((version, Report::of(sections)))
}

/// What to say if nothing is wrong, and what is.
type Checked = Result<(String, Vec<Finding>)>;

fn fine(said: impl Into<String>) -> Checked {
    Ok((said.into(), Vec::new()))
}

fn blocked(rule: &str, message: String) -> Checked {
    Ok((String::new(), vec![Finding::error(rule, message)]))
}

fn checked(name: &str, result: Checked) -> CheckResult {
    match result {
        Ok((text, findings)) => {
            CheckResult::ran(name, findings).with_notes(vec![Note::Text { text }])
        }
        Err(error) => CheckResult::could_not_run(name, format!("{error:#}")),
    }
}

/// Asks the `git` program, since libgit2 runs no filters and would take every LFS file for changed.
fn clean(repo: &Repo) -> Checked {
    let status = remote::git(
        repo,
        &[
            "--no-optional-locks",
            "status",
            "--porcelain",
            "--untracked-files=normal",
        ],
    )?;
    let paths: Vec<_> = status
        .lines()
        .filter_map(|line| line.trim_start().split_once(' '))
        .map(|line| line.1.trim())
        .collect();
    if paths.is_empty() {
        return fine("nothing is uncommitted");
    }
    blocked(
        "preflight/dirty",
        format!(
            "there are uncommitted changes in {}; commit or stash them",
            some_of(&paths)
        ),
    )
}

fn on_default(repo: &Repo, default: Option<&str>) -> Checked {
    match (repo.branch_name("HEAD"), default) {
        (Some(branch), Some(default)) if branch == default => fine(format!("on {branch}")),
        (branch, Some(default)) => {
            let here = branch.map_or("no branch".to_owned(), |branch| format!("`{branch}`"));
            blocked(
                "preflight/branch",
                format!("you are on {here}; run `git switch {default}`"),
            )
        }
        (_, None) => {
            anyhow::bail!("the default branch is unknown; run `git remote set-head origin --auto`")
        }
    }
}

fn trail(workspace: &Workspace, since: &[String]) -> Checked {
    let verified = workspace.verify(&[], since)?;
    let (errors, gaps): (Vec<_>, Vec<_>) = verified
        .findings
        .into_iter()
        .partition(|finding| finding.severity >= yoke_core::domain::Severity::Error);
    let gaps = if gaps.is_empty() {
        String::new()
    } else {
        format!(
            ", with {} that `yoke state verify` lists",
            count(gaps.len(), "gap")
        )
    };
    Ok((
        format!(
            "{} and {} verify{gaps}",
            count(verified.items, "item"),
            count(verified.records, "record")
        ),
        errors,
    ))
}

fn open_work(workspace: &Workspace) -> Checked {
    let work = Work::load(workspace.files(), &workspace.policy)?;
    let open: Vec<_> = work.open().into_iter().map(|item| &item.id).collect();
    let mut findings: Vec<_> = work
        .flaws
        .iter()
        .filter(|flaw| flaw.hides)
        .map(|flaw| {
            Finding::warning(
                "preflight/open-work",
                format!("some work cannot be read: {}", flaw.error),
            )
        })
        .collect();
    if !open.is_empty() {
        let message = format!(
            "the release leaves out {}; `yoke state status` shows where that stands",
            some_of(&open)
        );
        findings.push(Finding::warning("preflight/open-work", message));
    }
    Ok((format!("{} open", count(open.len(), "item")), findings))
}

/// The merges since the last tag that the gate had not passed.
fn overrides(repo: &Repo, workspace: &Workspace, head: Oid) -> Checked {
    let tag = last_tag(repo, head);
    let released = tag
        .as_ref()
        .map(|name| repo.resolve(&format!("refs/tags/{name}")))
        .transpose()?;
    let tagged_at = released
        .map(|commit| {
            repo.git()
                .find_commit(commit)
                .map(|commit| commit.time().seconds())
        })
        .transpose()?;
    let mut findings = Vec::new();
    for path in record::paths(workspace.files())? {
        let record = Record::read(workspace.files(), &path)?;
        for entry in record.entries(record::is_brief)? {
            let Event::Merge {
                commit,
                by,
                route: route @ (Route::Overridden | Route::Bypassed),
                ..
            } = &entry.event
            else {
                continue;
            };
            let is_old = match (
                commit.as_ref().and_then(|commit| repo.resolve(commit).ok()),
                released,
            ) {
                (Some(commit), Some(released)) => repo.contains(released, commit),
                _ => tagged_at.is_some_and(|seconds| entry.at.as_second() <= seconds),
            };
            if !is_old {
                let how = if *route == Route::Overridden {
                    "on an override"
                } else {
                    "past the gate"
                };
                let (id, commit) = (
                    record.id(),
                    commit
                        .as_deref()
                        .map_or(String::new(), |id| format!(" as {}", short(id))),
                );
                let message = format!(
                    "{by} merged {id}{commit} {how}; read `yoke state log {id}` before you release it"
                );
                findings.push(Finding::warning("preflight/override", message));
            }
        }
    }
    Ok((
        format!(
            "{} since {}",
            findings.len(),
            tag.as_deref().unwrap_or("the start")
        ),
        findings,
    ))
}

fn last_tag(repo: &Repo, head: Oid) -> Option<String> {
    let git = repo.git();
    let commit = git.find_object(head, None).ok()?;
    let described = commit
        .describe(git2::DescribeOptions::new().describe_tags())
        .ok()?;
    described
        .format(Some(git2::DescribeFormatOptions::new().abbreviated_size(0)))
        .ok()
}
