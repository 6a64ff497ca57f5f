//! The OpenAPI description, made from the verbs' own schemas.

use serde_json::{Map, Value, json};
use slotwise_calls::{arguments_schema, reply_schema};
use slotwise_store::{self as store, Access, AdminCall, Verb, VerbSpec};

/// The status, the `code` and the cause.
const REFUSALS: [(&str, &str, &str); 8] = [
    ("400", "INVALID", "The arguments are bad"),
    ("401", "BAD_KEY", "The key is missing, unknown or revoked"),
    ("403", "FORBIDDEN", "The key's role is too weak, or it may not do this"),
    ("404", "NOT_FOUND", "The scope has no such id"),
    ("408", "TIMEOUT", "The body came too slowly"),
    ("413", "TOO_LARGE", "Something is over a limit"),
    ("500", "INTERNAL", "A fault in Slotwise ended the call"),
    ("503", "UNAVAILABLE", "The store is locked, full or damaged"),
];

fn refusal() -> Value {
    let text = json!({"type": "string"});
    let code = json!({"type": "string", "enum": REFUSALS.map(|(_, code, _)| code)});
    json!({
        "title": "Refusal",
        "type": "object",
        "required": ["error", "code", "message"],
        "properties": {"error": text, "code": code, "message": text},
    })
}

/// The types that lie within arguments and replies, and that a client wants to name.
fn parts() -> Vec<Value> {
    vec![
        arguments_schema::<store::Fact>(),
        reply_schema::<store::Conflict>(),
        reply_schema::<store::Decision>(),
        reply_schema::<store::Evidence>(),
        reply_schema::<store::Item>(),
        reply_schema::<store::Merged>(),
        reply_schema::<store::OpenConflict>(),
        reply_schema::<store::RecordedChange>(),
        reply_schema::<store::Rejected>(),
        reply_schema::<store::Relation>(),
        reply_schema::<store::RelationKind>(),
        reply_schema::<store::Role>(),
        reply_schema::<store::Status>(),
        reply_schema::<store::Summary>(),
        reply_schema::<store::Topic>(),
        reply_schema::<store::TreatAs>(),
    ]
}

/// Whether a schema is of this named type. A field may describe it in words of its own.
fn is_of_type(schema: &Value, named: &Value) -> bool {
    let is_same = |key: &str| schema.get(key) == named.get(key);
    let shape = ["properties", "enum", "oneOf"];
    shape.iter().any(|key| schema.get(key).is_some())
        && shape.into_iter().chain(["type", "required", "additionalProperties"]).all(is_same)
}

fn reference(named: &Value) -> Value {
    json!({"$ref": format!("#/components/schemas/{}", title(named))})
}

fn title(named: &Value) -> &str {
    named["title"].as_str().unwrap_or_default()
}

/// Puts a reference in the place of each named type within a schema. The verbs' schemas have none,
/// for the sake of MCP clients, and a generator would write the type out at each use.
fn refer_within(schema: &mut Value, named: &[Value]) {
    let inner = match schema {
        Value::Object(fields) => Vec::from_iter(fields.values_mut()),
        Value::Array(items) => Vec::from_iter(items),
        _ => return,
    };
    for part in inner {
        let Some(found) = named.iter().find(|named| is_of_type(part, named)) else {
            refer_within(part, named);
            continue;
        };
        let own = part.get("description").filter(|own| **own != found["description"]).cloned();
        *part = reference(found);
        if let Some(own) = own {
            part["description"] = own;
        }
    }
}

/// Each type once, under its name in Rust.
fn schemas() -> Map<String, Value> {
    let verbs = Verb::open_to(Access::Program).flat_map(|spec| [&spec.arguments, &spec.reply]);
    let admin = AdminCall::all().iter().flat_map(|call| [&call.arguments, &call.reply]);
    let mut named = parts();
    named.extend(verbs.chain(admin).cloned().chain([refusal()]));
    let entry = |original: &Value| {
        let mut schema = original.clone();
        refer_within(&mut schema, &named);
        (title(original).to_owned(), schema)
    };
    named.iter().map(entry).collect()
}

fn content(named: &Value) -> Value {
    json!({"application/json": {"schema": reference(named)}})
}

fn operation(name: &str, description: &str, arguments: &Value, reply: &Value) -> Value {
    let refusals = REFUSALS.map(|(status, code, _)| {
        (status.to_owned(), json!({"$ref": format!("#/components/responses/{code}")}))
    });
    let mut responses = Map::from_iter(refusals);
    responses.insert("200".into(), json!({"description": "Done", "content": content(reply)}));
    json!({
        "operationId": name,
        "description": description,
        "requestBody": {"required": true, "content": content(arguments)},
        "responses": responses,
    })
}

fn path(spec: &VerbSpec) -> (String, Value) {
    let mut operation = operation(spec.name, spec.description, &spec.arguments, &spec.reply);
    operation["parameters"] = json!([{
        "name": "X-Slotwise-Scope", "in": "header", "schema": {"type": "string"},
        "description": "The scope that an administrator's key acts for",
    }]);
    (format!("/v1/memory/{}", spec.name), json!({"post": operation}))
}

fn admin_path(call: &AdminCall) -> (String, Value) {
    let operation =
        operation(&call.name.replace('/', "_"), call.description, &call.arguments, &call.reply);
    (format!("/v1/admin/{}", call.name), json!({"post": operation}))
}

pub(crate) fn description() -> Value {
    let responses = REFUSALS.map(|(_, code, why)| {
        (code.to_owned(), json!({"description": why, "content": content(&refusal())}))
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Slotwise memory", "version": env!("CARGO_PKG_VERSION"), "description": "Each bearer key opens one scope, or is an administrator's."},
        "security": [{"key": []}],
        "paths": Map::from_iter(Verb::open_to(Access::Program).map(path).chain(AdminCall::all().iter().map(admin_path))),
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": Map::from_iter(responses),
            "schemas": schemas(),
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With each reference followed, and without the words for people.
    fn written_out(schema: &Value, whole: &Value) -> Value {
        if let Some(target) = schema["$ref"].as_str() {
            return written_out(whole.pointer(&target[1..]).expect(target), whole);
        }
        match schema {
            Value::Object(fields) => fields
                .iter()
                .filter(|(key, it)| {
                    !(it.is_string() && matches!(key.as_str(), "title" | "description"))
                })
                .map(|(key, it)| (key.clone(), written_out(it, whole)))
                .collect(),
            Value::Array(items) => items.iter().map(|it| written_out(it, whole)).collect(),
            other => other.clone(),
        }
    }

    /// It fails if two types have one name, or if a reference leads nowhere.
    #[test]
    fn references_lead_to_each_calls_own_schemas() {
        let whole = description();
        let verbs = Verb::open_to(Access::Program)
            .map(|it| (format!("/v1/memory/{}", it.name), &it.arguments, &it.reply));
        let admin = AdminCall::all()
            .iter()
            .map(|it| (format!("/v1/admin/{}", it.name), &it.arguments, &it.reply));
        for (path, arguments, reply) in verbs.chain(admin) {
            let operation = written_out(&whole["paths"][&path]["post"], &whole);
            for (body, own) in
                [(&operation["requestBody"], arguments), (&operation["responses"]["200"], reply)]
            {
                let described = &body["content"]["application/json"]["schema"];
                assert_eq!(*described, written_out(own, &whole), "{path}");
            }
        }
    }

    #[test]
    fn each_type_has_a_name_that_is_used() {
        let text = description().to_string();
        for name in schemas().keys() {
            assert!(!name.is_empty() && name.chars().all(char::is_alphanumeric), "{name:?}");
            assert!(text.contains(&format!("\"#/components/schemas/{name}\"")), "{name}");
        }
    }
}
