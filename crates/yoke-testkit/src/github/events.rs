//! The events that start a workflow. Each is a picture of the moment it was made, and may be delivered late.

use super::bodies::with;
use super::{Group, Hub, OWNER};
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Event {
    /// `GITHUB_EVENT_NAME`.
    pub name: String,
    pub payload: Value,
}

impl Hub {
    pub fn event(&self, name: &str, payload: Value) -> Event {
        let state = self.state();
        let common =
            json!({ "repository": state.repository(OWNER), "sender": state.user("agent") });
        Event {
            name: name.to_owned(),
            payload: with(common, payload),
        }
    }

    /// `name` is `pull_request`, `pull_request_target` or `pull_request_review`.
    pub fn pull_event(&self, name: &str, action: &str, number: u64) -> Event {
        let pull = self.pull(number);
        let state = self.state();
        let mut payload =
            json!({ "action": action, "number": number, "pull_request": state.pull(&pull) });
        if action == "synchronize"
            && let Some(push) = state
                .activity
                .iter()
                .rfind(|push| push.branch == pull.branch)
        {
            payload["sender"] = state.user(state.actor(push));
            payload["before"] = json!(push.before.map(|id| id.to_string()));
            payload["after"] = json!(push.after.to_string());
        }
        drop(state);
        self.event(name, payload)
    }

    pub fn comment_event(&self, id: u64) -> Event {
        let state = self.state();
        let comment = state
            .comments
            .iter()
            .find(|comment| comment.id == id)
            .unwrap();
        let pull = json!({ "url": state.api(format_args!("pulls/{}", comment.pull)) });
        let payload = json!({
            "action": "created", "issue": { "number": comment.pull, "pull_request": pull },
            "comment": state.comment(comment), "sender": state.user(&comment.author),
        });
        drop(state);
        self.event("issue_comment", payload)
    }

    /// `requested` or `completed`, as the run now stands.
    pub fn run_event(&self, id: u64) -> Event {
        let state = self.state();
        let run = state.runs.iter().find(|run| run.id == id).unwrap();
        let action = if run.conclusion.is_some() {
            "completed"
        } else {
            "requested"
        };
        let payload = json!({ "action": action, "workflow_run": state.workflow_run(run) });
        drop(state);
        self.event("workflow_run", payload)
    }

    /// A job of the gate's workflow has failed, which starts the sweep's.
    pub fn failed_job_event(&self) -> Event {
        let branch = self.state().default_branch.clone();
        let run = self.start_run("yoke.yml", "workflow_run", &branch);
        self.finish_run(run, "failure");
        self.run_event(run)
    }

    pub fn push_event(&self, branch: &str, before: &str) -> Event {
        let commits = self.commits(Some(before), branch).into_iter();
        let commits: Vec<_> = commits
            .map(|(id, message)| json!({ "id": id, "message": message }))
            .collect();
        let payload = json!({
            "ref": format!("refs/heads/{branch}"), "before": before, "after": self.tip(branch), "deleted": false,
            "head_commit": commits.last(), "commits": commits,
        });
        self.event("push", payload)
    }

    pub fn group_event(&self, group: &Group) -> Event {
        let group = json!({
            "head_sha": group.head, "head_ref": format!("refs/heads/{}", group.branch),
            "base_sha": group.base_commit, "base_ref": format!("refs/heads/{}", group.base),
        });
        self.event(
            "merge_group",
            json!({ "action": "checks_requested", "merge_group": group }),
        )
    }

    /// Its payload does not even name the repository.
    pub fn schedule_event(&self) -> Event {
        Event {
            name: "schedule".into(),
            payload: json!({ "schedule": "17 * * * *" }),
        }
    }
}
