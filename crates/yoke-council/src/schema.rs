//! JSON Schemas in the narrow form that the providers' structured output takes.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The keywords that every provider knows. Reading a schema into this drops all others.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Keywords {
    r#type: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#enum: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    required: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_properties: Option<bool>,
}

/// The schema of `T`, with every object closed and every property required.
pub(crate) fn strict_schema<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::default();
    settings.inline_subschemas = true;
    let schema = settings.into_generator().into_root_schema_for::<T>();
    make_strict(schema.as_value())
}

fn make_strict(schema: &Value) -> Value {
    let mut keywords: Keywords = crate::lenient::read(schema);
    keywords.items = keywords.items.as_ref().map(make_strict);
    if let Some(properties) = &mut keywords.properties {
        for property in properties.values_mut() {
            *property = make_strict(property);
        }
        keywords.required = Some(properties.keys().cloned().collect());
        keywords.additional_properties = Some(false);
    }
    json!(keywords)
}
