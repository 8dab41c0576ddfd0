//! The rules of the council's files that their types cannot state. They hold for every profile and
//! member, so that a mistake shows at once and not on the rare change that needs that seat.

use super::template::{self, CHAIR_TOKENS, MEMBER_TOKENS};
use super::{
    Aggregation, BUILT_IN, CHAIR, CouncilConfig, CouncilSettings, FILE, Kind, Member, PROMPTS,
    Profile,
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
const GATES: [(&str, Kind); 5] = [
    (super::TASK_REVIEW, Kind::Code),
    ("task.plan_review", Kind::Code),
    (super::FINAL_GATE, Kind::Code),
    (super::TASK_BATCH, Kind::Plan),
    (super::STRATEGY_GATE, Kind::Rfc),
];

/// An error at the first line of `text` that holds `word` as a string.
fn refuse(text: &str, word: &str, problem: String) -> InputError {
    InputError::new(
        FILE,
        text.find(&format!("\"{word}\""))
            .map(|at| input::line_at(text, at)),
        problem,
    )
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
    for (name, each) in &config.profiles {
        profile(name, each, text)?;
    }
    for (gate, binding) in &config.gates {
        let Some((_, kind)) = GATES.iter().find(|(key, _)| key == gate) else {
            return Err(refuse(
                text,
                gate,
                unknown("gate", gate, GATES.map(|(key, _)| key)),
            ));
        };
        for name in binding.profiles() {
            let Some(profile) = config.profiles.get(name) else {
                return Err(refuse(
                    text,
                    name,
                    unknown("profile", name, config.profiles.keys().map(String::as_str)),
                ));
            };
            if let Some(member) = profile.members().find(|member| member.kind != *kind) {
                let (id, kind) = (&member.id, kind.name());
                let problem = format!(
                    "`{gate}` needs members of kind `{kind}`; set that `kind` on `{id}` in `{name}`"
                );
                return Err(refuse(text, gate, problem));
            }
        }
    }
    Ok(())
}

fn profile(name: &str, profile: &Profile, text: &str) -> Result<(), InputError> {
    if profile.aggregation == Aggregation::Quorum(0) {
        return Err(refuse(
            text,
            name,
            format!("the quorum of `{name}` is 0; use 1 or more"),
        ));
    }
    if profile.members().count() > MAX_MEMBERS {
        return Err(refuse(
            text,
            name,
            format!("`{name}` has more than {MAX_MEMBERS} members; remove some"),
        ));
    }
    match profile
        .members()
        .find_map(|member| Some((member, fault(member, profile)?)))
    {
        Some((member, problem)) => Err(refuse(text, &member.id, format!("in `{name}`: {problem}"))),
        None => Ok(()),
    }
}

fn fault(member: &Member, profile: &Profile) -> Option<String> {
    let id = clip(&member.id, 80);
    // The id becomes part of a feedback file's name.
    let plain = id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    Some(if !plain || RESERVED.contains(&id.as_str()) {
        format!(
            "`{id}` cannot name a member; use letters, digits and `-`, and none of: {}",
            RESERVED.join(", ")
        )
    } else if member.prompt.is_none() && !BUILT_IN.contains(&id.as_str()) {
        format!(
            "{} (a member of your own needs a `prompt`)",
            unknown("member", &id, BUILT_IN)
        )
    } else if member.weight <= 0.0 || member.weight > 1e12 {
        format!(
            "the weight of `{id}` is {}; use a number above 0, up to 1e12",
            member.weight
        )
    } else if profile.members().any(|other| other.kind != member.kind) {
        "the members are of different kinds; give each kind a profile of its own".to_owned()
    } else if profile
        .members()
        .any(|other| other.id == member.id && other.prompt != member.prompt)
    {
        format!("`{id}` sits with two prompts; give each its own id")
    } else {
        return None;
    })
}

pub(super) fn prompts(
    config: &CouncilConfig,
    text: &str,
    source: &Snapshot,
) -> Result<BTreeMap<String, String>> {
    let members = config
        .members()
        .map(|member| (&member.prompt, &MEMBER_TOKENS[..]));
    let chairs = config
        .profiles
        .values()
        .map(|profile| (&profile.chair.prompt, &CHAIR_TOKENS[..]));
    let mut prompts = BTreeMap::new();
    for (name, known) in members
        .chain(chairs)
        .filter_map(|(name, known)| Some((name.as_ref()?, known)))
    {
        let path = format!("{PROMPTS}/{name}");
        let inside =
            !name.contains('\\') && name.split('/').all(|part| !["", ".", ".."].contains(&part));
        let Some(bytes) = (if inside {
            source.bytes(&path, MAX_PROMPT)?
        } else {
            None
        }) else {
            let problem = format!(
                "there is no prompt file `{}` in {PROMPTS}/; add it, or correct the name",
                clip(name, 200)
            );
            return Err(refuse(text, name, problem).into());
        };
        let prompt = input::text(&path, &bytes)?;
        if prompt.trim().is_empty() {
            return Err(InputError::new(
                path,
                None,
                "the prompt is empty; say what this member looks for",
            )
            .into());
        }
        if let Some((at, token)) =
            template::tokens(&prompt).find(|(_, token)| !known.contains(token))
        {
            let problem = unknown("token", token, known.iter().copied());
            return Err(InputError::new(path, Some(input::line_at(&prompt, at)), problem).into());
        }
        prompts.insert(name.clone(), prompt);
    }
    Ok(prompts)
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
    let seats = || {
        config
            .members()
            .map(|member| member.id.as_str())
            .chain(BUILT_IN)
            .chain([CHAIR])
    };
    let (key, problem) = if let Some((key, _, range)) = limits.iter().find(|(_, fits, _)| !fits) {
        (
            *key,
            format!("`council.{key}` is out of range; use {range}"),
        )
    } else if let Some(id) = settings
        .models
        .keys()
        .find(|id| seats().all(|seat| seat != *id))
    {
        (
            id.as_str(),
            format!("`council.models`: {}", unknown("member", id, seats())),
        )
    } else {
        return Ok(());
    };
    let text = source.text(SETTINGS)?.unwrap_or_default();
    let line = text
        .rfind(&format!("{key}:"))
        .map(|at| input::line_at(&text, at));
    Err(InputError::new(SETTINGS, line, problem).into())
}
