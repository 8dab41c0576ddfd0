//! The two rulesets that a repository needs, as commands to paste.

use serde_json::{Value, json};
use yoke_core::policy::gate::{SPARE_STATE_BRANCH, STATE_BRANCH};
use yoke_gate::CONTEXT;

/// Requires the status `yoke` on the default branch.
pub(crate) fn require_status() -> String {
    let parameters = json!({ "strict_required_status_checks_policy": false, "required_status_checks": [{ "context": CONTEXT }] });
    let rule = json!({ "type": "required_status_checks", "parameters": parameters });
    ruleset("yoke", &["~DEFAULT_BRANCH".into()], &[rule], None)
}

/// Forbids deleting or force-pushing the branch that holds the record. With an `app`, only that
/// may write there.
pub(crate) fn keep_record(branch: &str, app: Option<u64>) -> String {
    let mut refs = vec![format!("refs/heads/{branch}")];
    // The gate reads whichever of the two exists.
    match branch {
        STATE_BRANCH => refs.push(format!("refs/heads/{SPARE_STATE_BRANCH}")),
        SPARE_STATE_BRANCH => refs.push(format!("refs/heads/{STATE_BRANCH}")),
        _ => {}
    }
    let rules = match app {
        Some(_) => vec![json!({ "type": "creation" }), json!({ "type": "update" })],
        None => Vec::new(),
    };
    ruleset("yoke record", &refs, &rules, app)
}

/// `gh` fills in the owner and the name. The lines have no indent, which would break the here-document.
fn ruleset(name: &str, refs: &[String], rules: &[Value], bypassed_by: Option<u64>) -> String {
    let (name, refs) = (Value::from(name), Value::from(refs));
    let rules: String = rules.iter().map(|rule| format!(",\n  {rule}")).collect();
    let bypass = bypassed_by.map_or(String::new(), |app| {
        let actor =
            json!({ "actor_id": app, "actor_type": "Integration", "bypass_mode": "always" });
        format!("\n \"bypass_actors\":[{actor}],")
    });
    format!(
        r#"gh api 'repos/{{owner}}/{{repo}}/rulesets' --silent --input - <<'JSON'
{{"name":{name},"target":"branch","enforcement":"active",{bypass}
 "conditions":{{"ref_name":{{"include":{refs},"exclude":[]}}}},
 "rules":[{{"type":"deletion"}},{{"type":"non_fast_forward"}}{rules}]}}
JSON
"#
    )
}
