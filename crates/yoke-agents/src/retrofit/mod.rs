//! Gives a project's coding agents Yoke's hooks, instructions and skills, and takes them away again.

mod hooks;
mod instructions;
mod skills;

use crate::hook::HookAgent;
use anyhow::{Result, bail};
use clap::ValueEnum;
use std::collections::BTreeMap;
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::nearest;
use yoke_core::input::{self, MAX_FILE};
use yoke_plans::source::prd::CONFIG;
use yoke_plans::source::prd::config::Config;

/// By its first line, `--remove` knows that nobody else has asked for this file.
const LOOP_CONFIG: &str = "# Written by `yoke retrofit --loop`.\ncanonVersion: 0.1.0\nagents: []\nloop:\n  enabled: true\n";

pub struct Options<'a> {
    pub agents: &'a [HookAgent],
    /// Turn the story loop on, or with `remove`, off.
    pub story_loop: bool,
    pub remove: bool,
    /// What agents are told about the gate.
    pub gate_instructions: &'a str,
}

/// What is to be done, worked out in full before any file is touched.
#[derive(Default)]
pub struct Plan {
    /// `None` removes the file.
    pub edits: BTreeMap<String, Option<Vec<u8>>>,
    pub remarks: Vec<String>,
}

impl Plan {
    pub fn new(project: &Snapshot, options: &Options) -> Result<Self> {
        let mut plan = Self::default();
        for agent in options.agents {
            let path = hooks::file(*agent);
            let old = project.bytes(path, MAX_FILE)?;
            let new = hooks::edited(*agent, old.as_deref(), options.remove)?;
            plan.change(path, old, new);
        }
        // An agent that keeps its hooks keeps the files that it shares with the others, too.
        let mut owners = options.agents.to_vec();
        for other in HookAgent::value_variants() {
            if options.remove && !options.agents.contains(other) && hooks::has(project, *other)? {
                plan.remarks.push(format!("{other} keeps its hooks."));
                owners.push(*other);
            }
        }
        let kept = &owners[options.agents.len()..];
        for agent in options.agents {
            let folder = skills::folder(*agent);
            if kept.iter().all(|other| skills::folder(*other) != folder) {
                skills::plan(project, folder, options.remove, &mut plan)?;
            }
            let file = agent.instruction_file();
            if kept.iter().all(|other| other.instruction_file() != file) {
                instructions::plan(project, file, options, &mut plan)?;
            }
        }
        plan.story_loop(project, options)?;
        plan.remarks.sort();
        plan.remarks.dedup();
        Ok(plan)
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        for path in self.edits.keys() {
            refuse_links(root, path)?;
        }
        for (path, bytes) in &self.edits {
            let place = root.join(path);
            let Some(bytes) = bytes else {
                std::fs::remove_file(&place)?;
                // Only an empty folder can be removed so, and the first that is not ends the climb.
                for folder in place.ancestors().skip(1).take_while(|it| *it != root) {
                    if std::fs::remove_dir(folder).is_err() {
                        break;
                    }
                }
                continue;
            };
            input::write_atomic(&place, bytes)?;
        }
        Ok(())
    }

    fn change(&mut self, path: &str, old: Option<Vec<u8>>, new: Option<Vec<u8>>) {
        if old != new {
            self.edits.insert(path.to_owned(), new);
        }
    }

    fn story_loop(&mut self, project: &Snapshot, options: &Options) -> Result<()> {
        let old = project.bytes(CONFIG, MAX_FILE)?;
        let new = match &old {
            Some(bytes) if options.remove && bytes == LOOP_CONFIG.as_bytes() => None,
            _ if !options.story_loop => return Ok(()),
            None if options.remove => None,
            None => Some(LOOP_CONFIG.into()),
            Some(_) => Config::set_loop_enabled(project, !options.remove)?.remove(CONFIG),
        };
        self.change(CONFIG, old, new);
        Ok(())
    }
}

/// A folder that is a link may lead out of the project, such as to the user's own settings.
fn refuse_links(root: &Path, path: &str) -> Result<()> {
    for folder in Path::new(path).ancestors().skip(1) {
        let place = root.join(folder);
        if !folder.as_os_str().is_empty()
            && place.is_symlink()
            && !place.canonicalize()?.starts_with(root.canonicalize()?)
        {
            bail!(
                "{} is a link that leads out of the project, so {path} cannot be written; put a folder in its place",
                folder.display()
            );
        }
    }
    Ok(())
}

/// The agents that `names` lists; `all` stands for each.
pub fn named(names: &[String]) -> Result<Vec<HookAgent>> {
    let known = HookAgent::value_variants();
    let mut agents = Vec::new();
    for name in names.iter().map(|name| name.trim().to_lowercase()) {
        match HookAgent::from_str(&name, true) {
            Ok(agent) => agents.push(agent),
            Err(_) if name == "all" => agents.extend(known),
            Err(_) => {
                let known: Vec<_> = known.iter().map(HookAgent::to_string).collect();
                let hint = match nearest(&name, known.iter().map(String::as_str)) {
                    Some(near) => format!(" (did you mean {near}?)"),
                    None => String::new(),
                };
                let known = known.join(", ");
                bail!("there is no agent `{name}`{hint}; use {known} or all");
            }
        }
    }
    agents.sort();
    agents.dedup();
    Ok(agents)
}

/// The agents of which the project shows a sign, or else Claude Code.
pub fn in_use(project: &Snapshot) -> Result<Vec<HookAgent>> {
    let listed = Config::load(project)?.agents;
    let mut agents = Vec::new();
    for agent in HookAgent::value_variants() {
        let signs: &[&str] = match agent {
            HookAgent::Claude => &[".claude", "CLAUDE.md"],
            HookAgent::Codex => &[".codex"],
            HookAgent::Gemini => &[".gemini", "GEMINI.md"],
            HookAgent::Cursor => &[".cursor", ".cursorrules"],
            HookAgent::Copilot => &[".github/copilot-instructions.md", ".github/hooks"],
        };
        let mut is_used = listed.contains(&agent.to_string());
        for sign in signs {
            is_used |= project.has(sign)?;
        }
        if is_used {
            agents.push(*agent);
        }
    }
    if agents.is_empty() {
        agents.push(HookAgent::Claude);
    }
    Ok(agents)
}
