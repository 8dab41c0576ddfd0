use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{self, RFC, borrowed};
use yoke_testkit::model::{Model, Reply, objects, passes};
use yoke_testkit::{Ran, Scratch, yoke};

pub(crate) const COUNCIL: &str = ".cloverleaf/config/council.json";
pub(crate) const SETTINGS: &str = ".yoke/gate.yaml";
pub(crate) const OWN_PROMPT: &str = ".cloverleaf/prompts/own.md";

pub(crate) const CART: &str = "shop/cart.py";
pub(crate) const BEFORE: &str = "def total(items):\n    price = sum(items)\n    return price\n";
pub(crate) const AFTER: &str =
    "def total(items):\n    price = sum(items)\n    price -= 10\n    return price\n";
/// The line that the change adds, as line 3.
pub(crate) const FAULT: &str = "price -= 10";

pub(crate) const CHECK: &[&str] = &["check", "--format", "json"];
pub(crate) const REVIEW: &[&str] = &["review", "reviewer", "--format", "json"];

/// A branch with no work item that edits the cart, off a `main` that also holds `base`.
pub(crate) fn change(base: &[(&str, &str)]) -> Scratch {
    let repo = Scratch::with(&[&[(CART, BEFORE)], base].concat());
    repo.branch("discount")
        .commit_files("Give a discount", &[(CART, AFTER)]);
    repo
}

/// The files that plan the task `DEMO-001`, with `fields` set.
pub(crate) fn plan(fields: Value) -> Vec<(String, String)> {
    let criteria =
        json!({"acceptance_criteria": ["The total is 10% lower", "An empty cart totals 0"]});
    let task = cloverleaf::with(
        cloverleaf::with(cloverleaf::task("DEMO-001", &[]), criteria),
        fields,
    );
    cloverleaf::tree(&[cloverleaf::rfc(RFC, "approved"), task])
}

/// [`change`], bound to the task of [`plan`].
pub(crate) fn task(fields: Value, base: &[(&str, &str)]) -> Scratch {
    let repo = change(&[&borrowed(&plan(fields))[..], base].concat());
    repo.branch("cloverleaf/DEMO-001");
    repo
}

pub(crate) fn high_security() -> Value {
    json!({"security_class": "high"})
}

/// A member of one's own.
pub(crate) fn own(id: &str) -> Value {
    json!({"member": id, "prompt": "own.md"})
}

/// A `council.json` that gives every change this profile.
pub(crate) fn only(profile: Value) -> String {
    json!({"profiles": {"only": profile}, "gates": {"task.review": "only"}}).to_string()
}

/// [`task`], judged by this `council.json`.
pub(crate) fn before_council(fields: Value, council: &str) -> Scratch {
    task(fields, &[(COUNCIL, council), (OWN_PROMPT, "Look closely.")])
}

pub(crate) fn finds(severity: &str) -> Reply {
    objects(severity, CART, FAULT, "The discount is 10, not 10%.")
}

/// A model whose named seats find a fault of the severity given, and whose other seats pass.
pub(crate) fn voting(votes: &'static [(&str, &str)]) -> Model {
    Model::start(move |asked| {
        votes
            .iter()
            .find(|(seat, _)| *seat == asked.seat)
            .map_or_else(passes, |(_, severity)| finds(severity))
    })
}

/// A model whose reviewer always answers so.
pub(crate) fn reviewer(reply: Reply) -> Model {
    Model::start(move |asked| {
        if asked.seat == "reviewer" {
            reply.clone()
        } else {
            passes()
        }
    })
}

pub(crate) fn check(repo: &Scratch, model: &Model) -> Ran {
    model.offer(yoke!(repo)).run(CHECK)
}

pub(crate) fn review(repo: &Scratch, model: &Model) -> Ran {
    model.offer(yoke!(repo)).run(REVIEW)
}

#[track_caller]
pub(crate) fn verdict(ran: &Ran) -> String {
    ran.json()["verdict"].as_str().unwrap().to_owned()
}

/// The entry of the JSON report's `checks` that has this name, or null.
#[track_caller]
pub(crate) fn section(ran: &Ran, name: &str) -> Value {
    ran.json()["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name)
        .cloned()
        .unwrap_or_default()
}

/// The members that the model was asked as, sorted.
pub(crate) fn members(model: &Model) -> Vec<String> {
    let mut seats = model.seats();
    seats.retain(|seat| seat != "verifier");
    seats.sort();
    seats
}
