//! JSON Schemas, made from the types of arguments and replies.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// Clients differ in what they understand, so there are no references.
fn settings() -> SchemaSettings {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    settings
}

/// Gives an optional argument its plain type.
fn simplify(schema: &mut Schema) {
    for key in ["type", "enum"] {
        if let Some(values) = schema.get_mut(key).and_then(Value::as_array_mut) {
            values.retain(|value| !value.is_null() && value != "null");
        }
    }
    if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        schema.insert("type".into(), only.clone());
    }
    schema.remove("format");
    schema.remove("default");
    schemars::transform::transform_subschemas(&mut simplify, schema);
}

/// What a caller is told to send. The comments on the type's fields are the descriptions.
pub fn arguments_schema<A: JsonSchema>() -> Value {
    settings().with_transform(simplify).into_generator().into_root_schema_for::<A>().to_value()
}

/// What a caller gets back.
pub fn reply_schema<R: JsonSchema>() -> Value {
    settings().for_serialize().into_generator().into_root_schema_for::<R>().to_value()
}
