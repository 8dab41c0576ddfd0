//! Finds out who pushed to a pull request, and who set its bot to work.
//!
//! Each one found gets a line in the record: a forge can forget, and an event comes only once.

use super::conversation::{has_weight, is_command};
use crate::Gate;
use crate::decide::facts::Facts;
use anyhow::Result;
use std::collections::HashSet;
use yoke_checks::TrustedBase;
use yoke_core::change::{Delta, Oid, Repo};
use yoke_core::domain::{Account, Attestation, Contribution, PullRequest};
use yoke_core::policy::gate::Author;
use yoke_forge::{Forge, LineComment, Push, PushLog};
use yoke_plans::trail::Event;

/// These work on a schedule, so their assignees and those who mention them are reviewers.
const UNPROMPTED_BOTS: [&str; 3] = ["dependabot[bot]", "renovate[bot]", "github-actions[bot]"];

/// Takes in the authors that earlier runs recorded.
pub(super) fn recall(facts: &mut Facts) {
    let mut authors = facts.authors.clone();
    for entry in facts.lines() {
        if let Event::Author { by, how } = &entry.event {
            authors.add(by, *how);
        }
    }
    facts.authors = authors;
}

/// Asks the forge. What it cannot tell becomes the attestation of `facts.authors`.
pub(super) fn look_up(gate: &Gate, base: &TrustedBase, pull: &PullRequest, facts: &mut Facts) {
    // Under this setting an author's approval is as good as any.
    if facts.approval.author == Author::Write && !base.policy.settings.names_authors() {
        return;
    }
    let attestation = match search(gate, base, pull, facts) {
        Ok(attestation) => attestation,
        Err(error) => Attestation::Unknown(format!("{error:#}")),
    };
    tracing::debug!(?attestation, "looked up the authors");
    facts.authors.attestation = attestation;
}

fn search(
    gate: &Gate,
    base: &TrustedBase,
    pull: &PullRequest,
    facts: &mut Facts,
) -> Result<Attestation> {
    let mut search = Search {
        forge: gate.forge,
        pull,
        base: base.tip(&pull.base)?,
        head: pull.head.oid()?,
        line_comments: None,
        wants_all: base.policy.settings.names_authors(),
        facts,
    };
    let attestation = search.ask_forge();
    // The event comes only once, so it counts even if the log cannot be read. One about commits
    // that the branch is known to hold no longer is left to the log.
    if let Some(push) = gate.push
        && gate
            .forge
            .repo()
            .try_contains(search.head, push.after)
            .unwrap_or(true)
    {
        search.credit(push)?;
    }
    attestation
}

struct Search<'a> {
    forge: &'a dyn Forge,
    pull: &'a PullRequest,
    /// The tip of the base branch.
    base: Oid,
    head: Oid,
    /// Read when the first push by a bot is met.
    line_comments: Option<Vec<LineComment>>,
    /// The settings name authors, so each run must know all of them, bots included.
    wants_all: bool,
    facts: &'a mut Facts,
}

impl Search<'_> {
    fn ask_forge(&mut self) -> Result<Attestation> {
        if !self.wants_all && !self.is_worth_asking() {
            return Ok(Attestation::Unknown("the forge was not asked".into()));
        }
        if takes_requests(&self.pull.author) {
            for requester in self.forge.bot_requesters(self.pull)? {
                self.add(&requester, Contribution::StartedBot);
            }
        }
        match self.forge.pushes(self.pull)? {
            Some(log) => self.read_log(&log),
            None => Ok(Attestation::EventsOnly),
        }
    }

    /// A new head is looked at while the forge still remembers its push. After that the answer
    /// matters only once somebody has spoken, or where an issue's writer may be among them.
    fn is_worth_asking(&self) -> bool {
        let facts = &self.facts;
        let mut recorded = facts.verdict_entries();
        let is_new_head = recorded.all(|entry| entry.head != self.pull.head);
        is_new_head
            || !facts.issues.is_empty()
            || facts.reviews.iter().any(has_weight)
            || facts.comments.iter().any(is_command)
    }

    fn read_log(&mut self, log: &PushLog) -> Result<Attestation> {
        let mut reached_start = !log.is_cut;
        for push in &log.newest_first {
            // All that was on the branch by then is in the base, and so no part of this change.
            if self.forge.repo().contains(self.base, push.after) {
                reached_start = true;
                break;
            }
            self.credit(push)?;
        }
        let head = self.head;
        let is_empty = self.forge.repo().contains(self.base, head);
        if !is_empty && log.newest_first.iter().all(|push| push.after != head) {
            return Ok(Attestation::Unknown(format!(
                "the forge does not say who pushed {}; run the gate again, or push a commit",
                self.pull.head.short()
            )));
        }
        if !reached_start {
            return Ok(Attestation::Unknown(
                "the branch has too many pushes to read; open the pull request from a new one"
                    .into(),
            ));
        }
        Ok(Attestation::Whole)
    }

    fn credit(&mut self, push: &Push) -> Result<()> {
        let mut people = vec![(push.by.clone(), Contribution::Pushed)];
        for caller in self.callers_of(&push.by)? {
            // Yoke's own summary may quote a mention.
            if !caller.bot {
                people.push((caller, Contribution::StartedBot));
            }
        }
        people.retain(|(person, _)| self.is_new(person));
        if people.is_empty() {
            return Ok(());
        }
        match self.only_updates(push) {
            Ok(true) => {}
            Ok(false) => {
                for (person, how) in &people {
                    self.add(person, *how);
                }
            }
            // In doubt they count as authors, but only for this run: the next may see the commits.
            Err(error) => {
                tracing::warn!(by = push.by.login.as_str(), "cannot read a push: {error:#}");
                for (person, how) in &people {
                    self.facts.authors.add(&person.login, *how);
                }
            }
        }
        Ok(())
    }

    /// Whoever called on the bot by name, as in `@claude fix the test`.
    fn callers_of(&mut self, bot: &Account) -> Result<Vec<Account>> {
        if !takes_requests(bot) {
            return Ok(Vec::new());
        }
        let mut callers = Vec::new();
        for comment in &self.facts.comments {
            if calls(&comment.body, &bot.login) {
                callers.push(comment.author.clone());
            }
        }
        for review in &self.facts.reviews {
            if calls(&review.body, &bot.login) {
                callers.push(review.author.clone());
            }
        }
        if self.line_comments.is_none() {
            self.line_comments = Some(self.forge.line_comments(self.pull.number)?);
        }
        for comment in self.line_comments.iter().flatten() {
            if calls(&comment.body, &bot.login) {
                callers.push(comment.author.clone());
            }
        }
        Ok(callers)
    }

    fn only_updates(&self, push: &Push) -> Result<bool> {
        let Some(before) = push.before else {
            return Ok(false);
        };
        for commit in [before, push.after] {
            self.forge
                .fetch_range(Some(self.pull.number), self.base, commit)?;
        }
        is_update(self.forge.repo(), self.base, before, push.after)
    }

    fn is_new(&self, person: &Account) -> bool {
        (self.wants_all || !person.bot)
            && !self.pull.author.is(&person.login)
            && !self.facts.authors.contains(&person.login)
    }

    fn add(&mut self, person: &Account, how: Contribution) {
        if !self.is_new(person) {
            return;
        }
        tracing::info!(
            login = person.login.as_str(),
            ?how,
            "found a further author"
        );
        self.facts.authors.add(&person.login, how);
        let by = person.login.clone();
        self.facts
            .remember(self.facts.entry(Event::Author { by, how }));
    }
}

/// Whether `after` holds just what git makes of `before` and a part of the base. That is so for
/// "Update branch", by merge or by rebase, and not for a merge with an edit or a conflict in it.
fn is_update(repo: &Repo, base: Oid, before: Oid, after: Oid) -> Result<bool> {
    let Some(taken_in) = repo.merge_base(base, after)? else {
        return Ok(false);
    };
    let Some(fork) = repo.merge_base(before, taken_in)? else {
        return Ok(false);
    };
    prefetch_for_merge(repo, fork, before, taken_in)?;
    let git = repo.git();
    let tree = |commit| git.find_commit(commit)?.tree();
    let merged = git.merge_trees(&tree(fork)?, &tree(before)?, &tree(taken_in)?, None)?;
    if merged.has_conflicts() {
        return Ok(false);
    }
    // Writing the merged tree would need every file's content.
    let difference = git.diff_tree_to_index(Some(&tree(after)?), Some(&merged), None)?;
    Ok(difference.deltas().len() == 0)
}

/// libgit2 cannot fetch. It reads the files that both sides changed, and to follow renames those
/// that either side added or deleted.
fn prefetch_for_merge(repo: &Repo, fork: Oid, ours: Oid, theirs: Oid) -> Result<()> {
    let own = repo.deltas(Some(fork), ours)?;
    let mut other = repo.deltas(Some(fork), theirs)?;
    let entries = own.iter().flat_map(Delta::sides);
    let touched: HashSet<_> = entries.map(|entry| &entry.path).collect();
    let has_deletion = own.iter().chain(&other).any(|delta| delta.new.is_none());
    other.retain(|delta| {
        let may_be_renamed = has_deletion && delta.sides().count() == 1;
        may_be_renamed || delta.sides().any(|entry| touched.contains(&entry.path))
    });
    repo.prefetch(own.iter().chain(&other).flat_map(Delta::sides))
}

fn takes_requests(account: &Account) -> bool {
    account.bot && !UNPROMPTED_BOTS.iter().any(|login| account.is(login))
}

/// People call `copilot-swe-agent[bot]` as `@copilot`, and `google-labs-jules[bot]` as `@jules`.
fn calls(text: &str, bot: &str) -> bool {
    let bot = bot.trim_end_matches("[bot]").to_lowercase();
    let text = text.to_lowercase();
    for (at, _) in text.match_indices('@') {
        // An e-mail address or a piece of code mentions nobody.
        if text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '`') {
            continue;
        }
        let rest = &text[at + 1..];
        let end = rest.find(|c: char| !c.is_alphanumeric() && !"-_/".contains(c));
        let name = rest[..end.unwrap_or(rest.len())].trim_end_matches(['-', '_']);
        if name == bot || bot.split('-').any(|part| part == name) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::calls;

    #[test]
    fn a_bot_is_called_by_its_login_or_a_word_of_it() {
        assert!(calls("@Copilot, fix the test", "copilot-swe-agent[bot]"));
        assert!(calls("Please do it,\n@claude[bot].", "claude[bot]"));
        for text in [
            "**@claude** fix it",
            "(@claude: fix it)",
            "_@claude_",
            "@claude,fix it",
        ] {
            assert!(calls(text, "claude[bot]"), "{text}");
        }
        assert!(!calls("Use `@claude`, or @claude/sdk", "claude[bot]"));
        assert!(!calls("@claudette should look", "claude[bot]"));
        assert!(!calls("claude did this; mail a@claude", "claude[bot]"));
    }
}
