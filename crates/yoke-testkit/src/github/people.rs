//! What people and workflows do on GitHub, and what they see there. A fork's branch is written `owner:branch`.

use super::git::oid;
use super::{
    ACTIONS, Artifact, CheckRun, Comment, Edit, Hub, Pull, Review, State, Status, WorkflowRun,
};
use git2::Oid;
use serde_json::json;
use std::io::Write;

impl State {
    #[track_caller]
    fn resolve(&self, name: &str) -> Oid {
        self.git
            .resolve(name)
            .unwrap_or_else(|| panic!("no branch or commit {name}"))
    }

    /// GitHub may point old reviews at the new head, as if their authors had seen it.
    fn rewrite_head(&mut self, number: u64, head: Oid) -> String {
        self.move_branch(&self.pulls[&number].branch.clone(), head);
        self.reviews
            .iter_mut()
            .filter(|review| review.pull == number)
            .for_each(|review| review.commit = head.to_string());
        head.to_string()
    }

    fn displace_checks(&mut self, commit: &str) {
        let posted = self
            .check_runs
            .iter_mut()
            .filter(|run| run.commit == commit && run.author == ACTIONS);
        posted.for_each(|run| run.displaced = true);
    }
}

/// Pushes, which protection does not stop, and reading them back.
impl Hub {
    /// Commits these files to a branch, which starts from the default branch if it is new. Gives the commit.
    pub fn push(&self, branch: &str, message: &str, files: &[(&str, &str)]) -> String {
        let edits = files
            .iter()
            .map(|(path, text)| (path.to_string(), Some((0o100644, text.as_bytes().to_vec()))));
        self.push_edits(branch, message, &edits.collect::<Vec<_>>())
    }

    pub fn push_edits(&self, branch: &str, message: &str, edits: &[Edit]) -> String {
        let now = self.state().tick();
        self.push_dated(branch, message, edits, now)
    }

    /// With whatever date the committer cares to claim.
    pub fn push_dated(&self, branch: &str, message: &str, edits: &[Edit], date: i64) -> String {
        let mut state = self.state();
        let parent = state
            .git
            .tip(branch)
            .or_else(|| state.git.tip(&state.default_branch));
        let commit = state.git.commit(
            "Someone",
            date,
            message,
            state.git.apply(parent, edits),
            parent.as_slice(),
        );
        state.move_branch(branch, commit);
        commit.to_string()
    }

    /// Every push that `pushes` makes is by `login`.
    pub fn pushing_as<T>(&self, login: &str, pushes: impl FnOnce() -> T) -> T {
        self.state().pusher = Some(login.to_owned());
        let result = pushes();
        self.state().pusher = None;
        result
    }

    /// Makes or force-pushes a branch.
    #[track_caller]
    pub fn set_branch(&self, branch: &str, to: &str) {
        let mut state = self.state();
        state.tick();
        let commit = state.resolve(to);
        state.move_branch(branch, commit);
    }

    pub fn delete_branch(&self, branch: &str) {
        self.state().git.delete_branch(branch);
    }

    /// Pushes a merge of `other` into `branch`, with these further edits in the merge commit itself.
    pub fn push_merge(&self, branch: &str, other: &str, edits: &[Edit]) -> String {
        let mut state = self.state();
        let (now, parents) = (state.tick(), [state.resolve(branch), state.resolve(other)]);
        let tree = state
            .git
            .merged_tree(parents[0], parents[1])
            .expect("a conflict");
        let tree = state.git.apply(
            Some(state.git.commit("Someone", now, "Merge", tree, &parents)),
            edits,
        );
        let commit = state
            .git
            .commit("Someone", now, &format!("Merge {other}"), tree, &parents);
        state.move_branch(branch, commit);
        commit.to_string()
    }

    /// Rebases the pull request onto its base. Its reviews then name the new head.
    pub fn rebase(&self, number: u64) -> String {
        let mut state = self.state();
        let (now, pull) = (state.tick(), state.pulls[&number].clone());
        let head = state
            .git
            .rebase(state.resolve(&pull.base), oid(&pull.head), now)
            .expect("a conflict");
        state.rewrite_head(number, head)
    }

    /// Merges the base into the pull request. Its reviews then name the new head.
    pub fn update_branch(&self, number: u64) -> String {
        let pull = self.pull(number);
        let head = self.push_merge(&pull.branch, &pull.base, &[]);
        self.state().rewrite_head(number, oid(&head))
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        self.state().git.tip(branch).map(|id| id.to_string())
    }

    /// A file on a branch or at a commit.
    pub fn file(&self, at: &str, path: &str) -> Option<String> {
        let state = self.state();
        state
            .git
            .read(state.git.resolve(at)?, path)
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The paths that `at` changed since it left `since`, or all its paths.
    #[track_caller]
    pub fn paths(&self, since: Option<&str>, at: &str) -> Vec<String> {
        let state = self.state();
        state
            .git
            .changed(since.map(|since| state.resolve(since)), state.resolve(at))
    }

    /// The id and message of each commit that `at` has and `since` lacks, oldest first.
    #[track_caller]
    pub fn commits(&self, since: Option<&str>, at: &str) -> Vec<(String, String)> {
        let state = self.state();
        let range = state
            .git
            .range(since.map(|since| state.resolve(since)), state.resolve(at));
        range
            .into_iter()
            .map(|id| (id.to_string(), state.git.message(id)))
            .collect()
    }
}

/// Pull requests and their conversation.
impl Hub {
    /// Opens a pull request into the default branch, and gives its number.
    pub fn open(&self, author: &str, branch: &str, title: &str) -> u64 {
        let mut state = self.state();
        state.tick();
        // A branch that git itself pushed has left no activity yet.
        if state.activity.iter().all(|push| push.branch != branch)
            && let Some(tip) = state.git.tip(branch)
        {
            state.git.delete_branch(branch);
            state.move_branch(branch, tip);
        }
        let [author, branch, title, base] =
            [author, branch, title, &state.default_branch].map(str::to_owned);
        state.add_pull(Pull {
            author,
            branch,
            title,
            base,
            ..Pull::default()
        })
    }

    pub fn pull(&self, number: u64) -> Pull {
        self.state().pulls[&number].clone()
    }

    pub fn head(&self, number: u64) -> String {
        self.pull(number).head
    }

    /// Changes its title, body, base or draft flag.
    pub fn edit(&self, number: u64, change: impl FnOnce(&mut Pull)) {
        let mut state = self.state();
        let now = state.tick();
        let pull = state.pulls.get_mut(&number).unwrap();
        pull.updated_at = now;
        change(pull);
    }

    pub fn close(&self, number: u64) {
        self.edit(number, |pull| pull.closed_at = Some(pull.updated_at));
    }

    pub fn reopen(&self, number: u64) {
        self.edit(number, |pull| pull.closed_at = None);
        let head = self.head(number);
        let mut state = self.state();
        state.displace_checks(&head);
        state.follow_heads();
    }

    /// Gives the comment's id.
    pub fn comment(&self, number: u64, author: &str, body: &str) -> u64 {
        let mut state = self.state();
        state.tick();
        let id = state.add_comment(number, author, body).id;
        state.typed.insert(id);
        id
    }

    pub fn edit_comment(&self, id: u64, body: &str) {
        let mut state = self.state();
        let now = state.tick();
        let comment = state
            .comments
            .iter_mut()
            .find(|comment| comment.id == id)
            .unwrap();
        (comment.body, comment.updated_at, comment.edited) = (body.to_owned(), now, true);
    }

    pub fn delete_comment(&self, id: u64) {
        self.state().comments.retain(|comment| comment.id != id);
    }

    pub fn comments(&self, number: u64) -> Vec<Comment> {
        self.state()
            .comments
            .iter()
            .filter(|comment| comment.pull == number)
            .cloned()
            .collect()
    }

    /// Reviews the present head as `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED` or `PENDING`. Gives the id.
    pub fn review(&self, number: u64, author: &str, verdict: &str) -> u64 {
        self.edit(number, |_| ());
        let commit = self.head(number);
        let mut state = self.state();
        let (id, at, author) = (state.id(), state.clock, author.to_owned());
        state.reviews.push(Review {
            id,
            pull: number,
            author,
            state: verdict.into(),
            body: String::new(),
            commit,
            at,
        });
        id
    }

    /// Like [`Self::review`], with a text.
    pub fn review_saying(&self, number: u64, author: &str, verdict: &str, body: &str) -> u64 {
        let id = self.review(number, author, verdict);
        let mut state = self.state();
        let review = state.reviews.iter_mut().find(|review| review.id == id);
        review.unwrap().body = body.to_owned();
        id
    }

    pub fn assign(&self, number: u64, actor: &str, assignee: &str) {
        self.edit(number, |pull| pull.assignees.push(assignee.to_owned()));
        let mut state = self.state();
        let event = json!({ "event": "assigned", "actor": state.user(actor), "assignee": state.user(assignee) });
        state.timeline.entry(number).or_default().push(event);
    }

    /// `app` is `copilot-swe-agent`, or `copilot-pull-request-reviewer` for a review.
    pub fn start_copilot(&self, number: u64, actor: &str, app: &str) {
        let mut state = self.state();
        let event = json!({
            "event": "copilot_work_started", "actor": state.user(actor), "performed_via_github_app": { "slug": app },
        });
        state.timeline.entry(number).or_default().push(event);
    }

    pub fn dismiss(&self, review: u64) {
        self.state()
            .reviews
            .iter_mut()
            .find(|each| each.id == review)
            .unwrap()
            .state = "DISMISSED".into();
    }

    /// `admin`, `maintain`, `write`, `triage`, `read` or `none`.
    pub fn set_role(&self, login: &str, role: &str) {
        self.state()
            .roles
            .insert(login.to_lowercase(), role.to_owned());
    }

    /// The newest of that context.
    pub fn status(&self, commit: &str, context: &str) -> Option<Status> {
        self.state()
            .latest_statuses(commit)
            .into_iter()
            .find(|status| status.context == context)
            .cloned()
    }

    /// The newest of that name.
    pub fn check_run(&self, commit: &str, name: &str) -> Option<CheckRun> {
        self.state()
            .latest_checks(commit)
            .into_iter()
            .find(|run| run.name == name)
            .cloned()
    }
}

/// Workflows.
impl Hub {
    /// Starts a run of the workflow file on the branch's tip, and gives its id.
    #[track_caller]
    pub fn start_run(&self, workflow: &str, event: &str, branch: &str) -> u64 {
        let mut state = self.state();
        let (id, at, head) = (state.id(), state.tick(), state.resolve(branch).to_string());
        state.displace_checks(&head);
        let [workflow, event, branch] = [workflow, event, branch].map(str::to_owned);
        state.runs.push(WorkflowRun {
            id,
            workflow,
            event,
            branch,
            head,
            conclusion: None,
            at,
        });
        id
    }

    pub fn finish_run(&self, run: u64, conclusion: &str) {
        let mut state = self.state();
        let now = state.tick();
        let run = state.runs.iter_mut().find(|each| each.id == run).unwrap();
        (run.conclusion, run.at) = (Some(conclusion.to_owned()), now);
    }

    /// Gives the artifact's id.
    pub fn upload(&self, run: u64, name: &str, files: &[(&str, &[u8])]) -> u64 {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (path, bytes) in files {
            zip.start_file(*path, zip::write::SimpleFileOptions::default())
                .unwrap();
            zip.write_all(bytes).unwrap();
        }
        let mut state = self.state();
        // GitHub's do not rise with time, so here they fall.
        let id = 20_000_000_000 - state.id();
        let (at, zip) = (state.tick(), zip.finish().unwrap().into_inner());
        state.artifacts.push(Artifact {
            id,
            run,
            name: name.to_owned(),
            zip,
            expired: false,
            at,
        });
        id
    }

    /// From now on, lists show the runs as they are at present.
    pub fn freeze_run_lists(&self) {
        let mut state = self.state();
        state.indexed_runs = Some(state.runs.clone());
    }

    pub fn expire_artifacts(&self) {
        self.state()
            .artifacts
            .iter_mut()
            .for_each(|artifact| artifact.expired = true);
    }
}
