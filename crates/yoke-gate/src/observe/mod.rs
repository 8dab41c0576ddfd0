//! Reads the forge and git into [`Facts`], and takes them through the decision.

mod authors;
mod conversation;
pub(crate) mod evidence;
mod extends;
pub(crate) mod issues;
mod outline;
mod people;
mod risk;
mod rules;
mod shards;

pub(crate) use conversation::{Conversation, same_pull};
pub(crate) use people::look_up_permissions;

use crate::decide::facts::Facts;
use crate::decide::reply::Answer;
use crate::decide::{self, commands};
use crate::publish::summary::SummaryState;
use crate::{Gate, local};
use anyhow::{Context, Result};
use yoke_checks::{CheckInput, TrustedBase, settings};
use yoke_core::change::{Change, Oid};
use yoke_core::domain::council::Opinion;
use yoke_core::domain::evidence::ARTIFACT;
use yoke_core::domain::outline::Links;
use yoke_core::domain::text::clip;
use yoke_core::domain::{CheckName, CheckResult, Decision, PullRequest};
use yoke_core::policy::extends::Remote;
use yoke_core::policy::gate::Mode;
use yoke_core::policy::{Policy, council};
use yoke_council::CouncilRun;
use yoke_forge::Forge;
use yoke_plans::source::issues::IssueVersion;
use yoke_plans::trail::entry::About;
use yoke_plans::trail::{Entry, Event, RecordedCommand, Trail, with_writes};
use yoke_plans::work::{Class, Progress, Writes};
use yoke_secrets::Scanner;

/// How much of a title the record keeps.
const MAX_TITLE: usize = 200;

/// The policy and the branches' present tips, for a change into `base`.
pub(crate) fn trusted_base(
    forge: &dyn Forge,
    default_branch: &str,
    base: &str,
) -> Result<TrustedBase> {
    let remote = |remote: Remote| forge.settings_of(remote);
    let loader = settings::reading(&remote);
    TrustedBase::load(forge.repo(), default_branch, base, &loader, |names| {
        forge.fetch_branches(names)
    })
}

/// Likewise for a pull request. A layer of a stack is held to the rules of the stack's trunk.
pub(crate) fn trusted_base_of(forge: &dyn Forge, pull: &PullRequest) -> Result<TrustedBase> {
    let mut base = trusted_base(forge, &pull.default_branch, pull.target())?;
    if pull.trunk.is_some() {
        base.tips.extend(forge.fetch_branches(&[&pull.base])?);
    }
    // Each verdict would move its head, and so call for another.
    if base.state_branch == base.default_branch && pull.is_from_default_branch() {
        base.use_own_state_branch(|names| forge.fetch_branches(names))?;
    }
    Ok(base)
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadChangeError {
    /// The forge's fault, which a later run may not meet.
    #[error(transparent)]
    Fetch(anyhow::Error),
    /// The change's own fault, such as having too many commits.
    #[error(transparent)]
    Unreadable(anyhow::Error),
}

/// One pull request, as one attempt at reconciling it sees it.
pub(crate) struct Attempt {
    pub facts: Facts,
    pub trail: Trail,
    /// `None` if the change could not be read; a result in `facts.checks` then says why.
    pub input: Option<CheckInput>,
    pub answers: Vec<Answer>,
    /// Approved screenshots, to be committed with the record.
    pub baselines: Writes,
    /// How many lines of `facts.history` are in the record already.
    pub recorded: usize,
    pub scanner: Scanner,
}

impl Attempt {
    /// With the conversation and the record, and not yet the change.
    pub(crate) fn new(
        forge: &dyn Forge,
        base: &TrustedBase,
        conversation: &Conversation,
    ) -> Result<Self> {
        let trail = base.trail()?;
        let mut history = trail.history(Some(conversation.pull.number))?;
        history.sort_by_key(|(_, entry)| entry.at);
        let scanner = Scanner::new(&base.policy.secrets)?;
        let conversation = conversation.masked(&scanner);
        let mut facts = Facts {
            about: About {
                author: conversation.pull.author.login.clone(),
                title: clip(&scanner.mask(&conversation.pull.proposal.title), MAX_TITLE),
            },
            pull: conversation.pull,
            comments: conversation.comments,
            reviews: conversation.reviews,
            history,
            now: forge.now(),
            policy_commit: base.policy_commit.into(),
            ..Facts::default()
        };
        describe_policy(&base.policy, &mut facts)?;
        // Until the change says otherwise, new lines go where this pull request's last one went.
        facts.task = last_work_item(&facts);
        authors::recall(&mut facts);
        Ok(Self {
            recorded: facts.history.len(),
            facts,
            trail,
            input: None,
            answers: Vec::new(),
            baselines: Writes::new(),
            scanner,
        })
    }

    /// The lines that this attempt adds to the record.
    pub(crate) fn new_lines(&self) -> Vec<Entry> {
        let new = &self.facts.history[self.recorded..];
        new.iter().map(|(_, entry)| entry.clone()).collect()
    }

    pub(crate) fn has_new_lines(&self) -> bool {
        self.facts.history.len() > self.recorded
    }

    /// The change from the commit `onto` to the head.
    pub(crate) fn read_change(
        &self,
        forge: &dyn Forge,
        base: &TrustedBase,
        pull: &PullRequest,
        onto: Oid,
    ) -> Result<CheckInput, ReadChangeError> {
        let head = pull
            .head
            .oid()
            .context("the forge named a head that is no commit id")
            .map_err(ReadChangeError::Fetch)?;
        forge
            .fetch_range(Some(pull.number), onto, head)
            .map_err(ReadChangeError::Fetch)?;
        let mut change =
            Change::between(forge.repo(), onto, head).map_err(ReadChangeError::Unreadable)?;
        change.is_promotion = pull.is_from_default_branch();
        CheckInput::assemble(
            change,
            base.policy.clone(),
            base.policy_commit,
            self.trail.clone(),
            pull.proposal.clone(),
            None,
        )
        .map_err(ReadChangeError::Unreadable)
    }

    /// Everything up to the council: the change, the evidence, the checks and the commands.
    /// `paid` holds the opinions that an earlier attempt bought and could not record.
    pub(crate) fn examine(
        &mut self,
        gate: &Gate,
        base: &TrustedBase,
        pull: &PullRequest,
        paid: &[Opinion],
    ) -> Result<()> {
        // What is not about the change itself: the trail, the evidence's whereabouts, the teams.
        let mut own_results = Vec::new();
        if !SummaryState::read(&self.facts.comments).is_in_record(&self.facts) {
            own_results.push(CheckResult::could_not_run(
                CheckName::TRAIL,
                format!(
                    "lines that were recorded for this pull request are gone from the trail. Restore the branch that held them, `{}`.",
                    base.state_branch
                ),
            ));
        }
        match self.read_open_change(gate, base, pull) {
            Ok((mut input, issues)) => {
                describe(&input, &mut self.facts)?;
                issues::record(issues, &mut self.facts, &self.scanner);
                let evidence = evidence::gather(gate, &mut input, &mut self.facts, &self.scanner)?;
                own_results.extend(evidence);
                self.input = Some(input);
            }
            Err(error) => {
                let reason = self.scanner.mask(&format!("{error:#}"));
                own_results.push(CheckResult::could_not_run(CheckName::CHANGE, reason));
            }
        }
        self.keep_opinions(paid);

        // Weighing an issue has looked them up already.
        if self.facts.issues.is_empty() {
            authors::look_up(gate, base, pull, &mut self.facts);
        }
        if let Some(input) = &mut self.input {
            input.authors = self.facts.authors.all();
            if let Some(authors) = &mut input.authors {
                authors.push(pull.author.login.clone());
            }
            self.facts.outline = outline::of(input, &self.facts, &self.scanner);
            self.facts.checks = run_checks(input, &self.facts.outline.links);
            describe_risk(input, &mut self.facts)?;
        }
        people::look_up_permissions(gate.forge, &mut self.facts)?;
        let teams = people::look_up_teams(gate.forge, &mut self.facts);
        if let Err(error) = teams.and(people::look_up_addresses(gate.forge, &mut self.facts)) {
            own_results.push(CheckResult::could_not_run(
                CheckName::APPROVAL,
                format!("{error:#}"),
            ));
        }
        self.take_commands(gate.forge);
        self.apply_commands(base)?;

        if let Some(input) = &self.input {
            own_results = yoke_checks::mask(input, own_results);
        }
        self.facts.checks.extend(own_results);
        Ok(())
    }

    /// With the issues that it names, since their text is part of its fingerprint.
    fn read_open_change(
        &mut self,
        gate: &Gate,
        base: &TrustedBase,
        pull: &PullRequest,
    ) -> Result<(CheckInput, Vec<IssueVersion>)> {
        let mut input = self.read_change(gate.forge, base, pull, base.tip(&pull.base)?)?;
        extends::refuse_unless_mended(gate.forge, &input)?;
        let issues = issues::bind(gate.forge, &mut input, &mut self.facts, |facts| {
            authors::look_up(gate, base, pull, facts);
        });
        Ok((
            input,
            issues.context("cannot read the issues that it names")?,
        ))
    }

    fn keep_opinions(&mut self, paid: &[Opinion]) {
        for opinion in paid {
            let event = Event::Opinion {
                opinion: Box::new(opinion.clone()),
            };
            if self.facts.lines().all(|entry| entry.event != event) {
                self.facts.remember(self.facts.entry(event));
            }
        }
    }

    fn take_commands(&mut self, forge: &dyn Forge) {
        let input = self.input.as_ref();
        let evidence = input.and_then(|input| evidence::recorded(input, &self.facts));
        self.answers = commands::apply(&mut self.facts, || {
            let (Some(input), Some(evidence)) = (input, &evidence) else {
                return Err("There are no screenshots to approve.".into());
            };
            self.baselines = approved_images(forge, input, evidence.run)
                .map_err(|error| format!("{error:#}"))?;
            Ok(self.baselines.keys().cloned().collect())
        });
    }

    /// A wider scope and approved screenshots count in the very run that records them.
    fn apply_commands(&mut self, base: &TrustedBase) -> Result<()> {
        let mut added_to_scope = Vec::new();
        for entry in self.new_lines() {
            if let Event::Command { command, .. } = entry.event
                && let RecordedCommand::ExtendScope { files, .. } = command
            {
                added_to_scope.extend(files);
            }
        }
        let Some(input) = &mut self.input else {
            return Ok(());
        };
        if !added_to_scope.is_empty() {
            input.extend_scope(&added_to_scope);
            self.facts.checks = run_checks(input, &self.facts.outline.links);
        }
        if !self.baselines.is_empty() {
            let on_default = with_writes(self.trail.base(), &self.baselines);
            let state = self.trail.state();
            let on_state = state.map(|files| with_writes(files, &self.baselines));
            input.trail = Trail::open(&base.policy, &on_default, on_state.as_ref())?;
        }
        Ok(())
    }

    /// Convenes the council if the checks passed, and decides. With `hold`, no model is called.
    /// The opinions that it buys are added to `paid`.
    pub(crate) fn decide(
        &mut self,
        gate: &Gate,
        hold: Option<String>,
        paid: &mut Vec<Opinion>,
    ) -> Decision {
        let mut council = CouncilRun::default();
        if let Some(input) = &self.input
            && let Some((checks, mut memory)) = decide::council_request(&self.facts)
        {
            memory.hold = memory.hold.or(hold);
            if gate.forge.is_local() {
                // A person started this run, and has no comment with which to ask for another try.
                for opinion in &mut memory.opinions {
                    opinion.failure = None;
                }
            }
            council = local::convene(input, &checks, &memory, gate.models);
        }
        // The council may take minutes, and a command given meanwhile must not pass for an answer
        // to its verdict. The forge's clock is read from a reply; if none comes, the request
        // before the commit fails too.
        if !council.fresh.is_empty() && gate.forge.pull(self.facts.pull.number).is_ok() {
            self.facts.now = gate.forge.now();
        }
        paid.extend(council.fresh.iter().cloned());
        decide::decide(&mut self.facts, &council)
    }
}

/// The work item whose record took the last line about this head, or else the last line at all.
fn last_work_item(facts: &Facts) -> Option<String> {
    let mut own: Vec<_> = facts.history.iter().collect();
    own.retain(|(_, entry)| entry.pr == Some(facts.pull.number));
    let on_head = own.iter().rfind(|(_, entry)| entry.head == facts.pull.head);
    let (record, _) = on_head.or(own.last())?;
    // A record named for the pull request belongs to no work item.
    if *record == facts.record() {
        return None;
    }
    Some(record.clone())
}

fn run_checks(input: &CheckInput, links: &Links) -> Vec<CheckResult> {
    let mut checks = yoke_checks::run(input, |_| true);
    for proof in checks.iter_mut().filter_map(|check| check.lines.as_mut()) {
        proof.urls.clone_from(&links.files);
    }
    checks
}

/// Copies what the decision needs to know of the settings.
pub(crate) fn describe_policy(policy: &Policy, facts: &mut Facts) -> Result<()> {
    let settings = &policy.settings;
    // Settings that could not be read may enforce any rule.
    facts.mode = match policy.unread() {
        Some(_) => Mode::Enforce,
        None => settings.mode,
    };
    facts.enforce.clone_from(&settings.enforce);
    facts.approval.clone_from(&settings.approval);
    facts.escalation.clone_from(&settings.escalation);
    facts.has_own_council = policy.source.has(council::FILE)?;
    if let Some(commit) = policy.extended.as_ref().and_then(|it| it.commit.as_ref()) {
        facts.extends_commit.clone_from(commit);
    }
    Ok(())
}

/// Works out what decides whether the change needs a person. `facts` has its checks by now.
pub(crate) fn describe_risk(input: &CheckInput, facts: &mut Facts) -> Result<()> {
    facts.risk = risk::of(input);
    facts.rule_fits = rules::fits(input, &facts.checks)?;
    Ok(())
}

/// Copies what the decision needs to know of the change.
fn describe(input: &CheckInput, facts: &mut Facts) -> Result<()> {
    let item = input.item();
    facts.fingerprint.clone_from(&input.fingerprint);
    facts.task = item.map(|item| item.id.clone());
    facts.task_escalated = item.is_some_and(|item| item.progress == Progress::Escalated);
    facts.high_security = input.security() == Class::High;
    facts.placement = input.change.placement()?;
    for path in input.change.paths() {
        let owners = input.policy.owners.of(path);
        if !owners.is_empty() && !facts.owners.contains_key(owners) {
            facts.owners.insert(owners.to_vec(), path.to_owned());
        }
    }
    Ok(())
}

fn approved_images(forge: &dyn Forge, input: &CheckInput, run: u64) -> Result<Writes> {
    anyhow::ensure!(
        run != evidence::LOCAL_RUN,
        "The gate was given this evidence as a folder, and has not kept the screenshots. Approve them with `yoke baselines approve --from FOLDER`."
    );
    let files = forge.artifact(run, ARTIFACT)?.context(
        "The screenshots have expired. Re-run the prove job, look at them, and comment again.",
    )?;
    let images = yoke_checks::ui::approve(input, &files)?;
    anyhow::ensure!(!images.is_empty(), "No screenshot is waiting for approval.");
    Ok(images)
}
