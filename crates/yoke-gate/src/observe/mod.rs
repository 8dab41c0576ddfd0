//! Reads the forge and git into [`Facts`], and takes them through the decision core.

mod authors;
mod risk;

use super::decide::facts::Facts;
use super::decide::reply::Answer;
use super::decide::{commands, pending_commands, syntax, verified_author};
use super::ground::Ground;
use super::{Gate, decide, evidence, local, marker, memo};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use yoke_checks::CheckInput;
use yoke_core::change::{Change, Oid};
use yoke_core::domain::council::Opinion;
use yoke_core::domain::evidence::ARTIFACT;
use yoke_core::domain::{
    Attestation, CheckResult, Comment, Decision, PullRequest, Review, ReviewState,
};
use yoke_council::CouncilRun;
use yoke_forge::Forge;
use yoke_plans::trail::{Entry, Event, RecordedCommand, Trail};
use yoke_plans::work::{Class, Progress, Writes};
use yoke_secrets::Scanner;

/// What people can change on a pull request.
#[derive(Clone, PartialEq)]
pub(crate) struct Conversation {
    pub pull: PullRequest,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
}

impl Conversation {
    pub(crate) fn read(forge: &dyn Forge, pull: PullRequest) -> Result<Self> {
        Ok(Self {
            comments: forge.comments(pull.number)?,
            reviews: forge.reviews(pull.number)?,
            pull,
        })
    }

    /// Whether the two call for the same decision.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let commands = |side: &Self| -> Vec<Comment> {
            let said = side
                .comments
                .iter()
                .filter(|comment| !marker::is_yokes(comment));
            said.filter(|comment| !syntax::parse(&comment.body).is_empty())
                .cloned()
                .collect()
        };
        let verdicts = |side: &Self| -> Vec<_> {
            side.reviews
                .iter()
                .filter(|review| {
                    review.state != ReviewState::Commented
                        || !syntax::parse(&review.body).is_empty()
                })
                .map(|review| (review.id, review.state, review.body.clone()))
                .collect()
        };
        same_pull(&self.pull, &other.pull)
            && commands(self) == commands(other)
            && verdicts(self) == verdicts(other)
    }
}

/// Equal but for the base's tip, which every state commit moves.
pub(crate) fn same_pull(one: &PullRequest, other: &PullRequest) -> bool {
    PullRequest {
        base_commit: other.base_commit.clone(),
        ..one.clone()
    } == *other
}

/// One pull request, as one attempt sees it.
pub(crate) struct Scene {
    pub facts: Facts,
    pub trail: Trail,
    /// `None` if the change could not be read; a section of `facts.checks` then says why.
    pub case: Option<CheckInput>,
    pub answers: Vec<Answer>,
    /// Approved screenshots, to be committed with the record.
    pub baselines: Writes,
    /// The lines of `facts.history` that are recorded already.
    recorded: usize,
    scanner: Scanner,
}

impl Scene {
    /// The conversation and the record, without the change.
    pub(crate) fn set(
        forge: &dyn Forge,
        ground: &Ground,
        conversation: &Conversation,
    ) -> Result<Self> {
        let trail = ground.trail(forge)?;
        let mut history = trail.history(Some(conversation.pull.number))?;
        history.sort_by_key(|(_, entry)| entry.at);
        let scanner = Scanner::new(&ground.policy.secrets)?;
        let Conversation {
            mut pull,
            mut comments,
            mut reviews,
        } = conversation.clone();
        // Reasons and the branch's name go into the record.
        pull.proposal.branch = scanner.mask(&pull.proposal.branch);
        for comment in comments
            .iter_mut()
            .filter(|comment| !syntax::parse(&comment.body).is_empty())
        {
            comment.body = scanner.mask(&comment.body);
        }
        for review in &mut reviews {
            if !syntax::parse(&review.body).is_empty() {
                review.body = scanner.mask(&review.body);
            }
        }
        let settings = &ground.policy.settings;
        let mut facts = Facts {
            pull,
            comments,
            reviews,
            history,
            now: forge.now(),
            mode: settings.mode,
            approval: settings.approval.clone(),
            policy_commit: ground.policy_commit.to_string(),
            ..Facts::default()
        };
        // Until the change says otherwise, the lines go where this pull request's last one went.
        let own = || {
            facts
                .history
                .iter()
                .filter(|(_, entry)| entry.pr == Some(facts.pull.number))
        };
        let last = own()
            .rfind(|(_, entry)| entry.head == facts.pull.head)
            .or_else(|| own().next_back());
        facts.task = last
            .map(|(record, _)| record.clone())
            .filter(|record| *record != facts.record());
        authors::recall(&mut facts);
        Ok(Self {
            recorded: facts.history.len(),
            facts,
            trail,
            case: None,
            answers: Vec::new(),
            baselines: Writes::new(),
            scanner,
        })
    }

    /// The lines that this attempt adds.
    pub(crate) fn new_lines(&self) -> Vec<Entry> {
        self.facts.history[self.recorded..]
            .iter()
            .map(|(_, entry)| entry.clone())
            .collect()
    }

    /// Reads the change from `base` to the head. The outer error is the forge's, and may pass; the
    /// inner one is the change's own.
    pub(crate) fn read_case(
        &self,
        forge: &dyn Forge,
        ground: &Ground,
        pull: &PullRequest,
        base: Oid,
    ) -> Result<Result<CheckInput>> {
        let head =
            Oid::from_str(&pull.head).context("the forge named a head that is no commit id")?;
        forge.fetch_range(Some(pull.number), base, head)?;
        Ok(
            Change::between(forge.repo(), base, head).and_then(|change| {
                CheckInput::assemble(
                    change,
                    ground.policy.clone(),
                    ground.policy_commit,
                    self.trail.clone(),
                    pull.proposal.clone(),
                    None,
                )
            }),
        )
    }

    /// Everything up to the council: the change, the evidence, the checks and the commands.
    pub(crate) fn examine(
        &mut self,
        gate: &Gate,
        ground: &Ground,
        pull: &PullRequest,
        paid: &[Opinion],
    ) -> Result<()> {
        let case = ground
            .tip(&pull.base)
            .and_then(|base| self.read_case(gate.forge, ground, pull, base)?);
        // What is not about the change: the trail, the evidence's whereabouts, the teams.
        let mut footing: Vec<_> = memo::vanished(&self.facts).into_iter().collect();
        match case {
            Ok(mut case) => {
                describe(&case, &mut self.facts)?;
                footing.extend(evidence::gather(
                    gate,
                    &mut case,
                    &mut self.facts,
                    &self.scanner,
                )?);
                self.facts.risk = risk::of(&case);
                self.facts.checks = yoke_checks::run(&case, |_| true);
                self.case = Some(case);
            }
            Err(error) => footing.push(CheckResult::could_not_run(
                "change",
                self.scanner.mask(&format!("{error:#}")),
            )),
        }
        match ground.tip(&pull.base) {
            Ok(base) => authors::look_up(gate.forge, pull, base, None, &mut self.facts),
            Err(error) => {
                self.facts.authors.attestation = Attestation::Unknown(format!("{error:#}"));
            }
        }
        for opinion in paid {
            let event = Event::Opinion {
                opinion: opinion.clone(),
            };
            if self.facts.lines().all(|entry| entry.event != event) {
                self.facts.remember(self.facts.entry(event));
            }
        }
        if let Err(error) = self.look_up_people(gate.forge)? {
            self.facts.people.incomplete = true;
            footing.push(CheckResult::could_not_run("approval", format!("{error:#}")));
        }
        self.hear(gate.forge, ground)?;
        self.facts.checks.extend(match &self.case {
            Some(case) => yoke_checks::mask(case, footing),
            None => footing,
        });
        Ok(())
    }

    /// Looks up everyone whose word may count. The inner error is a team that the token cannot read.
    pub(crate) fn look_up_people(&mut self, forge: &dyn Forge) -> Result<Result<()>> {
        let facts = &mut self.facts;
        let commanders = pending_commands(facts)
            .into_iter()
            .map(|pending| pending.author);
        let reviewers = facts
            .reviews
            .iter()
            .filter(|review| {
                review.state != ReviewState::Commented || !syntax::parse(&review.body).is_empty()
            })
            .map(|review| review.author.clone());
        let author = facts.pull.fork.as_ref().map(|_| facts.pull.author.clone());
        let people = commanders
            .chain(reviewers)
            .chain(author)
            .filter(|account| !account.bot)
            .map(|account| account.login);
        let approvers = facts.commands().into_iter().filter(|given| {
            matches!(
                given.command,
                RecordedCommand::Approve | RecordedCommand::Override { .. }
            ) && verified_author(facts, given).is_some()
        });
        let logins: BTreeSet<_> = people
            .chain(approvers.map(|given| given.by.to_owned()))
            .map(|login| login.to_lowercase())
            .collect();
        for login in logins {
            facts
                .people
                .permissions
                .insert(login.clone(), forge.permission(&login)?);
        }
        let teams = facts
            .approval
            .teams
            .iter()
            .chain(facts.owners.keys().flatten())
            .filter(|name| name.contains('/'));
        for team in teams
            .map(|team| team.trim_start_matches('@').to_lowercase())
            .collect::<BTreeSet<_>>()
        {
            match forge.team(&team) {
                Ok(members) => facts.people.teams.insert(
                    team,
                    members.iter().map(|login| login.to_lowercase()).collect(),
                ),
                Err(error) => return Ok(Err(error)),
            };
        }
        Ok(Ok(()))
    }

    /// Hears the new commands, and runs the checks again if one of them changed the case.
    fn hear(&mut self, forge: &dyn Forge, ground: &Ground) -> Result<()> {
        let run = self
            .case
            .as_ref()
            .and_then(|case| evidence::recorded(case, &self.facts))
            .map(|(run, _)| run);
        self.answers = commands::apply(&mut self.facts, || {
            let (case, run) = self
                .case
                .as_ref()
                .zip(run)
                .ok_or("There are no screenshots to approve.")?;
            self.baselines =
                approved_images(forge, case, run).map_err(|error| format!("{error:#}"))?;
            Ok(self.baselines.keys().cloned().collect())
        });
        let heard = self.new_lines();
        let Some(case) = &mut self.case else {
            return Ok(());
        };
        let extensions = heard.iter().filter_map(|entry| match &entry.event {
            Event::Command {
                command: RecordedCommand::ExtendScope { files, .. },
                ..
            } => Some(files.clone()),
            _ => None,
        });
        let files: Vec<_> = extensions.flatten().collect();
        if !files.is_empty() {
            case.extend_scope(&files);
            self.facts.checks = yoke_checks::run(case, |_| true);
        }
        if !self.baselines.is_empty() {
            let with_images = |files| yoke_plans::trail::with_writes(files, &self.baselines);
            case.trail = Trail::open(
                &ground.policy,
                &with_images(self.trail.base()),
                self.trail.state().map(with_images).as_ref(),
            )?;
        }
        Ok(())
    }

    /// Convenes the council if the checks passed, and decides. With `hold`, no model is called.
    pub(crate) fn decide(
        &mut self,
        gate: &Gate,
        hold: Option<String>,
        paid: &mut Vec<Opinion>,
    ) -> Decision {
        let sitting = match (&self.case, decide::council_request(&self.facts)) {
            (Some(case), Some((checks, mut memory))) => {
                memory.hold = memory.hold.or(hold);
                local::convene(case, &checks, &memory, gate.models)
            }
            _ => CouncilRun::default(),
        };
        // The council may take minutes, and a command said meanwhile must not pass for an answer to its verdict.
        // The forge's clock is read from a reply; if none comes, the request before the commit fails too.
        if !sitting.fresh.is_empty() && gate.forge.pull(self.facts.pull.number).is_ok() {
            self.facts.now = gate.forge.now();
        }
        paid.extend(sitting.fresh.iter().cloned());
        decide::decide(&mut self.facts, &sitting)
    }
}

fn describe(case: &CheckInput, facts: &mut Facts) -> Result<()> {
    facts.placement = case.change.placement()?;
    facts.fingerprint.clone_from(&case.fingerprint);
    facts.task = case.item().map(|item| item.id.clone());
    facts.task_escalated = case
        .item()
        .is_some_and(|item| item.progress == Progress::Escalated);
    facts.high_security = case.security() == Class::High;
    for path in case.change.paths() {
        let owners = case.policy.owners.of(path);
        if !owners.is_empty() {
            facts
                .owners
                .entry(owners.to_vec())
                .or_insert_with(|| path.to_owned());
        }
    }
    Ok(())
}

fn approved_images(forge: &dyn Forge, case: &CheckInput, run: u64) -> Result<Writes> {
    let files = forge.artifact(run, ARTIFACT)?.context(
        "The screenshots have expired. Re-run the prove job, look at them, and comment again.",
    )?;
    let images = yoke_checks::ui::approve(case, &files)?;
    anyhow::ensure!(!images.is_empty(), "No screenshot is waiting for approval.");
    Ok(images)
}
