//! The documents of Cloverleaf Standard 0.8.0, as shapes.

use crate::shape::Shape::{
    self, Any, AnyString, Bool, Choice, Closed, Filled, Keys, MapOf, NameOf, OneOf, Open, OrNull,
    Such,
};
use crate::shape::{Field, filled_list, filled_set, list, optional, required, set};
use crate::source::cloverleaf::{ActorKind, Decision, Gate, ItemKind, Relation};
use serde_json::Value;
use strum::VariantNames;

fn whole(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.fract() == 0.0)
}

/// RFC 3339, which is narrower than what the time library reads.
fn is_time(value: &Value) -> bool {
    let Some(text) = value
        .as_str()
        .filter(|text| text.is_ascii() && text.len() >= 20)
    else {
        return false;
    };
    let outline = text
        .to_ascii_uppercase()
        .replace(|c: char| c.is_ascii_digit(), "0");
    let Some(rest) = outline.strip_prefix("0000-00-00T00:00:00") else {
        return false;
    };
    let zone = rest
        .strip_prefix(".0")
        .map_or(rest, |fraction| fraction.trim_start_matches('0'));
    let seconds = [&text[..19], &text[text.len() - zone.len()..]].concat();
    matches!(zone, "Z" | "+00:00" | "-00:00") && seconds.parse::<jiff::Timestamp>().is_ok()
}

fn is_uri(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        text.bytes().all(|byte| byte.is_ascii_graphic()) && url::Url::parse(text).is_ok()
    })
}

pub(crate) fn is_project_key(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_uppercase())
        && key
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

/// `namespace.name`.
fn is_extension_key(key: &str) -> bool {
    key.split_once('.')
        .is_some_and(|(namespace, name)| is_extension_name(namespace) && is_extension_name(name))
}

fn is_extension_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
}

pub(super) const EXTENSIONS: Shape = Keys(is_extension_key);
const COUNT: Shape = Such(
    |value| whole(value).is_some_and(|number| number >= 1.0),
    "a whole number from 1",
);
const TIME: Shape = Such(is_time, "a time such as 2026-04-17T09:00:00Z");
const URI: Shape = Such(is_uri, "an absolute URI");
const CLASS: Shape = OneOf(&["low", "high"]);
const KIND: Shape = OneOf(ItemKind::VARIANTS);
const VERDICT: Shape = OneOf(&["pass", "bounce", "escalate"]);
const MODE: Shape = OneOf(&["decisive", "advisory"]);
const ACTOR_KIND: Shape = OneOf(ActorKind::VARIANTS);
const ACTOR: Shape = Closed(&[&[required("kind", ACTOR_KIND), required("id", Filled)]]);
const REF: Shape = Closed(&[&[required("project", Filled), required("id", Filled)]]);

const RELATIONSHIP: Shape = Closed(&[&[
    required("type", OneOf(Relation::VARIANTS)),
    required("target", REF),
]]);

pub(super) const PROJECT: Shape = Closed(&[&[
    required(
        "key",
        Such(
            |key| key.as_str().is_some_and(is_project_key),
            "capitals and digits, starting with a capital",
        ),
    ),
    required("name", Filled),
    optional("description", AnyString),
    optional("id_pattern", Filled),
    optional("extensions", EXTENSIONS),
]]);

const ITEM: &[Field] = &[
    required("id", Filled),
    required(
        "owner",
        Closed(&[&[
            required("kind", OneOf(&["human", "agent"])),
            required("id", Filled),
        ]]),
    ),
    optional("parent", OrNull(&REF)),
    optional("relationships", set(&RELATIONSHIP)),
    optional("extensions", EXTENSIONS),
];

pub(super) const WORK_ITEM: Shape =
    Open(&[ITEM, &[required("type", KIND), required("status", Filled)]]);

pub(super) const RFC: Shape = Closed(&[
    ITEM,
    &[
        required("type", OneOf(&["rfc"])),
        required("status", NameOf(|| ItemKind::Rfc.status_names())),
        required("project", Filled),
        required("title", Filled),
        required("problem", Filled),
        required("solution", Filled),
        required("unknowns", list(&Filled)),
        required("acceptance_criteria", filled_list(&Filled)),
        required("out_of_scope", list(&Filled)),
    ],
]);

const SPIKE: &[Field] = &[
    required("type", OneOf(&["spike"])),
    required("status", NameOf(|| ItemKind::Spike.status_names())),
    required("project", Filled),
    required("title", Filled),
    required("parent_rfc", REF),
    required("question", Filled),
    required("method", OneOf(&["research", "prototype", "benchmark"])),
];
pub(super) const OPEN_SPIKE: Shape = Closed(&[
    ITEM,
    SPIKE,
    &[
        optional("findings", Filled),
        optional("recommendation", Filled),
    ],
]);
pub(super) const COMPLETED_SPIKE: Shape = Closed(&[
    ITEM,
    SPIKE,
    &[
        required("findings", Filled),
        required("recommendation", Filled),
    ],
]);

pub(super) const DAG: Shape = Closed(&[&[
    required("nodes", filled_set(&REF)),
    required(
        "edges",
        set(&Closed(&[&[required("from", REF), required("to", REF)]])),
    ),
]]);

const PATH_ROLE: &[Field] = &[required("pattern", Filled), required("role", Filled)];

pub(super) const PLAN: Shape = Closed(&[
    ITEM,
    &[
        required("type", OneOf(&["plan"])),
        required("status", NameOf(|| ItemKind::Plan.status_names())),
        required("project", Filled),
        required("parent_rfc", REF),
        required("task_dag", DAG),
        required("tasks", filled_list(&TASK)),
        optional("path_reviewer_map", set(&Closed(&[PATH_ROLE]))),
    ],
]);

pub(super) const TASK: Shape = Closed(&[
    ITEM,
    &[
        required("type", OneOf(&["task"])),
        required("status", NameOf(|| ItemKind::Task.status_names())),
        required("project", Filled),
        required("title", Filled),
        required(
            "context",
            Closed(&[&[required("rfc", REF), optional("spikes", set(&REF))]]),
        ),
        required("definition_of_done", filled_list(&Filled)),
        required("acceptance_criteria", filled_list(&Filled)),
        required("risk_class", CLASS),
        optional("security_class", CLASS),
        optional("security_review_verdict", OrNull(&VERDICT)),
        optional(
            "scope",
            Closed(&[&[optional("files_touched", set(&Filled))]]),
        ),
    ],
]);

// The parts of a task that a change is held to. A task that lacks one is free of it, but one that
// has it in another shape must not pass for free of it.
pub(super) const SCOPE_TERM: Shape = Open(&[&[optional("scope", OrNull(&SCOPE))]]);
const FILES: &[Field] = &[optional("files_touched", OrNull(&list(&AnyString)))];
/// Another key is harmless beside `files_touched`, and without it is probably meant to be it.
const SCOPE: Shape = Choice(|scope| match scope.get("files_touched") {
    Some(_) => Open(&[FILES]),
    None => Closed(&[FILES]),
});
pub(super) const CRITERIA_TERM: Shape =
    Open(&[&[optional("acceptance_criteria", OrNull(&list(&AnyString)))]]);
const LINK: Shape = Open(&[&[
    required("type", OneOf(Relation::VARIANTS)),
    required("target", TARGET),
]]);
pub(super) const RELATIONSHIPS_TERM: Shape =
    Open(&[&[optional("relationships", OrNull(&list(&LINK)))]]);

/// The same for a plan, which gives its tasks their order.
pub(super) const EDGES_TERM: Shape = Open(&[&[required(
    "task_dag",
    Open(&[&[required(
        "edges",
        list(&Open(&[&[
            required("from", TARGET),
            required("to", TARGET),
        ]])),
    )]]),
)]]);
const TARGET: Shape = Open(&[&[required("id", Filled)]]);

const FINDING: Shape = Closed(&[&[
    required("severity", OneOf(&["info", "warning", "error", "blocker"])),
    required("message", Filled),
    optional(
        "location",
        Closed(&[&[
            optional("file", AnyString),
            optional("line", COUNT),
            optional("work_item_id", REF),
        ]]),
    ),
    optional("suggestion", AnyString),
    optional("rule", AnyString),
    optional(
        "attachments",
        list(&Closed(&[&[
            required("label", Filled),
            required("path", Filled),
        ]])),
    ),
    optional("metadata", MapOf(&Any)),
]]);
const FEEDBACK: &[Field] = &[
    required("verdict", VERDICT),
    optional("findings", list(&FINDING)),
];
pub(super) const PASSING_FEEDBACK: Shape = Closed(&[FEEDBACK, &[optional("summary", AnyString)]]);
pub(super) const FAILING_FEEDBACK: Shape = Closed(&[FEEDBACK, &[required("summary", Filled)]]);

const HTTP_STATUS: Shape = Such(
    |value| whole(value).is_some_and(|code| (100.0..600.0).contains(&code)),
    "from 100 to 599",
);
pub(super) const PROBLEM: Shape = Open(&[&[
    required("type", URI),
    required("title", Filled),
    required("status", HTTP_STATUS),
    optional("detail", AnyString),
    optional("instance", URI),
    optional(
        "cloverleaf.failure_class",
        OneOf(&["mechanical", "quality", "strategic"]),
    ),
    optional("cloverleaf.work_item_id", REF),
]]);

const EVENT: &[Field] = &[
    required("event_id", Filled),
    required("occurred_at", TIME),
    required("work_item_id", REF),
];

pub(super) const STATUS_EVENT: Shape = Closed(&[
    EVENT,
    &[
        required("event_type", OneOf(&["status_transition"])),
        required("work_item_type", KIND),
        required("from_status", Filled),
        required("to_status", Filled),
        required("actor", ACTOR),
        optional("reason", AnyString),
    ],
]);

const GATE: Shape = OneOf(Gate::VARIANTS);
pub(super) const GATE_EVENT: Shape = Closed(&[
    EVENT,
    &[
        required("event_type", OneOf(&["gate_decision"])),
        required("gate", GATE),
        required("decision", OneOf(Decision::VARIANTS)),
        required("approver", ACTOR),
        optional("comment", AnyString),
    ],
]);

const STATES: Shape = Closed(&[&[
    required("initial", filled_set(&Filled)),
    required("terminal", set(&Filled)),
    required("all", filled_set(&Filled)),
]]);
const TRANSITION: Shape = Closed(&[&[
    required("from", Filled),
    required("to", Filled),
    optional("allowed_actors", set(&ACTOR_KIND)),
    optional("gate", Filled),
    optional("description", AnyString),
    optional("security_gate", Bool),
]]);
pub(super) const MACHINE: Shape = Closed(&[&[
    required("type", KIND),
    required("states", STATES),
    required("transitions", set(&TRANSITION)),
]]);

pub(super) const PATH_RULES: Shape = Closed(&[&[required(
    "rules",
    set(&Closed(&[PATH_ROLE, &[optional("description", AnyString)]])),
)]]);

const PERCENT: Shape = Such(
    |value| {
        value
            .as_f64()
            .is_some_and(|share| (0.0..=100.0).contains(&share))
    },
    "from 0 to 100",
);
const THRESHOLDS: Shape = Closed(&[&[
    required("max_loc_changed", COUNT),
    required("max_files_changed", COUNT),
    required("min_coverage_pct", PERCENT),
]]);
pub(super) const RISK_RULES: Shape = Closed(&[&[
    required("protected_paths", set(&Filled)),
    required("public_api_paths", set(&Filled)),
    required("schema_paths", set(&Filled)),
    required("dependency_files", set(&Filled)),
    required("ci_paths", set(&Filled)),
    required("ui_paths", set(&Filled)),
    required("thresholds", THRESHOLDS),
]]);

const QUORUM: Shape = Closed(&[&[required("quorum", COUNT)]]);
const AGGREGATION: Shape = Choice(|value| match value {
    Value::Object(_) => QUORUM,
    _ => OneOf(&["any-veto", "unanimous", "majority", "weighted", "chair"]),
});
const MEMBER: Shape = Closed(&[&[
    required("member", Filled),
    optional("prompt", Filled),
    optional("kind", OneOf(&["code", "rfc", "plan"])),
    optional(
        "when",
        OneOf(&["always", "security_class:high", "ui_changes"]),
    ),
    optional("blocking", Bool),
    optional(
        "weight",
        Such(
            |value| value.as_f64().is_some_and(|weight| weight > 0.0),
            "a number above 0",
        ),
    ),
]]);
const PROFILE: Shape = Closed(&[&[
    required("rounds", list(&list(&MEMBER))),
    required("aggregation", AGGREGATION),
    optional("chair", Closed(&[&[optional("prompt", Filled)]])),
    optional("on_round_bounce", OneOf(&["stop", "continue"])),
]]);
const FIXED_BINDING: Shape = Closed(&[&[required("profile", Filled), optional("mode", MODE)]]);
const BINDING_BY_FIELD: Shape = Closed(&[&[
    required("by", Filled),
    required("map", MapOf(&OrNull(&AnyString))),
]]);
const BINDING: Shape = Choice(|value| match value {
    Value::Object(fields) if fields.contains_key("by") => BINDING_BY_FIELD,
    Value::Object(_) => FIXED_BINDING,
    _ => Filled,
});
pub(super) const COUNCIL_CONFIG: Shape = Closed(&[&[
    required("profiles", MapOf(&PROFILE)),
    required("gates", MapOf(&BINDING)),
]]);

const MEMBER_RESULT: Shape = Closed(&[&[
    required("member", Filled),
    required("verdict", VERDICT),
    required("blocking", Bool),
    required("weight", Such(Value::is_number, "a number")),
]]);
const SECURITY_RESULT: Shape = Closed(&[&[
    required(
        "member_verdict",
        OneOf(&["pass", "bounce", "escalate", "absent"]),
    ),
    required("gating_verdict_set", OrNull(&OneOf(&["pass"]))),
    required("basis", AnyString),
]]);
pub(super) const COUNCIL_RESULT: Shape = Closed(&[&[
    required("gate", Filled),
    optional("mode", MODE),
    required("final_verdict", VERDICT),
    required("rule", AGGREGATION),
    required("rationale", AnyString),
    required("members", list(&MEMBER_RESULT)),
    required("walk", list(&AnyString)),
    optional("walk_note", AnyString),
    optional("forward", list(&AnyString)),
    optional("security", SECURITY_RESULT),
]]);
