//! Checks a request and its reply against the OpenAPI description; see [`crate::descriptions`].

use crate::http::{Request, Response};
use jsonschema::Validator;
use regex::Regex;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// Real endpoints that the subset of the description leaves out.
fn is_beyond(path: &str) -> bool {
    ["/user", "/app", "/graphql"].contains(&path)
        || path.ends_with("/activity")
        || path.ends_with("/timeline")
        || path.ends_with("/widgets/commits")
        || path.ends_with("/policy/commits")
        || path.ends_with("/contents/.yoke/gate.yaml")
        || path.starts_with("/users/")
        || path.starts_with("/search/")
}

struct Description {
    document: Value,
    /// Each path with its pattern, those with more fixed text first.
    paths: Vec<(Regex, String)>,
    validators: Mutex<HashMap<String, Arc<Validator>>>,
}

static DESCRIPTION: LazyLock<Option<Description>> = LazyLock::new(|| {
    let bytes = std::fs::read(crate::descriptions::openapi()?)
        .expect("YOKE_DESCRIPTIONS lacks the OpenAPI description");
    let document: Value = serde_json::from_slice(&bytes).unwrap();
    let mut paths: Vec<_> = document["paths"]
        .as_object()
        .unwrap()
        .keys()
        .map(|p| (pattern(p), p.clone()))
        .collect();
    paths.sort_by_key(|(_, path)| {
        std::cmp::Reverse(
            path.split('/')
                .filter(|part| !part.starts_with('{'))
                .count(),
        )
    });
    Some(Description {
        document,
        paths,
        validators: Mutex::default(),
    })
});

fn pattern(path: &str) -> Regex {
    let part = |part| match part {
        "{ref}" | "{path}" | "{basehead}" | "{branch}" => ".+",
        _ if str::starts_with(part, '{') => "[^/]+",
        _ => part,
    };
    Regex::new(&format!(
        "^{}$",
        path.split('/').map(part).collect::<Vec<_>>().join("/")
    ))
    .unwrap()
}

/// Every way in which they depart from it.
pub(super) fn check(request: &Request, target: &str, response: &Response) -> Vec<String> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    if is_beyond(path) {
        return Vec::new();
    }
    let Some(description) = DESCRIPTION.as_ref() else {
        return Vec::new();
    };
    let mut known = description
        .paths
        .iter()
        .filter(|(pattern, _)| pattern.is_match(path));
    let method = request.method.to_lowercase();
    let Some(operation) =
        known.find_map(|(_, path)| description.document["paths"][path].get(&method))
    else {
        return vec!["no such operation".into()];
    };
    let mut problems = description.query(operation, query);
    problems.extend(description.body(operation, request));
    let documented = description.follow(&operation["responses"][response.status.to_string()]);
    if let Some(schema) = documented.pointer("/content/application~1json/schema") {
        problems.extend(description.validate(
            "reply",
            schema,
            &serde_json::from_slice(&response.body).unwrap(),
        ));
    } else if documented.is_null() && response.status < 400 {
        problems.push(format!("the status {} is not documented", response.status));
    }
    problems
}

impl Description {
    fn follow<'a>(&'a self, value: &'a Value) -> &'a Value {
        value["$ref"]
            .as_str()
            .map_or(value, |target| self.document.pointer(&target[1..]).unwrap())
    }

    fn query(&self, operation: &Value, query: &str) -> Vec<String> {
        let declared = || {
            operation["parameters"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|each| self.follow(each))
        };
        let check = |(name, text): (std::borrow::Cow<str>, std::borrow::Cow<str>)| {
            let Some(parameter) =
                declared().find(|each| each["in"] == "query" && each["name"] == *name)
            else {
                return vec![format!("no parameter `{name}`")];
            };
            let typed = if parameter["schema"]["type"] == "string" {
                None
            } else {
                serde_json::from_str(&text).ok()
            };
            self.validate(&name, &parameter["schema"], &typed.unwrap_or(json!(text)))
        };
        url::form_urlencoded::parse(query.as_bytes())
            .flat_map(check)
            .collect()
    }

    fn body(&self, operation: &Value, request: &Request) -> Vec<String> {
        let schema = operation.pointer("/requestBody/content/application~1json/schema");
        let sent = !request.body.is_empty() || operation["requestBody"]["required"] == true;
        let (true, Some(schema)) = (sent, schema) else {
            return Vec::new();
        };
        let whole = self.follow(schema);
        let first_form = whole.pointer("/oneOf/0/properties");
        let (body, fields) = (request.json(), first_form.unwrap_or(&whole["properties"]));
        // GitHub ignores a misspelt field, which is how such a mistake stays hidden.
        let unknown = body
            .as_object()
            .into_iter()
            .flat_map(|body| body.keys())
            .filter(|key| fields.get(key).is_none());
        unknown
            .map(|key| format!("no field `{key}`"))
            .chain(self.validate("request", schema, &body))
            .collect()
    }

    fn validate(&self, what: &str, schema: &Value, value: &Value) -> Vec<String> {
        let compile = || Arc::new(jsonschema::draft4::new(&self.plain(schema)).unwrap());
        let validator = Arc::clone(
            super::lock(&self.validators)
                .entry(schema.to_string())
                .or_insert_with(compile),
        );
        let tell = |error: jsonschema::ValidationError| {
            format!(
                "{what}{}: {:.300}",
                error.instance_path(),
                error.to_string()
            )
        };
        validator.iter_errors(value).map(tell).collect()
    }

    /// OpenAPI's dialect as JSON Schema: references are inlined, and `nullable` becomes a choice.
    fn plain(&self, schema: &Value) -> Value {
        match self.follow(schema) {
            Value::Array(items) => items.iter().map(|item| self.plain(item)).collect(),
            Value::Object(fields) => {
                let plain: Value = fields
                    .iter()
                    .map(|(key, value)| (key.clone(), self.plain(value)))
                    .collect();
                if plain["nullable"] == true {
                    json!({ "anyOf": [{ "type": "null" }, plain] })
                } else {
                    plain
                }
            }
            other => other.clone(),
        }
    }
}
