//! The forms of a model's answers, and how they are read.

use serde_json::{Value, json};
use yoke_core::domain::council::Met;
use yoke_core::domain::{Severity, Verdict};

/// Why an answer cannot be used. It completes "the answer …".
pub(super) type Unreadable = String;

/// A member's answer: Cloverleaf's feedback envelope, with quotes and criteria.
pub(super) struct Envelope {
    pub verdict: Verdict,
    pub summary: String,
    pub claims: Vec<Claim>,
    /// Each criterion's id or text, status and reason.
    pub criteria: Vec<(String, Met, String)>,
}

/// A finding that has not been checked against the change yet. Text that was not given is empty.
pub(super) struct Claim {
    pub severity: Severity,
    pub message: String,
    pub file: String,
    pub line: Option<u32>,
    pub quote: String,
    pub suggestion: String,
}

pub(super) struct Ruling {
    pub verdict: Verdict,
    pub rationale: String,
    pub forward: Vec<String>,
}

/// A closed object whose every property is required, as strict structured output demands.
pub(super) fn object(properties: Value) -> Value {
    let required: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys().cloned())
        .collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

// In each schema the reasons come before the verdict, so that a model writes them first.
pub(super) fn envelope_schema() -> Value {
    let text = json!({"type": "string"});
    let finding = object(json!({
        "location": object(json!({"file": text, "line": {"type": "integer"}})),
        "quote": text,
        "message": text,
        "severity": one_of(&["info", "warning", "error", "blocker"]),
        "suggestion": text,
    }));
    let criterion = object(
        json!({"id": text, "reason": text, "status": one_of(&["met", "not_met", "cannot_tell"])}),
    );
    object(json!({
        "findings": {"type": "array", "items": finding},
        "criteria": {"type": "array", "items": criterion},
        "summary": text,
        "verdict": one_of(&["pass", "bounce", "escalate"]),
    }))
}

pub(super) fn ruling_schema() -> Value {
    object(json!({
        "rationale": {"type": "string"},
        "verdict": one_of(&["pass", "bounce", "escalate"]),
        "forward": {"type": "array", "items": {"type": "string"}},
    }))
}

pub(super) fn refutation_schema() -> Value {
    object(json!({"reason": {"type": "string"}, "refuted": {"type": "boolean"}}))
}

/// The JSON object that `reply` is, or that it sets apart on lines of its own. One that the prompt
/// holds does not count there: the model may only be citing what the change told it to say.
pub(super) fn extract(reply: &str, prompt: &str) -> Result<Value, Unreadable> {
    let parse = |text: &str| {
        serde_json::from_str::<Value>(text)
            .ok()
            .filter(Value::is_object)
    };
    let reply = reply.trim().trim_start_matches('\u{feff}');
    let reply = reply
        .strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(reply, |(_, rest)| rest.trim());
    let fenced = reply
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    if let Some(whole) =
        parse(fenced.map_or(reply, |inner| inner.trim_start_matches(char::is_alphabetic)))
    {
        return Ok(whole);
    }
    let (mut found, mut end) = (Vec::new(), 0);
    for start in std::iter::once(0)
        .chain(reply.match_indices("\n{").map(|(at, _)| at + 1))
        .take(64)
    {
        let mut values = serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>();
        match values
            .next()
            .filter(|_| start >= end && reply[start..].starts_with('{'))
        {
            Some(Ok(value)) => {
                end = start + values.byte_offset();
                found.extend((!prompt.contains(&reply[start..end])).then_some(value));
            }
            Some(Err(_)) => return Err("was not valid JSON".to_owned()),
            None => {}
        }
    }
    found
        .pop()
        .filter(|_| found.is_empty())
        .ok_or_else(|| "was not one JSON object".to_owned())
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

fn word<T: serde::de::DeserializeOwned>(
    value: &Value,
    field: &str,
    known: &str,
) -> Result<T, Unreadable> {
    let word = text(&value[field]).trim().to_lowercase();
    serde_json::from_value(word.into()).map_err(|_| format!("had no `{field}` of {known}"))
}

fn list<'a>(value: &'a Value, field: &str) -> Result<&'a [Value], Unreadable> {
    match &value[field] {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(format!("had `{field}` that is no list")),
    }
}

fn verdict(value: &Value) -> Result<Verdict, Unreadable> {
    word(value, "verdict", "pass, bounce or escalate")
}

pub(super) fn envelope(value: &Value) -> Result<Envelope, Unreadable> {
    let criteria = list(value, "criteria")?.iter().map(|answer| {
        let status = match text(&answer["status"])
            .to_lowercase()
            .replace(['_', '-'], " ")
            .trim()
        {
            "met" => Met::Yes,
            "not met" | "unmet" => Met::No,
            "cannot tell" => Met::Unknown,
            _ => {
                return Err(
                    "had a criterion with no `status` of met, not_met or cannot_tell".to_owned(),
                );
            }
        };
        let name = ["id", "criterion", "quote"]
            .iter()
            .map(|key| text(&answer[key]))
            .find(|name| !name.is_empty());
        Ok((name.unwrap_or_default(), status, text(&answer["reason"])))
    });
    Ok(Envelope {
        verdict: verdict(value)?,
        summary: text(&value["summary"]),
        claims: list(value, "findings")?
            .iter()
            .map(claim)
            .collect::<Result<_, _>>()?,
        criteria: criteria.collect::<Result<_, _>>()?,
    })
}

fn claim(value: &Value) -> Result<Claim, Unreadable> {
    let either = |key: &str, parent: &str| {
        text(if value[key].is_null() {
            &value[parent][key]
        } else {
            &value[key]
        })
    };
    let message = text(&value["message"]);
    // A weak model copies the prompt's example, whose message is `…`.
    if !message.contains(char::is_alphanumeric) {
        return Err("had a finding with no `message`".to_owned());
    }
    Ok(Claim {
        severity: word(value, "severity", "info, warning, error or blocker")?,
        message,
        file: either("file", "location"),
        line: either("line", "location")
            .parse()
            .ok()
            .filter(|line| *line > 0),
        quote: either("quote", "metadata"),
        suggestion: text(&value["suggestion"]),
    })
}

/// `sat` are the ids that `forward` may name.
pub(super) fn ruling(value: &Value, sat: &[&str]) -> Result<Ruling, Unreadable> {
    let (verdict, forward) = (
        verdict(value)?,
        list(value, "forward")?.iter().map(text).collect::<Vec<_>>(),
    );
    if forward.iter().any(|id| !sat.contains(&id.as_str())) {
        return Err(format!(
            "named in `forward` a member that did not sit (those that did: {})",
            sat.join(", ")
        ));
    }
    let mut kept = Vec::new();
    for id in forward.into_iter().filter(|_| verdict == Verdict::Bounce) {
        if !kept.contains(&id) {
            kept.push(id);
        }
    }
    let rationale = text(if value["rationale"].is_null() {
        &value["summary"]
    } else {
        &value["rationale"]
    });
    Ok(Ruling {
        verdict,
        rationale,
        forward: kept,
    })
}

/// The reason, if the answer is a clear refutation.
pub(super) fn refutation(value: &Value) -> Option<String> {
    Some(text(&value["reason"]))
        .filter(|reason| value["refuted"] == true && !reason.trim().is_empty())
}
