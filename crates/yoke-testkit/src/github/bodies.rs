//! The JSON in which GitHub shows its state. Links and counts that no gate reads are filler.

use super::git::oid;
use super::{
    ACTIONS, CheckRun, Comment, InlineComment, NAME, OWNER, Pull, Review, State, Status,
    WorkflowRun,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub(super) fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// The owner and the branch that `owner:branch` or `branch` names.
pub(super) fn owner_and_branch(branch: &str) -> (&str, &str) {
    branch.split_once(':').unwrap_or((OWNER, branch))
}

pub(super) fn with(mut value: Value, more: Value) -> Value {
    value
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    value
}

fn fill(mut value: Value, names: &str, filler: Value) -> Value {
    value.as_object_mut().unwrap().extend(
        names
            .split_whitespace()
            .map(|name| (name.to_owned(), filler.clone())),
    );
    value
}

/// Adds `id`, `node_id`, `url`, and a `NAME_url` for each name.
pub(super) fn linked(mut value: Value, id: u64, url: &str, names: &str) -> Value {
    for name in names.split_whitespace() {
        value[format!("{name}_url")] = json!(format!("{url}/{name}"));
    }
    with(
        value,
        json!({ "id": id, "node_id": format!("N_{id}"), "url": url }),
    )
}

fn id_of(name: &str) -> u64 {
    u64::from(crc32fast::hash(name.to_lowercase().as_bytes()))
}

impl State {
    pub(super) fn user(&self, login: &str) -> Value {
        // A deleted account.
        if login == "ghost" {
            return Value::Null;
        }
        let kind = if login.ends_with("[bot]") || login == "Copilot" {
            "Bot"
        } else {
            "User"
        };
        let user = json!({ "login": login, "type": kind, "site_admin": false, "gravatar_id": "" });
        let links = "avatar events followers following gists html organizations received_events repos starred subscriptions";
        linked(
            user,
            id_of(login),
            &format!("{}/users/{}", self.api_url(), escape(login)),
            links,
        )
    }

    fn association(&self, login: &str) -> &str {
        self.associations
            .get(login)
            .map_or("CONTRIBUTOR", String::as_str)
    }

    /// The App behind a bot's login.
    pub(super) fn integration(&self, login: &str) -> Value {
        let Some(slug) = login.strip_suffix("[bot]") else {
            return Value::Null;
        };
        let installed = self
            .app
            .as_ref()
            .filter(|app| app.slug == slug)
            .map(|app| app.id);
        let id = installed.unwrap_or(if login == ACTIONS {
            15368
        } else {
            id_of(login)
        });
        let app = json!({
            "slug": slug, "name": slug, "owner": self.user(OWNER), "description": "", "permissions": {}, "events": [],
            "created_at": time(0), "updated_at": time(0),
        });
        linked(
            app,
            id,
            &format!("{}/apps/{slug}", self.url),
            "external html",
        )
    }

    pub(super) fn repository(&self, owner: &str) -> Value {
        let (name, web) = (
            format!("{owner}/{NAME}"),
            format!("{}/{owner}/{NAME}", self.url),
        );
        let repo = json!({
            "name": NAME, "full_name": name, "owner": self.user(owner), "private": self.private, "fork": owner != OWNER,
            "default_branch": self.default_branch, "html_url": web, "clone_url": format!("{web}.git"),
        });
        let repo = fill(
            repo,
            "description homepage language license mirror_url",
            Value::Null,
        );
        let repo = fill(repo, "created_at updated_at pushed_at", json!(time(0)));
        let flags = "archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki";
        let counts = "forks forks_count network_count open_issues open_issues_count size stargazers_count \
                      subscribers_count watchers watchers_count";
        let links = "archive assignees blobs branches collaborators comments commits compare contents contributors \
                     deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment \
                     issue_events issues keys labels languages merges milestones notifications pulls releases ssh \
                     stargazers statuses subscribers subscription svn tags teams trees";
        let repo = fill(fill(repo, flags, json!(false)), counts, json!(0));
        linked(
            repo,
            id_of(&name),
            &format!("{}/repos/{name}", self.api_url()),
            links,
        )
    }

    /// As lists show it.
    pub(super) fn brief_pull(&self, pull: &Pull) -> Value {
        let side = |branch: &str, commit: &str| {
            let (owner, branch) = owner_and_branch(branch);
            let repo = if pull.fork_deleted && owner != OWNER {
                Value::Null
            } else {
                self.repository(owner)
            };
            json!({ "label": format!("{owner}:{branch}"), "ref": branch, "sha": commit, "user": self.user(owner), "repo": repo })
        };
        let url = self.api(format_args!("pulls/{}", pull.number));
        let links = "comments commits html issue review_comment review_comments self statuses";
        let body = json!({
            "number": pull.number, "title": pull.title, "body": Some(&pull.body).filter(|body| !body.is_empty()),
            "state": if pull.is_open() { "open" } else { "closed" }, "draft": pull.draft, "locked": false, "labels": [],
            "user": self.user(&pull.author), "author_association": self.association(&pull.author),
            "assignees": pull.assignees.iter().map(|login| self.user(login)).collect::<Vec<_>>(),
            "head": side(&pull.branch, &pull.head), "base": side(&pull.base, &pull.base_commit),
            "created_at": time(pull.created_at), "updated_at": time(pull.updated_at), "closed_at": pull.closed_at.map(time),
            "merged_at": pull.merged.as_ref().and(pull.closed_at).map(time),
            // Until the merge this names a test merge, which is on no branch.
            "merge_commit_sha": pull.merged.as_ref().map_or("7".repeat(40), |(commit, _)| commit.clone()),
            "html_url": self.web(format_args!("pull/{}", pull.number)),
            "_links": fill(json!({}), links, json!({ "href": url })),
        });
        let mut body = fill(body, "assignee auto_merge milestone", Value::Null);
        if let Some(trunk) = &pull.trunk {
            let tip = self.git.tip(trunk).unwrap().to_string();
            body["stack"] = json!({ "base": { "ref": trunk, "sha": tip } });
        }
        linked(
            body,
            9000 + pull.number,
            &url,
            "comments commits diff issue patch review_comment review_comments statuses",
        )
    }

    pub(super) fn pull(&self, pull: &Pull) -> Value {
        let (base, head) = (Some(oid(&pull.base_commit)), oid(&pull.head));
        let more = json!({
            "merged": pull.merged.is_some(), "merged_by": pull.merged.as_ref().map(|(_, by)| self.user(by)),
            "mergeable": null, "mergeable_state": "unknown", "maintainer_can_modify": false,
            "commits": self.git.range(base, head).len(), "changed_files": self.git.changed(base, head).len(),
            "comments": self.comments.iter().filter(|comment| comment.pull == pull.number).count(),
            "review_comments": self.inline.iter().filter(|comment| comment.pull == pull.number).count(),
        });
        fill(
            with(self.brief_pull(pull), more),
            "additions deletions",
            json!(0),
        )
    }

    pub(super) fn comment(&self, comment: &Comment) -> Value {
        let mut reactions =
            json!({ "url": self.api("reactions"), "total_count": comment.reactions.len() });
        for kind in super::api::REACTIONS {
            reactions[kind] = json!(
                comment
                    .reactions
                    .iter()
                    .filter(|(_, content)| content == kind)
                    .count()
            );
        }
        let body = json!({
            "body": comment.body, "user": self.user(&comment.author), "reactions": reactions,
            "author_association": self.association(&comment.author),
            "performed_via_github_app": self.integration(&comment.author),
            "created_at": time(comment.created_at), "updated_at": time(comment.updated_at),
            "html_url": self.web(format_args!("pull/{}#issuecomment-{}", comment.pull, comment.id)),
            "issue_url": self.api(format_args!("issues/{}", comment.pull)),
        });
        linked(
            body,
            comment.id,
            &self.api(format_args!("issues/comments/{}", comment.id)),
            "",
        )
    }

    fn on_pull(&self, pull: u64, id: u64, author: &str, more: Value) -> Value {
        let url = self.api(format_args!("pulls/{pull}"));
        let body = json!({
            "user": self.user(author), "author_association": self.association(author), "pull_request_url": url,
            "_links": fill(json!({}), "self html pull_request", json!({ "href": url })),
        });
        linked(with(body, more), id, &url, "html")
    }

    pub(super) fn review(&self, review: &Review) -> Value {
        let mut more =
            json!({ "state": review.state, "body": review.body, "commit_id": review.commit });
        if review.state != "PENDING" {
            more["submitted_at"] = json!(time(review.at));
        }
        self.on_pull(review.pull, review.id, &review.author, more)
    }

    pub(super) fn inline_comment(&self, comment: &InlineComment) -> Value {
        let more = json!({
            "pull_request_review_id": comment.review, "body": comment.body, "path": comment.path, "diff_hunk": "",
            "side": comment.side, "line": comment.line, "start_line": comment.start_line,
            "commit_id": comment.commit, "original_commit_id": comment.commit,
            "created_at": time(comment.created_at), "updated_at": time(comment.updated_at),
        });
        self.on_pull(comment.pull, comment.id, &comment.author, more)
    }

    /// As the combined status shows it, with no creator.
    pub(super) fn brief_status(&self, status: &Status) -> Value {
        let body = json!({
            "context": status.context, "state": status.state, "target_url": status.url,
            "description": Some(&status.description).filter(|text| !text.is_empty()),
            "created_at": time(status.at), "updated_at": time(status.at),
        });
        linked(
            body,
            status.id,
            &self.api(format_args!("statuses/{}", status.commit)),
            "avatar",
        )
    }

    pub(super) fn status(&self, status: &Status) -> Value {
        with(
            self.brief_status(status),
            json!({ "creator": self.user(&status.author) }),
        )
    }

    pub(super) fn check_run(&self, run: &CheckRun) -> Value {
        let url = self.api(format_args!("check-runs/{}", run.id));
        let body = json!({
            "name": run.name, "head_sha": run.commit, "external_id": run.external_id, "conclusion": run.conclusion,
            "status": if run.conclusion.is_some() { "completed" } else { "in_progress" },
            "started_at": time(run.at), "completed_at": run.conclusion.as_ref().map(|_| time(run.at)),
            "check_suite": { "id": id_of(&run.commit) }, "app": self.integration(&run.author), "pull_requests": [],
            "output": {
                "title": run.title, "summary": run.summary, "text": null,
                "annotations_count": run.annotations.len(), "annotations_url": format!("{url}/annotations"),
            },
        });
        linked(body, run.id, &url, "html details")
    }

    pub(super) fn workflow_run(&self, run: &WorkflowRun) -> Value {
        let (owner, branch) = owner_and_branch(&run.branch);
        let repo = json!({ "id": id_of(super::REPO), "name": NAME, "url": self.api("") });
        let minimal = |pull: &Pull| {
            let side =
                |branch: &str, commit: &str| json!({ "ref": branch, "sha": commit, "repo": repo });
            let (head, base) = (
                side(&pull.branch, &pull.head),
                side(&pull.base, &pull.base_commit),
            );
            linked(
                json!({ "number": pull.number, "head": head, "base": base }),
                9000 + pull.number,
                &self.api("pulls"),
                "",
            )
        };
        // Empty for a fork, and for a pull request that has been closed.
        let pulls = self
            .pulls
            .values()
            .filter(|pull| owner == OWNER && pull.is_open() && pull.branch == run.branch);
        let body = json!({
            "name": run.workflow, "display_title": run.workflow, "path": format!(".github/workflows/{}", run.workflow),
            "workflow_id": id_of(&run.workflow), "run_number": 1, "run_attempt": 1, "event": run.event,
            "status": if run.conclusion.is_some() { "completed" } else { "in_progress" }, "conclusion": run.conclusion,
            "head_branch": branch, "head_sha": run.head, "head_commit": null,
            "head_repository": self.repository(owner), "repository": self.repository(OWNER),
            "pull_requests": pulls.map(minimal).collect::<Value>(), "created_at": time(run.at), "updated_at": time(run.at),
            "html_url": self.web(format_args!("actions/runs/{}", run.id)),
        });
        let links = "artifacts cancel check_suite jobs logs rerun workflow";
        linked(
            body,
            run.id,
            &self.api(format_args!("actions/runs/{}", run.id)),
            links,
        )
    }

    pub(super) fn git_commit(&self, id: git2::Oid) -> Value {
        let link = |id: git2::Oid| json!({ "sha": id.to_string(), "url": self.api(format_args!("git/commits/{id}")), "html_url": self.web(id) });
        let repo = self.git.repo();
        let commit = repo.find_commit(id).unwrap();
        let author = commit.author();
        let who = json!({ "name": author.name().ok(), "email": author.email().ok(), "date": time(commit.time().seconds()) });
        let signed = self.signed.contains(&id);
        let verification =
            json!({ "verified": signed, "reason": if signed { "valid" } else { "unsigned" } });
        let more = json!({
            "node_id": "C", "author": who, "committer": who, "message": commit.message().ok(), "comment_count": 0,
            "tree": link(commit.tree_id()), "parents": commit.parent_ids().map(link).collect::<Value>(),
            "verification": fill(verification, "signature payload verified_at", Value::Null),
        });
        with(link(id), more)
    }

    pub(super) fn commit(&self, id: git2::Oid) -> Value {
        let inner = self.git_commit(id);
        let outer = json!({ "sha": inner["sha"], "node_id": "C", "parents": inner["parents"], "commit": inner });
        fill(
            fill(outer, "author committer", Value::Null),
            "url html_url comments_url",
            json!(self.web(id)),
        )
    }
}
