//! An interview that ends in Herder plans. The agent only reads and answers; Yoke writes, after a yes.
//!
//! Each turn is a fresh run of the agent, which gets all that was said before.

mod show;
mod turn;

use super::runner::{AgentFailed, Call, Phase, Runner, prompt};
use anyhow::{Result, bail};
use turn::{Answer, Question};
use yoke_core::change::Snapshot;
use yoke_core::domain::text::printable;
use yoke_core::input;
use yoke_core::output::text::{BAD, DIM, paint};
use yoke_plans::source::herder::{self, Folder, Place, Revised, Revision};

/// After this many, the agent has to propose.
const MAX_QUESTIONS: usize = 20;

pub trait Terminal {
    fn show(&self, text: &str);
    fn ask(&self, question: &str) -> Result<String>;
}

pub struct Interview<'a> {
    place: &'a Place,
    call: Call,
    revision: Revision,
    /// What the person wants; empty until they have said.
    wish: String,
    /// What has been said, as the agent is told it.
    transcript: String,
    questions: usize,
}

enum Turn {
    Question(Question),
    Proposal(Box<Proposal>),
}

struct Proposal {
    plans: Vec<String>,
    /// The whole new text of `CONTEXT.md`, if it changes.
    context: Option<String>,
    /// The file that it would replace.
    old_context: Option<Vec<u8>>,
    revised: Revised,
}

impl<'a> Interview<'a> {
    /// Fails now on whatever would keep the result from being written.
    pub fn new(place: &'a Place, runner: &Runner, revision: Revision, wish: &str) -> Result<Self> {
        let (_, folder) = present(place)?;
        let target = revision.target(&folder)?;
        for finding in folder.problems.error_findings() {
            // The plan that is being rewritten may be broken, or even V1.
            let is_in_target = target.is_some_and(|plan| finding.path.as_ref() == Some(&plan.path));
            if !is_in_target {
                bail!(
                    "the plans must be valid first; see `yoke plan validate`: {}",
                    finding.located_message()
                );
            }
        }
        runner.require(&[Phase::Grill])?;
        let call = runner
            .call(Phase::Grill, &place.root)
            .about(target.map_or("", |plan| &plan.id));
        Ok(Self {
            place,
            call,
            revision,
            wish: wish.to_owned(),
            transcript: String::new(),
            questions: 0,
        })
    }

    /// The paths written; `None` if the person said no.
    pub fn run(mut self, terminal: &dyn Terminal) -> Result<Option<Vec<String>>> {
        while self.wish.is_empty() && matches!(self.revision, Revision::Add) {
            self.wish = terminal.ask("What do you want to change?")?;
        }
        let brief = brief(
            self.place,
            &present(self.place)?.1,
            &self.revision,
            &self.wish,
        )?;
        loop {
            terminal.show(&format!(
                "\n{}\n",
                paint(
                    DIM,
                    &format!("Asking `{}`…", self.call.agent.program.name())
                )
            ));
            match self.next_turn(&brief) {
                Ok(Turn::Question(question)) => self.decide(&question, terminal)?,
                Ok(Turn::Proposal(proposal)) => match review(&proposal, terminal)? {
                    Reply::Yes => return self.write(&proposal).map(Some),
                    Reply::No => return Ok(None),
                    Reply::Change(wish) => {
                        let plans = [&proposal.plans[..], proposal.context.as_slice()]
                            .concat()
                            .join("\n\n");
                        self.transcript += &format!(
                            "You proposed:\n\n{plans}\n\nThe person wants this changed: {wish}\n\n"
                        );
                    }
                },
                Err(error) if error.is::<AgentFailed>() => {
                    terminal.show(&format!(
                        "{}: {}\n",
                        paint(BAD, "error"),
                        printable(&error.to_string())
                    ));
                    let reply =
                        terminal.ask("Ask the agent again? Your answers are kept. [y/N]")?;
                    if !matches!(reply.to_lowercase().as_str(), "y" | "yes") {
                        return Ok(None);
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn next_turn(&self, brief: &str) -> Result<Turn> {
        let spent = self.questions >= MAX_QUESTIONS;
        let transcript = if self.transcript.is_empty() {
            "Nothing yet.\n\n"
        } else {
            &self.transcript
        };
        let next = if spent {
            "Ask no more: propose the plans now."
        } else {
            "Ask the next question, or propose."
        };
        let question = format!("{brief}\n## The interview so far\n\n{transcript}{next}");
        self.call.ask(&question, |answer: Answer| {
            match (answer.question, answer.plans) {
                (Some(_), _) if spent => Err(next.to_owned()),
                (Some(question), plans) if plans.is_empty() => {
                    question.checked().map(Turn::Question)
                }
                (None, plans) if !plans.is_empty() => match self.propose(plans, answer.context) {
                    Ok(proposal) => Ok(Turn::Proposal(Box::new(proposal))),
                    Err(error) => Err(format!("{error:#}")),
                },
                _ => Err("give either one `question` or the `plans`".to_owned()),
            }
        })
    }

    fn decide(&mut self, question: &Question, terminal: &dyn Terminal) -> Result<()> {
        self.questions += 1;
        terminal.show(&show::question(self.questions, question));
        let reply = terminal.ask(&format!(
            "Choose 1-{}, or type your own answer [1]:",
            question.choices().count()
        ))?;
        self.transcript += &format!(
            "You asked: {}\nThe person decided: {}\n\n",
            question.text,
            question.meant_by(&reply)
        );
        Ok(())
    }

    /// What `plans` make of the folder as it is now, if that is valid and in shape.
    fn propose(&self, plans: Vec<String>, context: Option<String>) -> Result<Proposal> {
        let (mut files, folder) = present(self.place)?;
        let context_path = folder.context_path();
        let old_context = files.bytes(&context_path, input::MAX_FILE)?;
        let context = context.filter(|text| !text.trim().is_empty());
        let mut new_context = None;
        if let Some(text) = &context {
            let old = old_context.as_deref().unwrap_or_default();
            new_context = Some(input::encode_like(old, &format!("{}\n", text.trim())));
            files = files.edited([(context_path.clone(), new_context.clone())]);
        }
        let mut drafts = Vec::new();
        for (position, text) in (1..).zip(&plans) {
            let name = format!("draft {position}");
            let text = input::text(&name, format!("{}\n", text.trim()).as_bytes())?;
            drafts.push((name, text));
        }
        let mut revised = herder::revise(
            &files,
            &folder,
            &self.revision,
            &drafts,
            self.place.highest_ever()?,
        )?;
        if !revised.faults.is_empty() {
            let faults: String = revised
                .faults
                .iter()
                .map(|fault| format!("\n- {}", fault.located_message()))
                .collect();
            bail!("the plans would not be valid and in shape:{faults}");
        }
        revised
            .writes
            .extend(new_context.map(|bytes| (context_path, bytes)));
        Ok(Proposal {
            plans,
            context,
            old_context,
            revised,
        })
    }

    fn write(&self, agreed: &Proposal) -> Result<Vec<String>> {
        // The person may have read for a long time, and others may have edited the folder meanwhile.
        let Proposal {
            revised: now,
            old_context,
            ..
        } = self.propose(agreed.plans.clone(), agreed.context.clone())?;
        let would_overwrite = agreed.context.is_some() && old_context != agreed.old_context;
        if now.parts != agreed.revised.parts
            || now.replaced != agreed.revised.replaced
            || would_overwrite
        {
            bail!(
                "the plans in {} changed while you read, so nothing was written; start again",
                self.place.dir
            );
        }
        let mut written = self.place.init()?.written;
        self.place.write(&now.writes)?;
        written.retain(|path| !now.writes.contains_key(path));
        Ok(now.writes.into_keys().chain(written).collect())
    }
}

enum Reply {
    Yes,
    No,
    Change(String),
}

fn review(proposal: &Proposal, terminal: &dyn Terminal) -> Result<Reply> {
    let revised = &proposal.revised;
    terminal.show(&show::graph(revised));
    if let Some(text) = &proposal.context {
        terminal.show(&show::context(text));
    }
    loop {
        let reply = terminal
            .ask("Write these plans? yes, no, show (their full text), or say what to change:")?;
        match reply.to_lowercase().as_str() {
            "y" | "yes" => return Ok(Reply::Yes),
            "n" | "no" => return Ok(Reply::No),
            "s" | "show" => terminal.show(&show::texts(revised)),
            // Enter took the recommendations until here, so it may be pressed out of habit.
            "" => {}
            _ => return Ok(Reply::Change(reply)),
        }
    }
}

/// The files and the folder, as they would be after `yoke plan init`.
fn present(place: &Place) -> Result<(Snapshot, Folder)> {
    let missing = place
        .missing_files()?
        .into_iter()
        .map(|(path, bytes)| (path, Some(bytes)));
    let files = place.files().edited(missing);
    let folder = place.load_from(&files)?;
    Ok((files, folder))
}

fn brief(place: &Place, folder: &Folder, revision: &Revision, wish: &str) -> Result<String> {
    let next = format!("{:03}", herder::next_number(folder, place.highest_ever()?));
    let task = match (revision, revision.target(folder)?) {
        (_, None) => {
            format!("Plan new work, in as few plans as stay small. Number them from {next}.")
        }
        (Revision::Split(_), Some(plan)) => format!(
            "Split {} into two or more plans that together keep its promise, each leaving the project working. \
             The first keeps the number {}; number the others from {next}. Yoke rewires the plans that depend on it.",
            plan.path, plan.id
        ),
        (Revision::Rework(_), Some(plan)) => format!(
            "{} is blocked: {}. Settle what blocks it, and rewrite it as one plan with the same number and the same \
             `Depends on`.",
            plan.path, plan.reason
        ),
        (_, Some(plan)) => {
            format!(
                "Refine {}: find what it leaves open, and rewrite it as one plan with the same number.",
                plan.path
            )
        }
    };
    let head = place
        .repo
        .as_ref()
        .and_then(|repo| repo.resolve("HEAD").ok());
    let commit = head
        .unwrap_or(yoke_core::change::Oid::ZERO_SHA1)
        .to_string();
    let date = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    let wish = if wish.is_empty() {
        "Nothing more."
    } else {
        wish
    };
    let decisions = decision_records(place)?;
    let values = [
        ("decisions", decisions.as_str()),
        ("task", task.as_str()),
        ("wish", wish),
        ("dir", &place.dir),
        ("commit", &commit[..12]),
        ("date", &date),
    ];
    Ok(prompt(include_str!("prompt.md"), &values))
}

/// A list of the files that hold the project's decisions.
fn decision_records(place: &Place) -> Result<String> {
    let files = place.files();
    let mut paths = yoke_prove::decision_records(&files)?;
    let log = format!(
        "{}/{}",
        yoke_plans::work::CONTEXT,
        crate::context::DECISIONS
    );
    if files.has(&log)? {
        paths.push(log);
    }
    if paths.is_empty() {
        return Ok("None is in the usual places.".into());
    }
    let lines: Vec<_> = paths.iter().map(|path| format!("- `{path}`")).collect();
    Ok(lines.join("\n"))
}
