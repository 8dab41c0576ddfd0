//! `.yoke/config.yaml`, the settings of the story loop. Unknown keys are ignored, and kept.

use super::CONFIG;
use super::node::Node;
use super::schema::{self, NUMBER, TEXT, TEXTS};
use crate::shape::Shape::{self, Bool, OneOf, Open, Such};
use crate::shape::{filled_list, optional, required};
use crate::work::{Problems, Writes};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use yoke_core::change::Snapshot;
use yoke_core::domain::Severity;
use yoke_core::input::{self, InputError};
use yoke_core::rules::{self, Rule};

const COUNT: Shape = Such(Value::is_u64, "a whole number from 0");
const COMMAND: Shape = Open(&[&[required("command", TEXT), optional("retries", COUNT)]]);
const FLOW: Shape = Open(&[&[
    required("name", TEXT),
    required("path", TEXT),
    optional("landmark", TEXT),
]]);
const LOOP: Shape = Open(&[&[
    required("enabled", Bool),
    optional("timeoutMinutes", NUMBER),
    optional("onAmbiguity", OneOf(&["resolve", "abort"])),
    optional("decisionPolicy", OneOf(&["auto", "critical"])),
]]);
const RUNNER: Shape = Open(&[&[
    optional("agent", TEXT),
    optional("model", TEXT),
    optional("bare", Bool),
    optional("permissions", OneOf(&["safe", "unsafe", "read-only"])),
]]);
const FILE: Shape = Open(&[&[
    required("canonVersion", TEXT),
    required("agents", TEXTS),
    required("loop", LOOP),
    optional(
        "verify",
        Open(&[&[
            optional("command", TEXT),
            optional("retries", COUNT),
            optional("requireCriteria", Bool),
        ]]),
    ),
    optional("codeGraph", OneOf(&["graphify", "serena"])),
    optional(
        "smoke",
        Open(&[&[
            required("baseUrl", TEXT),
            required("flows", filled_list(&FLOW)),
        ]]),
    ),
    optional("update", Open(&[&[optional("auto", Bool)]])),
    optional("perf", COMMAND),
    optional("completion", COMMAND),
    optional("runner", RUNNER),
]]);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    /// The first is the runner, unless `runner.agent` names one.
    pub agents: Vec<String>,
    #[serde(rename = "loop")]
    pub story_loop: Loop,
    pub verify: Command,
    pub perf: Command,
    /// Runs once no story is open.
    pub completion: Command,
    pub runner: Runner,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Loop {
    pub enabled: bool,
    /// Minutes without output before an agent is ended; 0 is never.
    pub timeout_minutes: Option<f64>,
    /// Minutes that one call of an agent may take; 0 is no limit.
    pub max_call_minutes: Option<f64>,
    pub on_ambiguity: Option<String>,
    pub parallel: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Command {
    pub command: Option<String>,
    pub retries: Option<u32>,
    /// Only under `verify`.
    pub require_criteria: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Runner {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    pub bare: bool,
    pub permissions: Option<String>,
    /// Yoke's own key: another agent, model or effort for a phase, by the phase's name.
    pub phases: std::collections::BTreeMap<String, PhaseRunner>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PhaseRunner {
    pub agent: Option<String>,
    pub model: Option<String>,
    #[serde(alias = "effort")]
    pub reasoning_effort: Option<String>,
}

impl Config {
    /// The defaults if there is no file.
    pub fn load(files: &Snapshot) -> Result<Self> {
        Ok(files.yaml(CONFIG)?.unwrap_or_default())
    }

    /// `verify.command`, else `npm test` if `package.json` has a real test script.
    pub fn verify_command(&self, files: &Snapshot) -> Option<String> {
        if let Some(command) = &self.verify.command
            && !command.trim().is_empty()
        {
            return Some(command.clone());
        }
        // A manifest that cannot be read offers no script. Whoever needs a command says that there is none.
        let package: Value = files.json("package.json").ok()??;
        let script = package.pointer("/scripts/test")?.as_str()?;
        // `npm init` writes a script that only says this.
        if script.trim().is_empty() || script.contains("no test specified") {
            return None;
        }
        Some("npm test".to_owned())
    }

    /// The edit that sets `loop.enabled` and changes nothing else. Without a file, it starts one.
    pub fn set_loop_enabled(files: &Snapshot, enabled: bool) -> Result<Writes> {
        let Some(bytes) = files.bytes(CONFIG, input::MAX_FILE)? else {
            let text = format!("canonVersion: 0.1.0\nagents: []\nloop:\n  enabled: {enabled}\n");
            return Ok(Writes::from([(CONFIG.to_owned(), text.into_bytes())]));
        };
        let mut text = input::text(CONFIG, &bytes)?;
        let file = Node::parse(CONFIG, &text)?;
        match file.get("loop") {
            None => text = format!("{}\nloop:\n  enabled: {enabled}\n", text.trim_end()),
            Some(section) => {
                let problem = "`loop.enabled` is not a plain true or false; write it as one";
                let span = section
                    .get("enabled")
                    .and_then(|flag| flag.flag_span(&text));
                let span =
                    span.ok_or_else(|| InputError::new(CONFIG, Some(section.line), problem))?;
                text.replace_range(span, &enabled.to_string());
            }
        }
        input::yaml_settings::<Self>(CONFIG, &text)?;
        Ok(Writes::from([(
            CONFIG.to_owned(),
            input::encode_like(&bytes, &text),
        )]))
    }
}

/// Reads the settings for a lint of the PRD. A fault in them is a warning unless it stops the reading,
/// since the stories can be judged all the same.
pub(super) fn lint(files: &Snapshot, problems: &mut Problems) -> Result<Config> {
    problems.about(CONFIG, None);
    let Some(config) = problems.catch(rules::PRD_CONFIG, Config::load(files))? else {
        return Ok(Config::default());
    };
    if let Some(text) = files.text(CONFIG)?
        && let Some(file) = problems.catch(
            rules::PRD_CONFIG,
            Node::parse(CONFIG, &text).map_err(Into::into),
        )?
    {
        let rule = Rule {
            severity: Severity::Warning,
            ..rules::PRD_CONFIG
        };
        schema::check(FILE, rule, "", &file, problems);
    }
    Ok(config)
}
