//! Whether the repository is ready for a release.

mod remote;
mod version;

use anyhow::Result;
use remote::Remote;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Finding, Message, Note, Report, short};
use yoke_core::message;
use yoke_core::rules::{self, Rule};
use yoke_plans::trail::record::{self, Record};
use yoke_plans::trail::{Event, Route, Workspace};
use yoke_plans::work::{Work, some_of};

/// The version, if one was found, and a result for each check.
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
    let mut checks = vec![
        checked("tree", clean(&repo)),
        checked("branch", on_default(&repo, default.as_deref())),
        match &remote {
            Ok(remote) => checked("remote", remote::level(&repo, remote.as_ref(), head)),
            Err(reason) => CheckResult::could_not_run("remote", reason),
        },
        checked("version", found),
    ];
    checks.extend(match &version {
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
    checks.extend([trail, checked("work", open_work(&workspace)), overrides]);
    Ok((version, Report::of(checks)))
}

/// What to say if nothing is wrong, and what is.
type Checked = Result<(String, Vec<Finding>)>;

fn fine(said: impl Into<String>) -> Checked {
    Ok((said.into(), Vec::new()))
}

fn blocked(rule: Rule, message: Message) -> Checked {
    Ok((String::new(), vec![Finding::new(rule, message)]))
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
    let message = message!(
        "preflight-dirty",
        "there are uncommitted changes in {paths}; commit or stash them",
        paths = some_of(&paths)
    );
    blocked(rules::PREFLIGHT_DIRTY, message)
}

fn on_default(repo: &Repo, default: Option<&str>) -> Checked {
    let Some(default) = default else {
        anyhow::bail!("the default branch is unknown; run `git remote set-head origin --auto`");
    };
    let message = match repo.branch_name("HEAD") {
        Some(branch) if branch == default => return fine(format!("on {branch}")),
        Some(branch) => message!(
            "preflight-branch",
            "you are on `{branch}`; run `git switch {default}`",
            branch,
            default
        ),
        None => message!(
            "preflight-detached",
            "you are on no branch; run `git switch {default}`",
            default
        ),
    };
    blocked(rules::PREFLIGHT_BRANCH, message)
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
    let mut findings = Vec::new();
    for flaw in work.flaws.iter().filter(|flaw| flaw.hides) {
        let message = message!(
            "preflight-unreadable-work",
            "some work cannot be read: {error}",
            error = flaw.error
        );
        findings.push(Finding::new(rules::PREFLIGHT_OPEN_WORK, message));
    }
    if !open.is_empty() {
        let message = message!(
            "preflight-open-work",
            "the release leaves out {items}; `yoke state status` shows where that stands",
            items = some_of(&open)
        );
        findings.push(Finding::new(rules::PREFLIGHT_OPEN_WORK, message));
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
                let message = unpassed_merge(by, &record.id(), commit.as_deref(), *route);
                findings.push(Finding::new(rules::PREFLIGHT_OVERRIDE, message));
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

fn unpassed_merge(by: &str, id: &str, commit: Option<&str>, route: Route) -> Message {
    let merged = match commit {
        Some(commit) => format!("{id} as {}", short(commit)),
        None => id.to_owned(),
    };
    if route == Route::Overridden {
        message!(
            "preflight-overridden",
            "{by} merged {merged} on an override; read `yoke state log {id}` before you release it",
            by,
            merged,
            id
        )
    } else {
        message!(
            "preflight-bypassed",
            "{by} merged {merged} past the gate; read `yoke state log {id}` before you release it",
            by,
            merged,
            id
        )
    }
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
