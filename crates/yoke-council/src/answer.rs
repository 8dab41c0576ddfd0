//! The forms of a model's answers, and how they are read.
//!
//! Each `Written…` type gives both the schema that is asked for and the reader, which also takes
//! the near misses that models write. Reasons come before the verdict, so that they are written first.

use crate::json::NoJson;
use crate::lenient;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use yoke_core::domain::council::Met;
use yoke_core::domain::{Severity, Verdict};

/// Why an answer cannot be used. It completes "the answer …".
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("was a refusal")]
    Refused,
    #[error("was cut off at the output limit")]
    CutOff,
    #[error("called a tool past the limit")]
    ToolPastLimit,
    #[error(transparent)]
    NoJson(#[from] NoJson),
    #[error("had `{0}` that is no list")]
    NoList(String),
    #[error("had no `verdict` of pass, bounce or escalate")]
    NoVerdict,
    #[error("had no `severity` of info, warning, error or blocker")]
    NoSeverity,
    #[error("had a finding with no `message`")]
    NoMessage,
    #[error("had a criterion with no `status` of met, not_met or cannot_tell")]
    NoStatus,
    #[error("named in `forward` a member that did not vote (those that did: {voters})")]
    UnknownMember { voters: String },
}

impl Fault {
    pub(crate) fn remedy(&self) -> &'static str {
        match self {
            Self::Refused => "set `council.fallback-model`, or use another model for this member",
            Self::CutOff => "raise `council.max-output`, or lower `council.effort`",
            Self::ToolPastLimit => "raise `council.tool-calls`",
            _ => "use a stronger model",
        }
    }
}

/// A member's answer: Cloverleaf's feedback envelope, with quotes and criteria.
pub(crate) struct MemberAnswer {
    pub verdict: Verdict,
    pub summary: String,
    pub claims: Vec<Claim>,
    pub criteria: Vec<CriterionAnswer>,
}

/// A finding that has not been checked against the change yet. Text that was not given is empty.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub severity: Severity,
    pub message: String,
    pub file: String,
    pub line: Option<u32>,
    pub quote: String,
    pub suggestion: String,
}

pub(crate) struct CriterionAnswer {
    /// The criterion's id or text.
    pub name: String,
    pub status: Met,
    pub reason: String,
}

pub(crate) struct Ruling {
    pub verdict: Verdict,
    pub rationale: String,
    pub forward: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct WrittenAnswer {
    #[serde(deserialize_with = "lenient::list")]
    findings: Vec<WrittenFinding>,
    #[serde(deserialize_with = "lenient::list")]
    criteria: Vec<WrittenCriterion>,
    #[serde(deserialize_with = "lenient::text")]
    summary: String,
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(extend("enum" = VERDICTS))]
    verdict: String,
}

const VERDICTS: [Verdict; 3] = [Verdict::Pass, Verdict::Bounce, Verdict::Escalate];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct WrittenFinding {
    #[serde(deserialize_with = "lenient::or_default")]
    location: WrittenLocation,
    #[serde(deserialize_with = "lenient::optional_text")]
    #[schemars(with = "String")]
    quote: Option<String>,
    #[serde(deserialize_with = "lenient::text")]
    message: String,
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(with = "Severity")]
    severity: String,
    #[serde(deserialize_with = "lenient::text")]
    suggestion: String,
    // Models also write the location flat, and Cloverleaf keeps the quote under `metadata`.
    #[serde(deserialize_with = "lenient::optional_text")]
    #[schemars(skip)]
    file: Option<String>,
    #[serde(deserialize_with = "lenient::optional_text")]
    #[schemars(skip)]
    line: Option<String>,
    #[serde(deserialize_with = "lenient::or_default")]
    #[schemars(skip)]
    metadata: WrittenMetadata,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct WrittenLocation {
    #[serde(deserialize_with = "lenient::text")]
    file: String,
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(with = "u32")]
    line: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenMetadata {
    #[serde(deserialize_with = "lenient::text")]
    quote: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct WrittenCriterion {
    #[serde(deserialize_with = "lenient::text")]
    id: String,
    #[serde(deserialize_with = "lenient::text")]
    reason: String,
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(extend("enum" = ["met", "not_met", "cannot_tell"]))]
    status: String,
    // Models also name a criterion by its text.
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(skip)]
    criterion: String,
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(skip)]
    quote: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct WrittenRuling {
    #[serde(deserialize_with = "lenient::optional_text")]
    #[schemars(with = "String")]
    rationale: Option<String>,
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(extend("enum" = VERDICTS))]
    verdict: String,
    #[serde(deserialize_with = "lenient::list")]
    #[schemars(with = "Vec<String>")]
    forward: Vec<Value>,
    // A chair's prompt of a team's own may ask for a member's form.
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(skip)]
    summary: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct WrittenRefutation {
    #[serde(deserialize_with = "lenient::text")]
    reason: String,
    #[serde(deserialize_with = "lenient::or_default")]
    refuted: bool,
}

/// Every field but a list takes any value, so only a list can be at fault.
fn read_fields<T: DeserializeOwned>(object: &Value) -> Result<T, Fault> {
    serde_path_to_error::deserialize(object)
        .map_err(|error| Fault::NoList(error.path().to_string()))
}

/// An enum's variant, in any letter case.
fn read_word<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.trim().to_lowercase().into()).ok()
}

pub(crate) fn read_member_answer(object: &Value) -> Result<MemberAnswer, Fault> {
    let written: WrittenAnswer = read_fields(object)?;
    let mut answer = MemberAnswer {
        verdict: read_word(&written.verdict).ok_or(Fault::NoVerdict)?,
        summary: written.summary,
        claims: Vec::new(),
        criteria: Vec::new(),
    };
    for finding in written.findings {
        answer.claims.push(read_claim(finding)?);
    }
    for criterion in written.criteria {
        answer.criteria.push(read_criterion(criterion)?);
    }
    Ok(answer)
}

fn read_claim(written: WrittenFinding) -> Result<Claim, Fault> {
    // A weak model copies the prompt's example, whose message is `…`.
    if !written.message.contains(char::is_alphanumeric) {
        return Err(Fault::NoMessage);
    }
    let line = match written.line.unwrap_or(written.location.line).parse() {
        Ok(0) | Err(_) => None,
        Ok(line) => Some(line),
    };
    Ok(Claim {
        severity: read_word(&written.severity).ok_or(Fault::NoSeverity)?,
        message: written.message,
        file: written.file.unwrap_or(written.location.file),
        line,
        quote: written.quote.unwrap_or(written.metadata.quote),
        suggestion: written.suggestion,
    })
}

fn read_criterion(written: WrittenCriterion) -> Result<CriterionAnswer, Fault> {
    let words = written.status.to_lowercase().replace(['_', '-'], " ");
    let status = match words.trim() {
        "met" => Met::Yes,
        "not met" | "unmet" => Met::No,
        "cannot tell" => Met::Unknown,
        _ => return Err(Fault::NoStatus),
    };
    let names = [written.id, written.criterion, written.quote];
    let name = names.into_iter().find(|name| !name.is_empty());
    Ok(CriterionAnswer {
        name: name.unwrap_or_default(),
        status,
        reason: written.reason,
    })
}

/// `voters` are the ids that `forward` may name.
pub(crate) fn read_ruling(object: &Value, voters: &[&str]) -> Result<Ruling, Fault> {
    let written: WrittenRuling = read_fields(object)?;
    let verdict = read_word(&written.verdict).ok_or(Fault::NoVerdict)?;
    let mut forward = Vec::new();
    for id in written.forward.iter().map(lenient::as_text) {
        if !voters.contains(&id.as_str()) {
            return Err(Fault::UnknownMember {
                voters: voters.join(", "),
            });
        }
        // Only a bounce sends feedback on to the author.
        if verdict == Verdict::Bounce && !forward.contains(&id) {
            forward.push(id);
        }
    }
    Ok(Ruling {
        verdict,
        rationale: written.rationale.unwrap_or(written.summary),
        forward,
    })
}

/// The reason, if the answer is a clear refutation.
pub(crate) fn read_refutation(object: &Value) -> Result<Option<String>, Fault> {
    let written: WrittenRefutation = read_fields(object)?;
    let is_clear = written.refuted && !written.reason.trim().is_empty();
    Ok(is_clear.then_some(written.reason))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::strict_schema;
    use serde_json::json;

    fn object(properties: Value) -> Value {
        let required = Vec::from_iter(properties.as_object().unwrap().keys());
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    #[test]
    fn the_schemas_are_strict_and_put_reasons_before_verdicts() {
        let text = json!({"type": "string"});
        let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
        let verdict = one_of(&["pass", "bounce", "escalate"]);
        let finding = object(json!({
            "location": object(json!({"file": text, "line": {"type": "integer"}})),
            "quote": text,
            "message": text,
            "severity": one_of(&["info", "warning", "error", "blocker"]),
            "suggestion": text,
        }));
        let status = one_of(&["met", "not_met", "cannot_tell"]);
        let criterion = object(json!({"id": text, "reason": text, "status": status}));
        let answer = json!({
            "findings": {"type": "array", "items": finding},
            "criteria": {"type": "array", "items": criterion},
            "summary": text,
            "verdict": verdict,
        });
        let ruling = json!({"rationale": text, "verdict": verdict, "forward": {"type": "array", "items": text}});
        let refutation = json!({"reason": text, "refuted": {"type": "boolean"}});
        for (schema, properties) in [
            (strict_schema::<WrittenAnswer>(), answer),
            (strict_schema::<WrittenRuling>(), ruling),
            (strict_schema::<WrittenRefutation>(), refutation),
        ] {
            assert_eq!(schema.to_string(), object(properties).to_string());
        }
    }

    #[test]
    fn near_misses_read_like_the_form_that_was_asked_for() {
        let claims = |finding: Value| {
            let answer = json!({"verdict": " Bounce", "findings": [finding], "criteria": null});
            read_member_answer(&answer).unwrap().claims
        };
        let asked = claims(json!({"severity": "error", "message": "No.", "quote": "x",
            "location": {"file": "a.py", "line": 3}}));
        let missed = claims(
            json!({"severity": "ERROR", "message": "No.", "metadata": {"quote": "x"},
            "file": "a.py", "line": "3", "location": "a.py:3", "suggestion": null}),
        );
        assert_eq!(asked, missed);
        assert_eq!(asked[0].line, Some(3));
    }

    #[test]
    fn findings_in_another_shape_are_a_fault_and_not_an_empty_list() {
        for (findings, fault) in [
            (json!({"message": "No."}), Fault::NoList("findings".into())),
            (json!(["It is wrong."]), Fault::NoMessage),
            (
                json!([{"message": "No.", "severity": "high"}]),
                Fault::NoSeverity,
            ),
        ] {
            let answer = json!({"verdict": "pass", "findings": findings});
            assert_eq!(read_member_answer(&answer).err(), Some(fault));
        }
    }
}
