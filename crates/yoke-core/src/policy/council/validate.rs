//! The rules of the council's files that their types cannot state. They hold for every profile and
//! member, so that a mistake shows at once and not on the rare change that needs that member.

use super::template::{self, CHAIR_TOKENS, MEMBER_TOKENS};
use super::{
    Aggregation, BUILT_IN, CHAIR, CouncilConfig, CouncilSettings, FILE, Member, MemberKind,
    PROMPTS, Profile,
};
use crate::change::Snapshot;
use crate::domain::text::{clip, nearest};
use crate::input::{self, InputError};
use crate::policy::SETTINGS;
use anyhow::Result;
use std::collections::BTreeMap;

const MAX_PROMPT: usize = 256 << 10;
const MAX_MEMBERS: usize = 64;
/// Names that reports give to something other than a member.
const RESERVED: [&str; 4] = ["council", CHAIR, "verdict", "gate"];
const GATES: [(&str, MemberKind); 5] = [
    (super::TASK_REVIEW, MemberKind::Code),
    ("task.plan_review", MemberKind::Code),
    (super::FINAL_GATE, MemberKind::Code),
    (super::TASK_BATCH, MemberKind::Plan),
    (super::STRATEGY_GATE, MemberKind::Rfc),
];

/// An error at the first line of `text` that holds `word` as a string.
fn refuse(text: &str, word: &str, problem: String) -> InputError {
    let offset = text.find(&format!("\"{word}\""));
    InputError::new(FILE, offset.map(|at| input::line_at(text, at)), problem)
}

fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let remedy = match nearest(word, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "define it first".to_owned(),
        None => format!("use one of: {}", clip(&known.join(", "), 300)),
    };
    format!("unknown {what} `{}`; {remedy}", clip(word, 80))
}

pub(super) fn config(config: &CouncilConfig, text: &str) -> Result<(), InputError> {
    for (name, profile) in &config.profiles {
        check_profile(name, profile, text)?;
    }
    for (gate, binding) in &config.gates {
        let Some((_, kind)) = GATES.iter().find(|(key, _)| key == gate) else {
            let problem = unknown("gate", gate, GATES.map(|(key, _)| key));
            return Err(refuse(text, gate, problem));
        };
        for name in binding.profiles() {
            let Some(profile) = config.profiles.get(name) else {
                let problem = unknown("profile", name, config.profiles.keys().map(String::as_str));
                return Err(refuse(text, name, problem));
            };
            if let Some(member) = profile.members().find(|member| member.kind != *kind) {
                let problem = format!(
                    "`{gate}` needs members of kind `{kind}`; set that `kind` on `{}` in `{name}`",
                    member.id
                );
                return Err(refuse(text, gate, problem));
            }
        }
    }
    Ok(())
}

fn check_profile(name: &str, profile: &Profile, text: &str) -> Result<(), InputError> {
    if profile.aggregation == Aggregation::Quorum(0) {
        let problem = format!("the quorum of `{name}` is 0; use 1 or more");
        return Err(refuse(text, name, problem));
    }
    if profile.members().count() > MAX_MEMBERS {
        let problem = format!("`{name}` has more than {MAX_MEMBERS} members; remove some");
        return Err(refuse(text, name, problem));
    }
    for member in profile.members() {
        if let Some(problem) = member_problem(member, profile) {
            return Err(refuse(text, &member.id, format!("in `{name}`: {problem}")));
        }
    }
    Ok(())
}

fn member_problem(member: &Member, profile: &Profile) -> Option<String> {
    let id = clip(&member.id, 80);
    // The id becomes part of a feedback file's name.
    let is_plain = id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if !is_plain || RESERVED.contains(&id.as_str()) {
        return Some(format!(
            "`{id}` cannot name a member; use letters, digits and `-`, and none of: {}",
            RESERVED.join(", ")
        ));
    }
    if member.prompt.is_none() && !BUILT_IN.contains(&id.as_str()) {
        let unknown = unknown("member", &id, BUILT_IN);
        return Some(format!("{unknown} (a member of your own needs a `prompt`)"));
    }
    if member.weight <= 0.0 || member.weight > 1e12 {
        return Some(format!(
            "the weight of `{id}` is {}; use a number above 0, up to 1e12",
            member.weight
        ));
    }
    if profile.members().any(|other| other.kind != member.kind) {
        return Some(
            "the members are of different kinds; give each kind a profile of its own".to_owned(),
        );
    }
    let mut namesakes = profile.members().filter(|other| other.id == member.id);
    if namesakes.any(|other| other.prompt != member.prompt) {
        return Some(format!(
            "`{id}` is listed with two prompts; give each its own id"
        ));
    }
    None
}

/// The text of every prompt that a profile names, by that name.
pub(super) fn prompts(
    config: &CouncilConfig,
    text: &str,
    source: &Snapshot,
) -> Result<BTreeMap<String, String>> {
    let mut prompts = BTreeMap::new();
    for member in config.members() {
        if let Some(name) = &member.prompt {
            let prompt = read_prompt(name, &MEMBER_TOKENS, text, source)?;
            prompts.insert(name.clone(), prompt);
        }
    }
    for profile in config.profiles.values() {
        if let Some(name) = &profile.chair.prompt {
            let prompt = read_prompt(name, &CHAIR_TOKENS, text, source)?;
            prompts.insert(name.clone(), prompt);
        }
    }
    Ok(prompts)
}

fn read_prompt(name: &str, tokens: &[&str], config: &str, source: &Snapshot) -> Result<String> {
    let path = format!("{PROMPTS}/{name}");
    let leaves_folder =
        name.contains('\\') || name.split('/').any(|part| ["", ".", ".."].contains(&part));
    let bytes = if leaves_folder {
        None
    } else {
        source.bytes(&path, MAX_PROMPT)?
    };
    let Some(bytes) = bytes else {
        let problem = format!(
            "there is no prompt file `{}` in {PROMPTS}/; add it, or correct the name",
            clip(name, 200)
        );
        return Err(refuse(config, name, problem).into());
    };
    let prompt = input::text(&path, &bytes)?;
    if prompt.trim().is_empty() {
        let problem = "the prompt is empty; say what this member looks for";
        return Err(InputError::new(path, None, problem).into());
    }
    for token in template::tokens(&prompt) {
        if !tokens.contains(&token.name) {
            let line = input::line_at(&prompt, token.offset);
            let problem = unknown("token", token.name, tokens.iter().copied());
            return Err(InputError::new(path, Some(line), problem).into());
        }
    }
    Ok(prompt)
}

pub(super) fn settings(
    settings: &CouncilSettings,
    config: &CouncilConfig,
    source: &Snapshot,
) -> Result<()> {
    let limits = [
        ("budget", settings.budget >= 1, "1 or more"),
        (
            "timeout",
            (1..=3600).contains(&settings.timeout),
            "1 to 3600 seconds",
        ),
        ("max-output", settings.max_output >= 1, "1 or more"),
        ("part-size", settings.part_size >= 1000, "1000 or more"),
    ];
    for (key, fits, range) in limits {
        if !fits {
            let problem = format!("`council.{key}` is out of range; use {range}");
            return refuse_setting(source, key, problem);
        }
    }
    let mut members: Vec<_> = config.members().map(|member| member.id.as_str()).collect();
    members.extend(BUILT_IN);
    members.push(CHAIR);
    for id in settings.models.keys() {
        if !members.contains(&id.as_str()) {
            let problem = format!("`council.models`: {}", unknown("member", id, members));
            return refuse_setting(source, id, problem);
        }
    }
    Ok(())
}

/// An error at the last line of the settings that has `key`.
fn refuse_setting(source: &Snapshot, key: &str, problem: String) -> Result<()> {
    let text = source.text(SETTINGS)?.unwrap_or_default();
    let offset = text.rfind(&format!("{key}:"));
    let line = offset.map(|at| input::line_at(&text, at));
    Err(InputError::new(SETTINGS, line, problem).into())
}
