//! `.yoke/config.yaml`, the settings of the story loop. Unknown keys are ignored, and kept.

use super::CONFIG;
use super::node::Node;
use super::schema::Shape::{self, Flag, List, Map, OneOf, Whole};
use super::schema::{MANY, TEXT, TEXTS};
use crate::work::{Problems, Writes};
use anyhow::Result;
use serde::Deserialize;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError};

const COUNT: Shape = Whole(0, u64::MAX);
const COMMAND: Shape = Map(&[("command", TEXT), ("retries?", COUNT)]);
const FLOW: Shape = Map(&[("name", TEXT), ("path", TEXT), ("landmark?", TEXT)]);
const LOOP: Shape = Map(&[
    ("enabled", Flag),
    ("timeoutMinutes?", Shape::Number),
    ("onAmbiguity?", OneOf(&["resolve", "abort"])),
    ("decisionPolicy?", OneOf(&["auto", "critical"])),
]);
const RUNNER: Shape = Map(&[
    ("agent?", TEXT),
    ("model?", TEXT),
    ("bare?", Flag),
    ("permissions?", OneOf(&["safe", "unsafe", "read-only"])),
]);
const FILE: Shape = Map(&[
    ("canonVersion", TEXT),
    ("agents", TEXTS),
    ("loop", LOOP),
    (
        "verify?",
        Map(&[
            ("command?", TEXT),
            ("retries?", COUNT),
            ("requireCriteria?", Flag),
        ]),
    ),
    ("codeGraph?", OneOf(&["graphify", "serena"])),
    (
        "smoke?",
        Map(&[("baseUrl", TEXT), ("flows", List(&FLOW, 1, MANY))]),
    ),
    ("update?", Map(&[("auto?", Flag)])),
    ("perf?", COMMAND),
    ("completion?", COMMAND),
    ("runner?", RUNNER),
]);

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
        self.verify
            .command
            .clone()
            .filter(|command| !command.trim().is_empty())
            .or_else(|| {
                let package: serde_json::Value = files.json("package.json").ok()??;
                let script = package["scripts"]["test"].as_str()?;
                (!script.trim().is_empty() && !script.contains("no test specified"))
                    .then(|| "npm test".to_owned())
            })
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
    let Some(config) = problems
        .about(CONFIG, None)
        .caught("prd/config", Config::load(files))?
    else {
        return Ok(Config::default());
    };
    if let Some(text) = files.text(CONFIG)? {
        let mut faults = Problems::default();
        if let Some(file) =
            problems.caught("prd/config", Node::parse(CONFIG, &text).map_err(Into::into))?
        {
            FILE.check("prd/config", "", &file, &mut faults);
        }
        for fault in faults.findings() {
            problems.add(
                yoke_core::domain::Severity::Warning,
                "prd/config",
                fault.line.unwrap_or(0),
                fault.message,
            );
        }
    }
    Ok(config)
}
