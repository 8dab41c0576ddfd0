//! The two rulesets that a repository needs, as commands to paste.

use serde_json::{Value, json};
use yoke_gate::CONTEXT;

/// Requires the status `yoke` on the default branch.
pub(crate) fn require_status() -> String {
    let parameters = json!({ "strict_required_status_checks_policy": false, "required_status_checks": [{ "context": CONTEXT }] });
    ruleset(
        "yoke",
        "~DEFAULT_BRANCH",
        Some(json!({ "type": "required_status_checks", "parameters": parameters })),
    )
}

/// Forbids deleting or force-pushing the branch that holds the record.
pub(crate) fn keep_record(branch: &str) -> String {
    ruleset("yoke record", &format!("refs/heads/{branch}"), None)
}

/// `gh` fills in the owner and the name. The lines have no indent, which would break the here-document.
fn ruleset(name: &str, branch: &str, rule: Option<Value>) -> String {
    let (name, branch) = (Value::from(name), Value::from(branch));
    let rule = rule.map_or(String::new(), |rule| format!(",\n  {rule}"));
    format!(
        r#"gh api 'repos/{{owner}}/{{repo}}/rulesets' --silent --input - <<'JSON'
{{"name":{name},"target":"branch","enforcement":"active",
 "conditions":{{"ref_name":{{"include":[{branch}],"exclude":[]}}}},
 "rules":[{{"type":"deletion"}},{{"type":"non_fast_forward"}}{rule}]}}
JSON
"#
    )
}
