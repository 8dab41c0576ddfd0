//! Runs a coding agent's own program: the prompt on standard input, its answer and token count back.

mod member;
mod output;

use anyhow::{Result, bail};
use std::path::Path;
use yoke_core::domain::council::Tokens;
use yoke_core::domain::text::{one_line, tail};
use yoke_core::process::{End, Finished, Job};

/// Gemini's exit status in a folder that nobody has trusted.
const UNTRUSTED_FOLDER: i32 = 55;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    Claude,
    Codex,
    Gemini,
    /// A shell command from the settings. It learns the rest from `YOKE_AGENT_ACCESS`, `YOKE_AGENT_MODEL`
    /// and `YOKE_AGENT_EFFORT`; nothing holds it to that access.
    Command(String),
}

impl Program {
    pub const KNOWN: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    pub fn named(name: &str) -> Option<Self> {
        Self::KNOWN
            .into_iter()
            .find(|program| program.name() == name)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Command(line) => line,
        }
    }

    /// The flag that makes it skip the user's own configuration, if it has one.
    pub fn bare_flag(&self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("--bare"),
            Self::Codex => Some("--ignore-user-config"),
            Self::Gemini | Self::Command(_) => None,
        }
    }

    /// The flag that lets it work in a folder which the user has not yet trusted, if it needs one.
    pub fn trust_flag(&self) -> Option<&'static str> {
        (*self == Self::Gemini).then_some("--skip-trust")
    }

    /// Whether it is on `PATH`. For a command, its first word is looked up.
    pub fn is_installed(&self) -> bool {
        shlex::Shlex::new(self.name())
            .next()
            .is_some_and(|word| which::which(word).is_ok())
    }

    /// The flags that make it run once and stream its events.
    fn output_flags(&self) -> &'static str {
        match self {
            Self::Claude => "-p --output-format stream-json --verbose",
            Self::Codex => "exec --json --skip-git-repo-check",
            Self::Gemini => "--output-format stream-json",
            Self::Command(_) => "",
        }
    }

    fn access_flags(&self, access: Access) -> &'static str {
        match (self, access) {
            (Self::Claude, Access::Sealed) => {
                "--permission-mode dontAsk --restricted --strict-mcp-config --disable-slash-commands --no-session-persistence --tools="
            }
            (Self::Claude, Access::ReadOnly) => "--permission-mode plan",
            (Self::Claude, Access::Safe) => "--permission-mode auto",
            (Self::Claude, Access::Unsafe) => "--dangerously-skip-permissions",
            (Self::Codex, Access::Sealed) => {
                "--sandbox read-only --ephemeral --ignore-user-config --ignore-rules"
            }
            (Self::Codex, Access::ReadOnly) => "--sandbox read-only",
            (Self::Codex, Access::Safe) => "--approve-for-me",
            (Self::Codex, Access::Unsafe) => "--dangerously-bypass-approvals-and-sandbox",
            // Its folder is empty, so there is nothing to distrust.
            (Self::Gemini, Access::Sealed) => "--approval-mode plan --skip-trust --extensions none",
            (Self::Gemini, Access::ReadOnly) => "--approval-mode plan",
            (Self::Gemini, Access::Safe) => "--approval-mode auto_edit --sandbox",
            (Self::Gemini, Access::Unsafe) => "--approval-mode yolo",
            (Self::Command(_), _) => "",
        }
    }

    /// The rules that hold Gemini to `access`. Without a terminal it lets the model leave plan mode,
    /// and then approves every tool.
    fn policy_file(&self, access: Access) -> Option<PolicyFile> {
        const MODE_CHANGES: &str = r#"["enter_plan_mode", "exit_plan_mode"]"#;
        if *self != Self::Gemini {
            return None;
        }
        // `--policy` replaces the user's own rules; `--admin-policy` adds to them.
        let (flag, denied) = match access {
            Access::Sealed => ("--policy", r#""*""#),
            Access::ReadOnly => ("--policy", MODE_CHANGES),
            Access::Safe => ("--admin-policy", MODE_CHANGES),
            Access::Unsafe => return None,
        };
        let rules = format!("[[rule]]\ntoolName = {denied}\ndecision = \"deny\"\npriority = 999\n");
        Some(PolicyFile { flag, rules })
    }

    /// Whether this variable holds the program's own sign-in. Other credentials are withheld from it.
    fn signs_in_with(&self, variable: &str) -> bool {
        let prefixes: &[&str] = match self {
            Self::Claude if std::env::var_os("CLAUDE_CODE_USE_BEDROCK").is_some() => {
                &["ANTHROPIC_", "CLAUDE_", "AWS_"]
            }
            Self::Claude if std::env::var_os("CLAUDE_CODE_USE_VERTEX").is_some() => &[
                "ANTHROPIC_",
                "CLAUDE_",
                "GOOGLE_APPLICATION_CREDENTIALS",
                "CLOUDSDK_",
            ],
            Self::Claude => &["ANTHROPIC_", "CLAUDE_"],
            Self::Codex => &["OPENAI_", "CODEX_", "AZURE_OPENAI_"],
            Self::Gemini => &[
                "GEMINI_",
                "GOOGLE_API_KEY",
                "GOOGLE_APPLICATION_CREDENTIALS",
            ],
            Self::Command(_) => &[
                "ANTHROPIC_",
                "CLAUDE_",
                "OPENAI_",
                "CODEX_",
                "GEMINI_",
                "OPENROUTER_",
            ],
        };
        prefixes.iter().any(|prefix| variable.starts_with(prefix))
    }
}

struct PolicyFile {
    flag: &'static str,
    rules: String,
}

/// What an agent may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Read-only, with as few tools and stored settings as the program allows. For untrusted prompts.
    Sealed,
    ReadOnly,
    /// It edits its folder, under the program's own guard.
    Safe,
    Unsafe,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub program: Program,
    pub model: Option<String>,
    /// The reasoning effort. Gemini has no such flag.
    pub effort: Option<String>,
}

/// What came of one run of an agent.
#[derive(Clone, Debug)]
pub struct AgentOutput {
    /// Its last message.
    pub text: String,
    /// Zero if it reported none.
    pub tokens: Tokens,
    /// Why the run did not end well.
    pub failure: Option<String>,
    /// The files that its own permission checks kept it from writing.
    pub denied_writes: Vec<String>,
    pub finished: Finished,
}

impl AgentOutput {
    /// The last message of a run that ended well.
    pub fn answer(&self) -> Result<&str> {
        match &self.failure {
            Some(failure) => bail!("{failure}"),
            None => Ok(&self.text),
        }
    }
}

impl Agent {
    /// The program's arguments. Each streams its events, so that silence means a stall. Gemini's may end
    /// in a flag whose file [`Agent::job`] adds.
    pub fn arguments(&self, access: Access) -> Vec<String> {
        let always = self.program.output_flags().split_whitespace();
        let mode = self.program.access_flags(access).split_whitespace();
        let mut arguments: Vec<_> = always.chain(mode).map(str::to_owned).collect();
        if matches!(self.program, Program::Command(_)) {
            return arguments;
        }
        if let Some(model) = &self.model {
            arguments.extend(["--model".to_owned(), model.clone()]);
        }
        if let Some(effort) = &self.effort {
            match self.program {
                Program::Claude => arguments.extend(["--effort".to_owned(), effort.clone()]),
                Program::Codex => arguments.extend([
                    "--config".to_owned(),
                    format!("model_reasoning_effort={effort}"),
                ]),
                Program::Gemini | Program::Command(_) => {}
            }
        }
        if self.program == Program::Codex {
            // It reads its prompt from standard input only if told to.
            arguments.push("-".to_owned());
        }
        if let Some(policy) = self.program.policy_file(access) {
            arguments.push(policy.flag.to_owned());
        }
        arguments
    }

    /// The job that gives the agent `prompt` in `folder`. Set its time and silence limits, run it,
    /// and pass the result to [`Agent::read`].
    pub fn job(&self, folder: &Path, prompt: &str, access: Access) -> Result<Job> {
        if let Some(word) = self
            .model
            .iter()
            .chain(&self.effort)
            .find(|word| word.starts_with('-'))
        {
            bail!(
                "`{word}` would be read as a flag of `{}`; correct the model or effort",
                self.program.name()
            );
        }
        let job = match &self.program {
            Program::Command(line) => {
                let access = match access {
                    Access::Sealed | Access::ReadOnly => "read-only",
                    Access::Safe => "safe",
                    Access::Unsafe => "unsafe",
                };
                Job::shell(line, folder)
                    .env("YOKE_AGENT_ACCESS", access)
                    .env("YOKE_AGENT_MODEL", self.model.as_deref().unwrap_or(""))
                    .env("YOKE_AGENT_EFFORT", self.effort.as_deref().unwrap_or(""))
            }
            // `which` also finds the `.cmd` files that npm installs on Windows.
            known => Job::new(
                which::which(known.name()).unwrap_or_else(|_| known.name().into()),
                folder,
            ),
        };
        let job = job
            .args(self.arguments(access))
            .keep_env(|name| self.program.signs_in_with(name))
            .input(prompt);
        match self.program.policy_file(access) {
            Some(policy) => job.file_arg(".toml", &policy.rules),
            None => Ok(job),
        }
    }

    pub fn read(&self, finished: Finished) -> AgentOutput {
        let output = output::read(&finished.stdout);
        let name = self.program.name();
        let last_words = match &output.error {
            Some(error) => error,
            None if finished.stderr.trim().is_empty() => &output.text,
            None => &finished.stderr,
        };
        let said = one_line(tail(last_words, 400));
        let failure = match finished.end {
            End::Exit(0) if output.error.is_none() => None,
            End::Exit(0) => Some(format!("`{name}` failed: {said}")),
            End::Exit(UNTRUSTED_FOLDER) if self.program == Program::Gemini => Some(
                "`gemini` does not trust this folder; start it once in the project and trust that, or set GEMINI_CLI_TRUST_WORKSPACE=true".to_owned(),
            ),
            End::Exit(code) => Some(format!("`{name}` exited with status {code}: {said}")),
            End::Signal => Some(format!("`{name}` was killed by a signal")),
            End::TimedOut => Some(format!(
                "`{name}` passed its time limit after {} s",
                finished.elapsed.as_secs()
            )),
            End::Silent => Some(format!(
                "`{name}` printed nothing for too long, and was stopped"
            )),
        };
        AgentOutput {
            text: output.text,
            tokens: output.tokens,
            failure,
            denied_writes: output.denied_writes,
            finished,
        }
    }
}
