//! The one way that a command runs an agent: which one, with what access, and for how long.

mod answer;
mod phase;

pub use answer::{AgentFailed, again};
pub use phase::Phase;

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use std::path::{Path, PathBuf};
use std::time::Duration;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::nearest;
use yoke_core::input::InputError;
use yoke_core::policy::council::template;
use yoke_council::provider::Model;
use yoke_council::provider::agent::{Access, Agent, AgentOutput, Program};
use yoke_plans::source::prd::CONFIG;
use yoke_plans::source::prd::config::Config;

const SILENCE_MINUTES: f64 = 20.0;
const CALL_MINUTES: f64 = 60.0;

/// What the command line says of the agent. It wins over `.yoke/config.yaml`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Choice {
    /// The agent: claude, codex, gemini, or a command that reads its prompt on standard input
    /// [default: from .yoke/config.yaml, else claude]
    #[arg(long, value_name = "NAME")]
    pub runner: Option<String>,
    /// The agent's model
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The agent's reasoning effort, such as low, medium or high
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<String>,
    /// End an agent that prints nothing for this long; 0 is never [default: 20]
    #[arg(long, value_name = "MINUTES")]
    pub timeout: Option<f64>,
    /// Turn off the agent's own sandbox and permission checks
    #[arg(long = "unsafe")]
    pub unguarded: bool,
    /// Yoke has just made the folder, so nobody has trusted it, and it holds nothing to distrust.
    #[arg(skip)]
    pub folder_is_new: bool,
}

#[derive(Clone, Debug)]
pub struct Runner {
    choice: Choice,
    config: Config,
    /// The access of the phases that write.
    access: Access,
    silence: Option<Duration>,
    limit: Option<Duration>,
}

impl Runner {
    /// With the settings in `files`, which need not have any.
    pub fn new(files: &Snapshot, choice: &Choice) -> Result<Self> {
        let config = Config::load(files)?;
        require_known_phases(&config)?;
        let access = match config.runner.permissions.as_deref() {
            _ if choice.unguarded => Access::Unsafe,
            None | Some("safe") => Access::Safe,
            Some("unsafe") => Access::Unsafe,
            Some("read-only") => Access::ReadOnly,
            Some(other) => bail!(bad_setting(format!(
                "`runner.permissions` is `{other}`; use safe, unsafe or read-only"
            ))),
        };
        let silence = match choice.timeout {
            Some(given) => minutes("--timeout", given).map_err(|problem| anyhow!(problem))?,
            None => {
                let set = config.story_loop.timeout_minutes.unwrap_or(SILENCE_MINUTES);
                minutes("`loop.timeoutMinutes`", set).map_err(bad_setting)?
            }
        };
        let limit = config.story_loop.max_call_minutes.unwrap_or(CALL_MINUTES);
        let limit = minutes("`loop.maxCallMinutes`", limit).map_err(bad_setting)?;
        Ok(Self {
            choice: choice.clone(),
            config,
            access,
            silence,
            limit,
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Overrides `loop.onAmbiguity`.
    pub fn set_on_ambiguity(&mut self, action: &str) {
        self.config.story_loop.on_ambiguity = Some(action.to_owned());
    }

    /// This runner with a story's own agent as its default. Only the known programs count, so that a
    /// drafted story cannot name a command to run.
    pub fn preferring(&self, agent: Option<&str>) -> Self {
        let mut runner = self.clone();
        if let Some(agent) = agent
            && Program::named(agent).is_some()
            && agent != self.usual_agent()
        {
            let settings = &mut runner.config.runner;
            settings.agent = Some(agent.to_owned());
            settings.model = None;
            settings.reasoning_effort = None;
        }
        runner
    }

    fn usual_agent(&self) -> &str {
        self.config
            .runner
            .agent
            .as_ref()
            .or(self.config.agents.first())
            .map_or("claude", String::as_str)
    }

    /// The flags win over the phase's settings, and those over the general ones. A model or effort
    /// that was set for another agent does not apply.
    fn agent(&self, phase: Phase) -> Agent {
        let general = &self.config.runner;
        let own = general
            .phases
            .get(&phase.to_string())
            .cloned()
            .unwrap_or_default();
        let configured = own.agent.as_deref().unwrap_or(self.usual_agent());
        let name = self.choice.runner.as_deref().unwrap_or(configured);
        let mut model = self.choice.model.clone();
        let mut effort = self.choice.effort.clone();
        if name == configured {
            model = model.or(own.model);
            effort = effort.or(own.reasoning_effort);
        }
        if name == self.usual_agent() {
            model = model.or(general.model.clone());
            effort = effort.or(general.reasoning_effort.clone());
        }
        Agent {
            program: Program::named(name).unwrap_or_else(|| Program::Command(name.to_owned())),
            model,
            effort,
        }
    }

    /// The agent that reviews when no model is set up, as `PROGRAM:MODEL`. A plain command does not,
    /// since nothing could keep it from writing.
    pub fn reviewer(&self) -> Option<String> {
        let agent = self.agent(Phase::Review);
        if !Program::KNOWN.contains(&agent.program) {
            return None;
        }
        Some(agent.name())
    }

    /// Fails unless the agent of each phase is installed. Call it before writing anything.
    pub fn require(&self, phases: &[Phase]) -> Result<()> {
        for phase in phases {
            let program = self.agent(*phase).program;
            if !program.is_installed() {
                bail!(
                    "the agent `{}` is not installed, or not on PATH; install it, or choose claude, codex, gemini \
                     or a command with --runner",
                    program.name()
                );
            }
            if phase.writes() && self.access == Access::ReadOnly {
                let problem = "`runner.permissions` is `read-only`, so no agent could do the work; use `safe`";
                bail!(InputError::new(CONFIG, None, problem));
            }
        }
        Ok(())
    }

    /// The agent of `phase`, about to work in `folder`.
    pub fn call(&self, phase: Phase, folder: &Path) -> Call {
        Call {
            agent: self.agent(phase),
            phase,
            folder: folder.to_owned(),
            access: if phase.writes() {
                self.access
            } else {
                Access::ReadOnly
            },
            bare: self.config.runner.bare,
            folder_is_new: self.choice.folder_is_new,
            item: String::new(),
            silence: self.silence,
            limit: self.limit,
        }
    }

    /// [`Runner::call`] with leave to write, for a phase that otherwise only reads.
    pub fn call_writing(&self, phase: Phase, folder: &Path) -> Call {
        Call {
            access: self.access,
            ..self.call(phase, folder)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub agent: Agent,
    pub phase: Phase,
    folder: PathBuf,
    access: Access,
    bare: bool,
    folder_is_new: bool,
    item: String,
    silence: Option<Duration>,
    limit: Option<Duration>,
}

impl Call {
    /// Names the work item to the agent, in `YOKE_ITEM`.
    pub fn about(self, item: &str) -> Self {
        Self {
            item: item.to_owned(),
            ..self
        }
    }

    /// Only a failure to start, or Ctrl-C, is an error; see [`AgentOutput::failure`] for the rest.
    pub fn run(&self, prompt: &str) -> Result<AgentOutput> {
        let mut job = self
            .agent
            .job(&self.folder, prompt, self.access)?
            .env("YOKE_PHASE", self.phase.to_string())
            .env("YOKE_ITEM", &self.item)
            .silence(self.silence)
            .limit(self.limit);
        if self.bare {
            job = job.args(self.agent.program.bare_flag());
        }
        if self.folder_is_new {
            job = job.args(self.agent.program.trust_flag());
        }
        tracing::info!(phase = %self.phase, item = self.item, "calling the agent");
        Ok(self.agent.read(job.run()?))
    }
}

fn bad_setting(problem: String) -> InputError {
    InputError::new(CONFIG, None, problem)
}

fn require_known_phases(config: &Config) -> Result<(), InputError> {
    let phases: Vec<_> = Phase::value_variants()
        .iter()
        .map(Phase::to_string)
        .collect();
    let mut named = config.runner.phases.keys();
    let Some(unknown) = named.find(|name| !phases.contains(name)) else {
        return Ok(());
    };
    let remedy = match nearest(unknown, phases.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("use one of: {}", phases.join(", ")),
    };
    Err(bad_setting(format!(
        "`runner.phases` names the unknown phase `{unknown}`; {remedy}"
    )))
}

/// Fills the `{{name}}` tokens of a Markdown prompt. A token inside a value stays text.
pub fn prompt(markdown: &str, values: &[(&str, &str)]) -> String {
    template::fill(markdown, |token| {
        match values.iter().find(|(name, _)| *name == token) {
            Some((_, value)) => (*value).to_owned(),
            None => format!("{{{{{token}}}}}"),
        }
    })
}

/// `None` for 0, which means no limit.
fn minutes(name: &str, value: f64) -> Result<Option<Duration>, String> {
    let time = Duration::try_from_secs_f64(value * 60.0)
        .map_err(|_| format!("{name} is {value}; give a number of minutes, or 0 for no limit"))?;
    Ok((!time.is_zero()).then_some(time))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_inside_a_value_stays_text() {
        let filled = prompt("{{a}} {{b}} {{c}}", &[("a", "{{b}}"), ("b", "x")]);
        assert_eq!(filled, "{{b}} x {{c}}");
    }

    #[test]
    fn minutes_are_a_limit_or_none_or_refused() {
        assert_eq!(minutes("m", 0.5), Ok(Some(Duration::from_secs(30))));
        assert_eq!(minutes("m", 0.0), Ok(None));
        assert!(minutes("m", -1.0).is_err() && minutes("m", f64::NAN).is_err());
    }
}
