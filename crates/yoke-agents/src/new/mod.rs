//! Starts a project: a repository that the gate guards and that agents know their way around.

use super::hook::HookAgent;
use super::runner::prompt;
use super::{draft, retrofit};
use anyhow::{Context, Result, bail};
use std::path::Path;
use yoke_core::change::{Oid, Repo, Snapshot};
use yoke_core::domain::text::nearest;
use yoke_council::provider::agent::Program;
use yoke_forge::local::LocalForge;
use yoke_forge::{Committed, Forge, NewCommit};
use yoke_plans::source::prd::{self, CONFIG};
use yoke_plans::work::Writes;

pub const BRANCH: &str = "main";

pub struct Options<'a> {
    pub idea: Option<&'a str>,
    /// Names, or `all`. Empty stands for the runner, or else Claude.
    pub agents: &'a [String],
    pub runner: Option<&'a str>,
    pub story_loop: bool,
    /// What agents are told about the gate.
    pub gate_instructions: &'a str,
    /// The gate's workflows, each as path and text.
    pub workflows: Vec<(String, String)>,
}

pub struct Project {
    forge: LocalForge,
    head: Option<Oid>,
    /// The files of the first commit.
    pub paths: Vec<String>,
}

impl Project {
    /// Makes the repository in `dir`, which must be empty or missing.
    pub fn create(dir: &Path, options: &Options) -> Result<Self> {
        let shown = dir.display();
        match std::fs::read_dir(dir).map(|mut entries| entries.next().is_none()) {
            Ok(true) => {}
            Ok(false) => bail!(
                "{shown} is not empty; name a new folder, or run `yoke init` in an existing project"
            ),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => bail!("{shown} cannot hold a project ({error}); name a new folder"),
        }
        let files = scaffold(dir, options)?;
        let mut settings = git2::RepositoryInitOptions::new();
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create {shown}"))?;
        git2::Repository::init_opts(dir, settings.initial_head(BRANCH).external_template(false))
            .with_context(|| format!("cannot create a repository in {shown}"))?;
        let forge = LocalForge::new(Repo::discover(dir)?, BRANCH);
        let mut project = Self {
            forge,
            head: None,
            paths: files.keys().cloned().collect(),
        };
        project.commit("Start the project", &files)?;
        Ok(project)
    }

    pub fn commit_prd(&mut self, text: &str) -> Result<()> {
        self.commit(
            "Draft the PRD",
            &Writes::from([(prd::PATH.to_owned(), text.into())]),
        )
    }

    /// Commits `files` and checks them out. Whatever else lies in the folder stays out of the commit.
    fn commit(&mut self, message: &str, files: &Writes) -> Result<()> {
        let parent = self.head;
        let commit = NewCommit {
            branch: BRANCH,
            parent,
            create: parent.is_none(),
            message,
            files,
            status: None,
        };
        match self.forge.commit(&commit)? {
            Committed::Done(id) => self.head = Some(id),
            Committed::Raced => {
                bail!("something else committed to `{BRANCH}` meanwhile; see `git log`")
            }
            Committed::Refused(why) => bail!("cannot commit: {why}"),
        }
        Ok(())
    }
}

fn scaffold(dir: &Path, options: &Options) -> Result<Writes> {
    let absolute = std::path::absolute(dir)?;
    let name = absolute
        .file_name()
        .map_or("project".into(), |name| name.to_string_lossy());
    let idea = options.idea.map_or(crate::context::NO_IDEA, str::trim);
    let values = [("name", &*name), ("idea", idea)];
    let runner = options.runner.and_then(Program::named);
    let agents = agents(options.agents, runner.as_ref())?;
    let guide = [
        ("stories", draft::GUIDE.trim_end()),
        ("gate", options.gate_instructions.trim_end()),
    ];
    let guide = prompt(include_str!("instructions.md"), &guide);
    let mut files = vec![
        ("README.md", prompt(include_str!("README.md"), &values)),
        (".gitignore", include_str!("gitignore").to_owned()),
        (CONFIG, config(&agents, runner.as_ref(), options.story_loop)),
        (
            ".yoke/context/PROJECT.md",
            prompt(include_str!("PROJECT.md"), &values),
        ),
        (prd::PATH, include_str!("prd.yaml").to_owned()),
    ];
    let names: Vec<_> = agents.iter().map(|agent| agent.name().to_owned()).collect();
    let hooked = retrofit::named(&names)?;
    for agent in &hooked {
        files.push((agent.instruction_file(), guide.clone()));
    }
    for (path, text) in &options.workflows {
        files.push((path, text.clone()));
    }
    let writes = files
        .into_iter()
        .map(|(path, text)| (path.to_owned(), text.into_bytes()));
    with_hooks(dir, writes.collect(), &hooked, options)
}

/// `writes`, and what `yoke retrofit` would add to them.
fn with_hooks(
    dir: &Path,
    mut writes: Writes,
    agents: &[HookAgent],
    options: &Options,
) -> Result<Writes> {
    let written = writes.clone().into_iter();
    let project = Snapshot::of_folder(dir).edited(written.map(|(path, bytes)| (path, Some(bytes))));
    let options = retrofit::Options {
        agents,
        story_loop: false,
        remove: false,
        gate_instructions: options.gate_instructions,
    };
    for (path, bytes) in retrofit::Plan::new(&project, &options)?.edits {
        writes.extend(bytes.map(|bytes| (path, bytes)));
    }
    Ok(writes)
}

fn agents(names: &[String], runner: Option<&Program>) -> Result<Vec<Program>> {
    let mut agents = Vec::new();
    for name in names.iter().map(|name| name.trim().to_lowercase()) {
        let named = if name == "all" {
            Program::KNOWN.to_vec()
        } else {
            Vec::from_iter(Program::named(&name))
        };
        if named.is_empty() {
            let known = Program::KNOWN;
            let hint = nearest(&name, known.iter().map(Program::name))
                .map(|near| format!(" (did you mean {near}?)"));
            bail!(
                "there is no agent `{name}`{}; use claude, codex, gemini or all",
                hint.unwrap_or_default()
            );
        }
        for agent in named {
            if !agents.contains(&agent) {
                agents.push(agent);
            }
        }
    }
    if agents.is_empty() {
        agents.push(runner.cloned().unwrap_or(Program::Claude));
    }
    Ok(agents)
}

/// A runner that is a command is left out: it belongs to one machine, and may hold a key.
fn config(agents: &[Program], runner: Option<&Program>, story_loop: bool) -> String {
    let names: String = agents
        .iter()
        .map(|agent| format!("  - {}\n", agent.name()))
        .collect();
    let runner = runner.filter(|runner| agents.first() != Some(runner));
    let runner = runner.map_or(String::new(), |runner| {
        format!("runner:\n  agent: {}\n", runner.name())
    });
    format!("canonVersion: 0.1.0\nagents:\n{names}loop:\n  enabled: {story_loop}\n{runner}")
}
