//! The documents of Cloverleaf Standard 0.8.0, as shapes.

mod shape;

pub use shape::Problem;

use super::ItemKind;
use serde_json::Value;
use shape::Shape::{
    Any, Bool, Choice, Closed, Extensions, List, Map, OneOf, Open, OrNull, Such, Text, Words,
};
use shape::{Field, Shape, may, need};

/// By the names that the Standard gives its schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Schema {
    Project,
    WorkItem,
    Rfc,
    Spike,
    Plan,
    Task,
    DependencyDag,
    Feedback,
    Problem,
    StatusTransitionEvent,
    GateDecisionEvent,
    StatusTransitions,
    Extensions,
    PathRules,
    RiskClassifierRules,
    CouncilConfig,
    CouncilResult,
}

impl Schema {
    pub fn of(kind: ItemKind) -> Self {
        match kind {
            ItemKind::Rfc => Self::Rfc,
            ItemKind::Spike => Self::Spike,
            ItemKind::Plan => Self::Plan,
            ItemKind::Task => Self::Task,
        }
    }

    pub fn of_event(event: &Value) -> Self {
        if event["event_type"] == "gate_decision" {
            Self::GateDecisionEvent
        } else {
            Self::StatusTransitionEvent
        }
    }

    /// Empty if `document` is valid.
    pub fn check(self, document: &Value) -> Vec<Problem> {
        let shape = match self {
            Self::Project => PROJECT,
            Self::WorkItem => WORK_ITEM,
            Self::Rfc => RFC,
            Self::Spike if document["status"] == "completed" => COMPLETED_SPIKE,
            Self::Spike => OPEN_SPIKE,
            Self::Plan => PLAN,
            Self::Task => TASK,
            Self::DependencyDag => DAG,
            Self::Feedback
                if document["verdict"] == "bounce" || document["verdict"] == "escalate" =>
            {
                OBJECTION
            }
            Self::Feedback => ASSENT,
            Self::Problem => PROBLEM,
            Self::StatusTransitionEvent => STATUS_EVENT,
            Self::GateDecisionEvent => GATE_EVENT,
            Self::StatusTransitions => MACHINE,
            Self::Extensions => Extensions,
            Self::PathRules => PATH_RULES,
            Self::RiskClassifierRules => RISK_RULES,
            Self::CouncilConfig => COUNCIL_CONFIG,
            Self::CouncilResult => COUNCIL_RESULT,
        };
        shape::check(shape, document)
    }
}

const fn list(of: &'static Shape) -> Shape {
    List {
        of,
        filled: false,
        unique: false,
    }
}

const fn filled_list(of: &'static Shape) -> Shape {
    List {
        of,
        filled: true,
        unique: false,
    }
}

const fn set(of: &'static Shape) -> Shape {
    List {
        of,
        filled: false,
        unique: true,
    }
}

const fn filled_set(of: &'static Shape) -> Shape {
    List {
        of,
        filled: true,
        unique: true,
    }
}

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

pub fn is_project_key(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_uppercase())
        && key
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

const COUNT: Shape = Such(
    |value| whole(value).is_some_and(|number| number >= 1.0),
    "a whole number from 1",
);
const TIME: Shape = Such(is_time, "a time such as 2026-04-17T09:00:00Z");
const URI: Shape = Such(is_uri, "an absolute URI");
const CLASS: Shape = OneOf(&["low", "high"]);
const KIND: Shape = OneOf(&["rfc", "spike", "plan", "task"]);
const VERDICT: Shape = OneOf(&["pass", "bounce", "escalate"]);
const MODE: Shape = OneOf(&["decisive", "advisory"]);
const ACTOR_KIND: Shape = OneOf(&["human", "agent", "system"]);
const ACTOR: Shape = Closed(&[&[need("kind", ACTOR_KIND), need("id", Words)]]);
const REF: Shape = Closed(&[&[need("project", Words), need("id", Words)]]);

const RELATIONSHIP: Shape = Closed(&[&[
    need(
        "type",
        OneOf(&[
            "blocks",
            "is_blocked_by",
            "duplicates",
            "duplicate_of",
            "supersedes",
            "superseded_by",
            "split_from",
            "split_to",
            "relates_to",
        ]),
    ),
    need("target", REF),
]]);

const PROJECT: Shape = Closed(&[&[
    need(
        "key",
        Such(
            |key| key.as_str().is_some_and(is_project_key),
            "capitals and digits, starting with a capital",
        ),
    ),
    need("name", Words),
    may("description", Text),
    may("id_pattern", Words),
    may("extensions", Extensions),
]]);

const ITEM: &[Field] = &[
    need("id", Words),
    need(
        "owner",
        Closed(&[&[need("kind", OneOf(&["human", "agent"])), need("id", Words)]]),
    ),
    may("parent", OrNull(&REF)),
    may("relationships", set(&RELATIONSHIP)),
    may("extensions", Extensions),
];

const WORK_ITEM: Shape = Open(&[ITEM, &[need("type", KIND), need("status", Words)]]);

const RFC: Shape = Closed(&[
    ITEM,
    &[
        need("type", OneOf(&["rfc"])),
        need("status", OneOf(ItemKind::Rfc.statuses())),
        need("project", Words),
        need("title", Words),
        need("problem", Words),
        need("solution", Words),
        need("unknowns", list(&Words)),
        need("acceptance_criteria", filled_list(&Words)),
        need("out_of_scope", list(&Words)),
    ],
]);

const SPIKE: &[Field] = &[
    need("type", OneOf(&["spike"])),
    need("status", OneOf(ItemKind::Spike.statuses())),
    need("project", Words),
    need("title", Words),
    need("parent_rfc", REF),
    need("question", Words),
    need("method", OneOf(&["research", "prototype", "benchmark"])),
];
const OPEN_SPIKE: Shape = Closed(&[
    ITEM,
    SPIKE,
    &[may("findings", Words), may("recommendation", Words)],
]);
const COMPLETED_SPIKE: Shape = Closed(&[
    ITEM,
    SPIKE,
    &[need("findings", Words), need("recommendation", Words)],
]);

const DAG: Shape = Closed(&[&[
    need("nodes", filled_set(&REF)),
    need(
        "edges",
        set(&Closed(&[&[need("from", REF), need("to", REF)]])),
    ),
]]);

const PATH_ROLE: &[Field] = &[need("pattern", Words), need("role", Words)];

const PLAN: Shape = Closed(&[
    ITEM,
    &[
        need("type", OneOf(&["plan"])),
        need("status", OneOf(ItemKind::Plan.statuses())),
        need("project", Words),
        need("parent_rfc", REF),
        need("task_dag", DAG),
        need("tasks", filled_list(&TASK)),
        may("path_reviewer_map", set(&Closed(&[PATH_ROLE]))),
    ],
]);

const TASK: Shape = Closed(&[
    ITEM,
    &[
        need("type", OneOf(&["task"])),
        need("status", OneOf(ItemKind::Task.statuses())),
        need("project", Words),
        need("title", Words),
        need(
            "context",
            Closed(&[&[need("rfc", REF), may("spikes", set(&REF))]]),
        ),
        need("definition_of_done", filled_list(&Words)),
        need("acceptance_criteria", filled_list(&Words)),
        need("risk_class", CLASS),
        may("security_class", CLASS),
        may("security_review_verdict", OrNull(&VERDICT)),
        may("scope", Closed(&[&[may("files_touched", set(&Words))]])),
    ],
]);

const FINDING: Shape = Closed(&[&[
    need("severity", OneOf(&["info", "warning", "error", "blocker"])),
    need("message", Words),
    may(
        "location",
        Closed(&[&[
            may("file", Text),
            may("line", COUNT),
            may("work_item_id", REF),
        ]]),
    ),
    may("suggestion", Text),
    may("rule", Text),
    may(
        "attachments",
        list(&Closed(&[&[need("label", Words), need("path", Words)]])),
    ),
    may("metadata", Map(&Any)),
]]);
const FEEDBACK: &[Field] = &[need("verdict", VERDICT), may("findings", list(&FINDING))];
const ASSENT: Shape = Closed(&[FEEDBACK, &[may("summary", Text)]]);
const OBJECTION: Shape = Closed(&[FEEDBACK, &[need("summary", Words)]]);

const HTTP_STATUS: Shape = Such(
    |value| whole(value).is_some_and(|code| (100.0..600.0).contains(&code)),
    "from 100 to 599",
);
const PROBLEM: Shape = Open(&[&[
    need("type", URI),
    need("title", Words),
    need("status", HTTP_STATUS),
    may("detail", Text),
    may("instance", URI),
    may(
        "cloverleaf.failure_class",
        OneOf(&["mechanical", "quality", "strategic"]),
    ),
    may("cloverleaf.work_item_id", REF),
]]);

const EVENT: &[Field] = &[
    need("event_id", Words),
    need("occurred_at", TIME),
    need("work_item_id", REF),
];

const STATUS_EVENT: Shape = Closed(&[
    EVENT,
    &[
        need("event_type", OneOf(&["status_transition"])),
        need("work_item_type", KIND),
        need("from_status", Words),
        need("to_status", Words),
        need("actor", ACTOR),
        may("reason", Text),
    ],
]);

const GATE: Shape = OneOf(&[
    "rfc_strategy_gate",
    "task_batch_gate",
    "per_task_plan_review",
    "final_approval_gate",
    "human_merge",
]);
const GATE_EVENT: Shape = Closed(&[
    EVENT,
    &[
        need("event_type", OneOf(&["gate_decision"])),
        need("gate", GATE),
        need(
            "decision",
            OneOf(&[
                "approve", "reject", "revise", "split", "abandon", "escalate",
            ]),
        ),
        need("approver", ACTOR),
        may("comment", Text),
    ],
]);

const STATES: Shape = Closed(&[&[
    need("initial", filled_set(&Words)),
    need("terminal", set(&Words)),
    need("all", filled_set(&Words)),
]]);
const TRANSITION: Shape = Closed(&[&[
    need("from", Words),
    need("to", Words),
    may("allowed_actors", set(&ACTOR_KIND)),
    may("gate", Words),
    may("description", Text),
    may("security_gate", Bool),
]]);
const MACHINE: Shape = Closed(&[&[
    need("type", KIND),
    need("states", STATES),
    need("transitions", set(&TRANSITION)),
]]);

const PATH_RULES: Shape = Closed(&[&[need(
    "rules",
    set(&Closed(&[PATH_ROLE, &[may("description", Text)]])),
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
    need("max_loc_changed", COUNT),
    need("max_files_changed", COUNT),
    need("min_coverage_pct", PERCENT),
]]);
const RISK_RULES: Shape = Closed(&[&[
    need("protected_paths", set(&Words)),
    need("public_api_paths", set(&Words)),
    need("schema_paths", set(&Words)),
    need("dependency_files", set(&Words)),
    need("ci_paths", set(&Words)),
    need("ui_paths", set(&Words)),
    need("thresholds", THRESHOLDS),
]]);

const QUORUM: Shape = Closed(&[&[need("quorum", COUNT)]]);
const AGGREGATION: Shape = Choice(|value| match value {
    Value::Object(_) => QUORUM,
    _ => OneOf(&["any-veto", "unanimous", "majority", "weighted", "chair"]),
});
const MEMBER: Shape = Closed(&[&[
    need("member", Words),
    may("prompt", Words),
    may("kind", OneOf(&["code", "rfc", "plan"])),
    may(
        "when",
        OneOf(&["always", "security_class:high", "ui_changes"]),
    ),
    may("blocking", Bool),
    may(
        "weight",
        Such(
            |value| value.as_f64().is_some_and(|weight| weight > 0.0),
            "a number above 0",
        ),
    ),
]]);
const PROFILE: Shape = Closed(&[&[
    need("rounds", list(&list(&MEMBER))),
    need("aggregation", AGGREGATION),
    may("chair", Closed(&[&[may("prompt", Words)]])),
    may("on_round_bounce", OneOf(&["stop", "continue"])),
]]);
const FIXED_BINDING: Shape = Closed(&[&[need("profile", Words), may("mode", MODE)]]);
const BINDING_BY_FIELD: Shape = Closed(&[&[need("by", Words), need("map", Map(&OrNull(&Text)))]]);
const BINDING: Shape = Choice(|value| match value {
    Value::Object(fields) if fields.contains_key("by") => BINDING_BY_FIELD,
    Value::Object(_) => FIXED_BINDING,
    _ => Words,
});
const COUNCIL_CONFIG: Shape = Closed(&[&[
    need("profiles", Map(&PROFILE)),
    need("gates", Map(&BINDING)),
]]);

const MEMBER_RESULT: Shape = Closed(&[&[
    need("member", Words),
    need("verdict", VERDICT),
    need("blocking", Bool),
    need("weight", Such(Value::is_number, "a number")),
]]);
const SECURITY_RESULT: Shape = Closed(&[&[
    need(
        "member_verdict",
        OneOf(&["pass", "bounce", "escalate", "absent"]),
    ),
    need("gating_verdict_set", OrNull(&OneOf(&["pass"]))),
    need("basis", Text),
]]);
const COUNCIL_RESULT: Shape = Closed(&[&[
    need("gate", Words),
    may("mode", MODE),
    need("final_verdict", VERDICT),
    need("rule", AGGREGATION),
    need("rationale", Text),
    need("members", list(&MEMBER_RESULT)),
    need("walk", list(&Text)),
    may("walk_note", Text),
    may("forward", list(&Text)),
    may("security", SECURITY_RESULT),
]]);
