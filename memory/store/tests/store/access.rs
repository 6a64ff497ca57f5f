//! Who may call which verb.

use crate::{Scratch, call, each, files_hold, model, refusal, say};
use serde_json::json;
use slotwise_store::{Access, Error, Role, Store, StoreOptions, Verb};

#[test]
fn a_caller_is_offered_and_allowed_only_the_verbs_of_its_access() {
    let names = |access| Vec::from_iter(Verb::open_to(access).map(|spec| spec.name)).join(" ");
    let tools =
        "remember recall list correct resolve forget explain feedback confirm check profile";
    assert_eq!(names(Access::Model), tools);
    assert_eq!(
        names(Access::Program),
        format!("{tools} add answer consolidate experience grant revoke share learn export import")
    );

    let folder = tempfile::tempdir().unwrap();
    let mut options = StoreOptions::default();
    options.model = Some("none".into());
    let scratch = Scratch::new();
    let store = Store::open(scratch.store(), &options).unwrap();
    let key = store.add_key("ann", Role::User).unwrap();
    let program = store.authorize(&key.key).unwrap().unwrap();
    assert_eq!((program.name(), &program.caller().key), ("ann", &Some(key.info.id)));
    // Access can be given up, and never taken.
    let model = program.clone().limited_to(Access::Model).limited_to(Access::Owner);

    let calls = [
        (Verb::List, json!({})),
        (Verb::Export, json!({})),
        (Verb::Snapshot, json!({"out": folder.path().join("out")})),
    ];
    for (scope, allowed) in [(model, 1), (program, 2), (store.scope("ann").unwrap(), 3)] {
        for (place, (verb, arguments)) in calls.iter().enumerate() {
            match scope.call(*verb, arguments.clone()) {
                Ok(_) => assert!(place < allowed, "{verb:?}"),
                Err(error) => {
                    assert!(place >= allowed && matches!(error, Error::Forbidden(..)), "{error}")
                }
            }
        }
    }
}

#[test]
fn an_agent_cannot_choose_its_name_or_widen_what_it_reads() {
    let scratch = Scratch::new();
    let owner = scratch.scope();
    let agent = owner.clone().as_agent("books").unwrap().as_agent("other").unwrap();
    let id = say(&agent, "The kiln is cold.");
    assert_eq!(each(&call(&owner, "list", json!({})), "agent"), ["books"]);
    assert!(refusal(&agent, "remember", json!({"text": "a", "agent": "other"})).contains("agent"));
    for (verb, arguments) in [
        ("grant", json!({"agent": "books", "resource": "bank"})),
        ("revoke", json!({"agent": "other"})),
        ("share", json!({"id": id, "team": "ops"})),
        ("learn", json!({})),
        ("import", json!({"text": r#"{"id": "a", "text": "b"}"#})),
    ] {
        assert!(refusal(&agent, verb, arguments).contains("only the owner"), "{verb}");
    }
    call(&owner, "remember", json!({"text": "The overdraft is due.", "resource": "bank"}));
    for reader in [agent, model(&owner)] {
        assert_eq!(each(&call(&reader, "list", json!({})), "id"), std::slice::from_ref(&id));
    }
}

#[test]
fn what_an_agent_forgets_leaves_what_it_cannot_see() {
    let scratch = Scratch::new();
    let owner = scratch.scope();
    say(&owner, "The kiln is cold.");
    call(&owner, "remember", json!({"text": "The overdraft is due.", "resource": "bank"}));
    let done = call(&owner.clone().as_agent("books").unwrap(), "forget", json!({"all": true}));
    assert_eq!(done["erased"].as_array().unwrap().len(), 1);
    assert_eq!(each(&call(&owner, "list", json!({})), "text"), ["The overdraft is due."]);
}

#[test]
fn an_erased_scope_leaves_no_text_key_copy_or_name() {
    let scratch = Scratch::new();
    let store = scratch.open();
    let names = ["wilhelmina", "bob"];
    let [gone, bob] = names.map(|name| store.scope(name).unwrap());
    let key = store.add_key(names[0], Role::User).unwrap().key;
    names.iter().for_each(|name| drop(store.add_member("ops", name).unwrap()));
    for n in 0..300 {
        [&gone, &bob].into_iter().for_each(|scope| drop(say(scope, &format!("Note{n}."))));
    }
    call(&gone, "share", json!({"id": say(&gone, "The zeppelin needs helium."), "team": "ops"}));
    call(&gone, "recall", json!({"query": "zeppelin"}));
    let other_process = scratch.open().scope(names[0]).unwrap();
    assert_eq!(each(&call(&other_process, "list", json!({})), "id").len(), 100);

    let erased = store.erase_scope(names[0]).unwrap();
    assert_eq!((erased.memories, erased.keys, erased.verified), (301, 1, true));
    assert!(!files_hold(&scratch, "wilhelmina") && !files_hold(&scratch, "zeppelin"));
    assert!(store.authorize(&key).unwrap().is_none());
    assert_eq!(store.scopes().unwrap(), ["bob"]);
    assert_eq!(store.teams().unwrap()[0].members, ["bob"]);
    assert!(store.verify().unwrap().ok);
    say(&gone, "A new start.");
    assert_eq!(each(&call(&other_process, "list", json!({})), "text"), ["A new start."]);
    assert!(store.erase_scope("nobody").is_err());
}
