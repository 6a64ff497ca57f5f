//! The OpenAPI description, made from the verbs' own schemas.

use serde_json::{Map, Value, json};
use slotwise_store::{Access, Verb, VerbSpec};

const REFUSALS: [(&str, &str); 7] = [
    ("400", "The arguments are bad"),
    ("401", "The key is missing, unknown or revoked"),
    ("403", "The key's role is too weak"),
    ("404", "The scope has no such id"),
    ("408", "The body came too slowly"),
    ("413", "Something is over a limit"),
    ("503", "The store is locked, full or damaged"),
];

fn content(schema: &Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

fn path(spec: &VerbSpec) -> (String, Value) {
    let refusal = content(&json!({"$ref": "#/components/schemas/Refusal"}));
    let refusals = REFUSALS
        .map(|(status, why)| (status.to_owned(), json!({"description": why, "content": refusal})));
    let mut responses = Map::from_iter(refusals);
    responses.insert("200".into(), json!({"description": "Done", "content": content(&spec.reply)}));
    let operation = json!({
        "operationId": spec.name,
        "description": spec.description,
        "requestBody": {"required": true, "content": content(&spec.arguments)},
        "responses": responses,
    });
    (format!("/v1/memory/{}", spec.name), json!({"post": operation}))
}

pub(crate) fn description() -> Value {
    let text = json!({"type": "string"});
    let refusal = json!({"type": "object", "required": ["error", "code", "message"], "properties": {"error": text, "code": text, "message": text}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Slotwise memory", "version": env!("CARGO_PKG_VERSION"), "description": "Each bearer key opens one scope."},
        "security": [{"key": []}],
        "paths": Map::from_iter(Verb::open_to(Access::Program).map(path)),
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}, "schemas": {"Refusal": refusal}},
    })
}
