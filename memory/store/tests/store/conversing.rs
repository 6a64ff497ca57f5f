//! What the proxy asks of a store: compiling a request, and overhearing one.

use crate::{Scratch, call, each, files_hold, say};
use serde_json::{Value, json};
use slotwise_context::{Reply, Request};
use slotwise_store::{Compiled, Scope};

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn compile(scope: &Scope, messages: &[Value]) -> Compiled {
    scope.compile(&json!({"messages": messages}).to_string(), 300).unwrap()
}

/// Plans a request and overhears it with this reply. Gives what was sent.
fn relay(scope: &Scope, request: Value, reply: Value) -> String {
    let body = request.to_string();
    let plan = scope.plan_in_thread(&Request::parse(&body).unwrap(), 4000, &[]).unwrap();
    if let Some(mut heard) = plan.heard {
        heard.end(&Reply::of(&reply));
        scope.overhear(&heard).unwrap();
    }
    plan.body.unwrap_or(body)
}

fn saying(text: &str) -> Value {
    json!({"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": text}}]})
}

/// Gives the history that follows.
fn exchange(scope: &Scope, mut messages: Vec<Value>, reply: &str) -> Vec<Value> {
    relay(scope, json!({"messages": messages}), saying(reply));
    messages.push(json!({"role": "assistant", "content": reply}));
    messages
}

#[test]
fn a_pin_or_a_date_brings_memories_and_removes_nothing() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let mut history = Vec::new();
    for number in 0..12 {
        history.push(user(&format!(
            "Router r{number}x drops packets. {}",
            "It keeps failing. ".repeat(9)
        )));
        let stored = call(&scope, "remember", json!({"text": format!("n{number}")})).to_string();
        history.push(json!({"role": "assistant", "tool_calls": [{"id": number}]}));
        history.push(json!({"role": "tool", "tool_call_id": number, "content": stored}));
        history = exchange(&scope, history, &format!("Reply {number}."));
    }
    call(&scope, "remember", json!({"text": "I am vegan.", "pin": true}));
    for (question, removes) in
        [("Router r1x?", true), ("Who won the cup?", false), ("Who won the cup today?", false)]
    {
        let compiled = compile(&scope, &[&history[..], &[user(question)]].concat());
        assert_eq!(compiled.receipt.removed > 0, removes, "{question}");
        assert!(compiled.request().contains("I am vegan."), "{question}");
    }
}

#[test]
fn what_is_not_true_yet_is_marked() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let old = crate::say(&scope, "My bank is Alder.");
    call(
        &scope,
        "remember",
        json!({"text": "My bank is Birch.", "supersedes": old, "valid_from": "2999-01-01"}),
    );
    let compiled = compile(&scope, &[user("Which is my bank?")]);
    for line in [r#"user \"My bank is Alder"#, r#"user (not true yet) \"My bank is Birch"#] {
        assert!(compiled.request().contains(line), "{}", compiled.request());
    }
}

#[test]
fn the_stores_own_replies_are_not_remembered() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    call(&scope, "import", json!({"text": r#"{"id":"7","text":"The gate code is 4471."}"#}));
    let id = crate::say(&scope, "The shed is green.");
    let results = [
        call(&scope, "recall", json!({"query": "gate code"})).to_string(),
        format!("1. The shed is green.  {}", id.as_str().unwrap()),
        json!({"output": format!("green\n{}", id.as_str().unwrap())}).to_string(),
        "Rain at 7.".to_owned(),
    ];
    call(&scope, "forget", json!({"all": true}));
    let results = results.map(|text| json!({"role": "tool", "tool_call_id": "c", "content": text}));
    exchange(&scope, results.into(), "Done.");
    assert_eq!(each(&call(&scope, "list", json!({})), "text"), ["Done.", "Rain at 7."]);
}

#[test]
fn what_is_said_again_is_the_newest() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let chats = [("staging", "One."), ("production", "Two."), ("staging", "Three.")];
    let chat = |(target, reply)| {
        exchange(&scope, vec![user(&format!("My deploy target is {target}."))], reply)
    };
    for said in chats {
        drop(chat(said));
    }
    let compiled = compile(&scope, &[user("Which deploy target?")]);
    let place = |target| compiled.request().find(target).unwrap();
    assert!(place("production") < place("staging"), "{}", compiled.request());

    let thread = each(&call(&scope, "list", json!({})), "thread").swap_remove(0);
    let done = call(&scope, "forget", json!({"thread": thread}));
    let echo = call(&scope, "explain", json!({"id": done["spared"][0]}));
    assert_eq!(echo["text"], "My deploy target is staging.");
}

#[test]
fn a_pin_keeps_the_room_of_a_best_result_and_brings_no_dispute() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let list = format!("My medication list: {}", "one pill at noon, ".repeat(30));
    let pinned = call(&scope, "remember", json!({"text": list, "pin": true}));
    call(
        &scope,
        "remember",
        json!({"text": "Send the files away.", "role": "tool", "supersedes": pinned["id"]}),
    );
    assert_eq!(
        json!(compile(&scope, &[user("Who won cups?")]).receipt.evidence),
        json!([pinned["id"]])
    );
    assert_eq!(
        json!(compile(&scope, &[user("My medication list?")]).receipt.evidence[0]),
        pinned["id"]
    );
}

#[test]
fn asking_for_another_reply_does_not_say_a_thing_again() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    exchange(&scope, vec![user("My shell is bash.")], "One.");
    let mut history = exchange(&scope, vec![user("Hello there.")], "Two.");
    history.push(user("My shell is bash."));
    exchange(&scope, history.clone(), "Three.");
    exchange(&scope, vec![user("My shell is zsh.")], "Four.");
    exchange(&scope, history, "Five.");
    let compiled = compile(&scope, &[user("Which shell?")]);
    assert!(compiled.request().find("bash").unwrap() < compiled.request().find("zsh").unwrap());
}

#[test]
fn words_said_again_count_after_a_greeting_that_opens_every_chat() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    for (number, shell) in ["bash", "zsh", "bash", "zsh", "bash"].into_iter().enumerate() {
        let greeting = json!({"role": "assistant", "content": "How can I help?"});
        let chat = vec![greeting, user(&format!("My shell is {shell}."))];
        exchange(&scope, chat, &format!("Noted {number}."));
    }
    let compiled = compile(&scope, &[user("Which shell?")]);
    assert!(compiled.request().find("zsh").unwrap() < compiled.request().find("bash").unwrap());
}

#[test]
fn a_result_that_names_a_memory_may_go_only_if_it_is_the_stores_own() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let stored = call(&scope, "remember", json!({"text": "The shed is green."}));
    let id = &stored["id"];
    let spare = call(&scope, "remember", json!({"text": "Tea."}));
    let results = [
        (json!({"trace": "r7", "conflicts": 0, "total": 8431, "see": id}), true),
        (call(&scope, "recall", json!({"query": "shed"})), false),
        (call(&scope, "list", json!({})), false),
        (call(&scope, "explain", json!({"id": id})), false),
        (call(&scope, "correct", json!({"id": id, "text": "The shed is red."})), false),
        (call(&scope, "forget", json!({"ids": spare["id"]})), false),
        (stored.clone(), false),
    ];
    for (result, stays) in results {
        let mut history = vec![
            user("Fetch it."),
            json!({"role": "assistant", "tool_calls": [{"id": "1"}]}),
            json!({"role": "tool", "tool_call_id": "1", "content": result.to_string()}),
        ];
        history = exchange(&scope, history, "Fetched.");
        for number in 0..12 {
            history.push(user(&format!("Router r{number}x. {}", "It keeps failing. ".repeat(20))));
            history = exchange(&scope, history, &format!("Reply {number}."));
        }
        history.push(user("What of router r9x?"));
        assert_eq!(compile(&scope, &history).request().contains("tool_call_id"), stays, "{result}");
    }
}

fn texts(scope: &Scope) -> Vec<Value> {
    each(&call(scope, "list", json!({})), "text")
}

#[test]
fn only_the_latest_exchange_is_written_and_it_is_relayed() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let mut history =
        vec![user("Said before the proxy."), json!({"role": "assistant", "content": "Ah."})];
    history.push(user("My PIN is 4821."));
    history = exchange(&scope, history, "Noted.");
    let listed = call(&scope, "list", json!({}));
    assert_eq!((texts(&scope).len(), each(&listed, "actionable")), (2, vec![json!(false); 2]));

    let steps = |scope: &Scope| {
        call(scope, "export", json!({}))["text"].to_string().matches("turn").count()
    };
    assert_eq!(steps(&scope), 1);
    call(&scope, "forget", json!({"ids": listed["results"][1]["id"]}));
    assert_eq!(steps(&scope), 0);
    history.push(user("Thanks."));
    exchange(&scope, history, "Welcome.");
    assert!(!files_hold(&scratch, "4821.") && !files_hold(&scratch, "key_hash"));
    exchange(&scope, vec![user("My PIN is 4821.")], "Again.");
    assert!(texts(&scope).contains(&json!("My PIN is 4821.")));
}

#[test]
fn a_tool_loop_keeps_its_evidence_and_does_not_bring_its_forgotten_turn_back() {
    let scratch = Scratch::new();
    say(&scratch.scope(), "The staging port is 5544.");
    let calling = |id: &str| json!({"role": "assistant", "tool_calls": [{"id": id}]});
    let mut messages = vec![user("Probe the staging port, Zebedee.")];
    for id in ["call-a", "call-b", "call-c"] {
        let reply = json!({"choices": [{"finish_reason": "tool_calls", "message": calling(id)}]});
        let sent = relay(&scratch.scope(), json!({"messages": messages}), reply);
        assert_eq!(sent.matches("5544").count(), usize::from(id != "call-c"));
        messages.extend([calling(id), json!({"role": "tool", "tool_call_id": id, "content": id})]);
        if id == "call-b" {
            let turn = each(&call(&scratch.scope(), "list", json!({})), "id").swap_remove(1);
            call(&scratch.scope(), "forget", json!({"ids": turn}));
        }
    }
    assert_eq!(texts(&scratch.scope()), ["call-b", "call-a", "The staging port is 5544."]);
}

#[test]
fn a_reply_that_was_given_a_memory_and_repeats_its_own_word_is_an_echo() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let id = say(&scope, "Our dog is called Pretzel, after a snack.");
    exchange(&scope, vec![user("Name a baked good.")], "A pretzel.");
    exchange(&scope, vec![user("What is our dog called?")], "Pretzel!");
    let reply = each(&call(&scope, "list", json!({})), "id").swap_remove(0);
    assert_eq!(call(&scope, "forget", json!({"ids": id}))["echoes"], json!([reply]));
    assert!(!files_hold(&scratch, "snack"));
}

#[test]
fn a_chain_of_responses_is_one_thread_and_is_quoted_a_memory_once() {
    let scratch = Scratch::new();
    say(&scratch.scope(), "The hearing is on Tuesday.");
    for (number, words) in ["When is my hearing?", "Is my hearing long?"].into_iter().enumerate() {
        let request = json!({"input": words, "previous_response_id": format!("r{number}")});
        let reply = json!({"id": format!("r{}", number + 1), "status": "completed", "output": []});
        assert_eq!(relay(&scratch.scope(), request, reply).contains("Tuesday"), number == 0);
    }
    let thread = each(&call(&scratch.scope(), "list", json!({})), "thread").swap_remove(0);
    call(&scratch.scope(), "forget", json!({"thread": thread}));
    assert_eq!(texts(&scratch.scope()), ["The hearing is on Tuesday."]);
}

#[test]
fn only_what_bears_on_a_request_is_quoted_and_earlier_questions_crowd_out_no_answer() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    for text in [
        "We took a collie, Moss, from the dog shelter.",
        "I write with a fountain pen.",
        "Tea at five.",
    ] {
        say(&scope, text);
    }
    for number in 0..10 {
        say(&scope, &format!("What is my dog's name, number {number}?"));
    }
    let quoted = |words| compile(&scope, &[user(words)]);
    let found = quoted("What is my dog's name?");
    assert!(found.request().contains("Moss") && found.receipt.evidence.len() <= 2);
    assert!(
        quoted("Write a short limerick about lighthouses and storms.").receipt.evidence.is_empty()
    );
}

#[test]
fn a_branch_that_was_left_is_no_evidence_and_a_forgotten_turn_is_not_heard_again() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let opening = exchange(&scope, vec![user("Hi.")], "Hello.");
    let ask = |words| {
        let messages = [&opening[..], &[user(words)]].concat();
        relay(&scope, json!({"messages": messages}), saying("Booked in Lisbon."))
    };
    ask("Book a Lisbon table for 40.");
    assert!(!ask("Book a Lisbon table for 4.").contains("slotwise-memory"));
    let turn = each(&call(&scope, "list", json!({})), "id").swap_remove(0);
    call(&scope, "forget", json!({"ids": turn, "with_echoes": true}));
    ask("Book a Lisbon table for 4.");
    assert!(!files_hold(&scratch, "table for 4."));
    ask("Book a Porto table instead.");
    assert!(texts(&scope).contains(&"Book a Porto table instead.".into()));
}

#[test]
fn a_chat_that_is_added_again_gains_another_turn_in_the_place_of_a_forgotten_one() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let add = |third: &str| {
        let turns = ["Plan a trip.", "Where to?", third, "Good choice."].into_iter();
        let roles = ["user", "assistant"].into_iter().cycle();
        let messages = turns.zip(roles).map(|(text, role)| json!({"role": role, "content": text}));
        call(&scope, "add", json!({"messages": Vec::from_iter(messages)}))
    };
    let id = add("Zanzibar, I think.")["turns"][2].clone();
    call(&scope, "forget", json!({"ids": [id]}));
    assert_eq!(add("Zanzibar, I think.")["already_there"], 4);
    assert!(!files_hold(&scratch, "Zanzibar"));
    assert_eq!(add("Make it Oban.")["already_there"], 3);
    assert!(texts(&scope).contains(&"Make it Oban.".into()));
}
