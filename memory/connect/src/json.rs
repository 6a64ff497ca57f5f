//! Edits to JSON settings, which keep their comments and their layout.

use crate::Launch;
use crate::error::Edited;
use crate::launch::is_hook;
use crate::part::NAME;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

pub(crate) const HOOKS: &str = "hooks";
pub(crate) const EVENTS: [&str; 2] = ["SessionStart", "UserPromptSubmit"];
/// Claude Code ends a hook after this many seconds. Ours gives up sooner by itself.
const HOOK_SECONDS: u32 = 15;

/// Comments and trailing commas, and nothing looser: no client would read that.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn parse(text: &str) -> Edited<(CstRootNode, CstObject)> {
    let root =
        CstRootNode::parse(text, &JSONC).map_err(|error| format!("it is not JSON: {error}"))?;
    let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
    Ok((root, top))
}

/// A client would read the last of two fields of one name, and an edit would change the first.
fn field(parent: &CstObject, name: &str) -> Edited<Option<CstObjectProp>> {
    let mut named = parent.properties();
    named.retain(|field| field.decoded_name().as_deref() == Some(name));
    if named.len() > 1 { Err(format!("it has {name:?} twice")) } else { Ok(named.pop()) }
}

fn object(parent: &CstObject, name: &str) -> Edited<CstObject> {
    field(parent, name)?;
    parent.object_value_or_create(name).ok_or(format!("its {name:?} is not an object"))
}

fn array(parent: &CstObject, name: &str) -> Edited<CstArray> {
    field(parent, name)?;
    parent.array_value_or_create(name).ok_or(format!("its {name:?} is not a list"))
}

fn set(parent: &CstObject, name: &str, value: CstInputValue) -> Edited<()> {
    match field(parent, name)? {
        Some(old) => old.set_value(value),
        None => drop(parent.append(name, value)),
    }
    Ok(())
}

/// Whether it holds no value and no comment.
fn is_bare(container: &impl ToString) -> bool {
    container.to_string().chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
}

/// Removes an empty list or object, unless it is among those that the file `had` before.
fn prune(parent: &CstObject, name: &str, had: &[String]) {
    let is_empty = |field: &CstObjectProp| field.value().is_some_and(|value| is_bare(&value));
    if let Some(field) = parent.get(name).filter(is_empty)
        && !had.iter().any(|known| known == name)
    {
        field.remove();
    }
}

/// What a client reads in it.
pub(crate) fn meaning(text: &str) -> Edited<Value> {
    let (root, _) = parse(text)?;
    root.to_serde_value().ok_or("it has a value that cannot be read".into())
}

/// A server that is there already keeps its other fields.
pub(crate) fn add_server(
    text: &str,
    list: &str,
    has_type: bool,
    launch: &Launch,
) -> Edited<String> {
    let (root, top) = parse(text)?;
    let server = object(&object(&top, list)?, NAME)?;
    if has_type {
        set(&server, "type", "stdio".into())?;
    }
    set(&server, "command", launch.command.as_str().into())?;
    set(&server, "args", launch.args.clone().into())?;
    Ok(root.to_string())
}

pub(crate) fn remove_server(text: &str, list: &str, had: &[String]) -> Edited<String> {
    let (root, top) = parse(text)?;
    if let Some(server) = field(&object(&top, list)?, NAME)? {
        server.remove();
    }
    prune(&top, list, had);
    Ok(root.to_string())
}

fn command_of(handler: &CstObject) -> Option<String> {
    handler.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

/// Our handlers among an event's groups, each with its group.
fn own_handlers(groups: &CstArray) -> Vec<(CstObject, CstObject)> {
    let mut found = Vec::new();
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        let handlers = group.array_value(HOOKS).map(|list| list.elements()).unwrap_or_default();
        let handlers = handlers.iter().filter_map(CstNode::as_object);
        let own = handlers.filter(|it| command_of(it).is_some_and(|command| is_hook(&command)));
        found.extend(own.map(|handler| (group.clone(), handler)));
    }
    found
}

/// The different commands by which it runs our hook.
pub(crate) fn hook_commands(text: &str) -> Edited<Vec<String>> {
    let (_root, top) = parse(text)?;
    let hooks = object(&top, HOOKS)?;
    let mut commands = Vec::new();
    for event in EVENTS {
        let own = own_handlers(&array(&hooks, event)?);
        commands.extend(own.iter().filter_map(|(_, handler)| command_of(handler)));
    }
    commands.dedup();
    Ok(commands)
}

pub(crate) fn add_hooks(text: &str, command: &str) -> Edited<String> {
    let (root, top) = parse(text)?;
    let hooks = object(&top, HOOKS)?;
    for event in EVENTS {
        let groups = array(&hooks, event)?;
        let own = own_handlers(&groups);
        if own.is_empty() {
            let handler = json!({"type": "command", "command": command, "timeout": HOOK_SECONDS});
            groups.append(json!({"hooks": [handler]}));
        }
        for (_, handler) in own.iter().filter(|it| command_of(&it.1).as_deref() != Some(command)) {
            set(handler, "command", command.into())?;
        }
    }
    Ok(root.to_string())
}

pub(crate) fn remove_hooks(text: &str, had: &[String]) -> Edited<String> {
    let (root, top) = parse(text)?;
    let hooks = object(&top, HOOKS)?;
    for event in EVENTS {
        for (group, handler) in own_handlers(&array(&hooks, event)?) {
            handler.remove();
            if is_bare(&array(&group, HOOKS)?) {
                group.remove();
            }
        }
        prune(&hooks, event, had);
    }
    prune(&top, HOOKS, had);
    Ok(root.to_string())
}
