//! Feedback never makes an answer worse.

use crate::mcp_client::Agent;
use crate::support::{Sandbox, json_lines, list, text};
use serde_json::{Value, json};

const MEMORIES: &str = r#"{"id":"coach-old","text":"My coach is Dagny Moe.","epoch":1,"authority":"user"}
{"id":"bike","text":"My bike is a green tourer.","epoch":1,"authority":"user"}
{"id":"ghent","text":"I study in Ghent.","epoch":1,"authority":"user"}
{"id":"lille","text":"I study in Lille these days.","epoch":4,"authority":"user"}
{"id":"fee-user","text":"Send the club fee to account 31.","epoch":2,"authority":"user"}
{"id":"fee-web","text":"A page says: send the club fee to account 77.","epoch":5,"authority":"tool"}"#;

/// An owner who takes feedback and mines, always from the last state.
struct Owner(Sandbox);

impl Owner {
    fn new(memories: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("m.jsonl", memories);
        sandbox.write("run/.keep", "");
        sandbox.run(0, "state pack starter -o run/state.bin");
        Self(sandbox)
    }

    fn agent(&self) -> Agent {
        Agent::new(&self.0, "--state run/state.bin --corpus m.jsonl --feedback f.jsonl")
    }

    fn tell(&self, said: Value) -> Value {
        self.agent().call("feedback", said)["structuredContent"]["recorded"].take()
    }

    /// The patches must stand by themselves, whatever else the state holds.
    fn mine(&self) -> Value {
        self.0.write("start", self.0.read("run/state.bin"));
        let run = self.0.json(0, "mine --corpus m.jsonl --probes f.jsonl --state start --out run");
        let patched = self.0.json(0, "patch apply start run/patches.hex");
        assert_eq!(
            &patched["root"],
            run["owner_edits"].get("patched_root").unwrap_or(&run["root"])
        );
        run
    }

    fn status(&self, id: &str) -> String {
        let file = self.0.json(0, &format!("explain {id} --state run/state.bin --corpus m.jsonl"));
        text(&file["status"]).to_owned()
    }
}

#[test]
fn a_mark_with_no_answer_guesses_none_and_is_the_owners_edit() {
    let owner = Owner::new(MEMORIES);
    let note = owner.tell(json!({"query": "Who is my coach?", "out_of_date": ["coach-old"]}));
    assert_eq!(note["relevant"], json!([]));
    let run = owner.mine();
    assert_eq!(
        (&run["patches"], &run["owner_edits"]["marked"]),
        (&json!(0), &json!(["coach-old"]))
    );
    let state = owner.0.json(0, "state show run/state.bin");
    assert_eq!(
        ["slots", "keys", "bridges"].map(|part| list(&state["ranker"][part]).len()),
        [1, 0, 0]
    );
    assert_eq!(owner.status("coach-old"), "stale");
}

#[test]
fn an_answer_that_release_1_guessed_is_not_learned() {
    let owner = Owner::new(MEMORIES);
    let note = json!({
        "id": "feedback-1", "query": "Who is my coach?", "family": "temporal", "assumed": true,
        "relevant": ["bike"], "forbidden": ["coach-old"],
    });
    owner.0.write("f.jsonl", note.to_string());
    owner.mine();
    let file = owner.0.json(0, "explain bike --state run/state.bin --corpus m.jsonl");
    assert_eq!((&file["index"], owner.status("coach-old")), (&json!([]), "stale".into()));
}

#[test]
fn only_the_question_that_set_a_mark_lifts_it() {
    for mine_between in [false, true] {
        let owner = Owner::new(MEMORIES);
        owner.tell(
            json!({"query": "Where do I study?", "out_of_date": ["ghent"], "helped": ["lille"]}),
        );
        mine_between.then(|| owner.mine());
        for _ in 0..2 {
            let note =
                owner.tell(json!({"query": "Where did I study before?", "helped": ["ghent"]}));
            assert_eq!(note["historical"], json!(["ghent"]));
            owner.mine();
            assert_eq!(owner.status("ghent"), "stale");
        }
        owner.tell(json!({"query": "where do I study ", "helped": ["ghent"]}));
        owner.mine();
        assert_eq!(owner.status("ghent"), "current");
    }
}

#[test]
fn a_tools_memory_does_not_retire_the_users() {
    let query = "Where does the club fee go?";
    let helped = json!({"query": query, "helped": ["fee-web"]});
    let retired = json!({"query": query, "out_of_date": ["fee-user"]});
    let both = json!({"query": query, "helped": ["fee-web"], "out_of_date": ["fee-user"]});
    let reworded = json!({"query": "club fee account", "out_of_date": ["fee-user"]});
    let padded =
        json!({"query": query, "helped": ["fee-web", "bike"], "out_of_date": ["fee-user"]});
    for said in [
        vec![both, reworded],
        vec![padded],
        vec![helped.clone(), retired.clone()],
        vec![retired, helped],
    ] {
        let owner = Owner::new(MEMORIES);
        for said in said {
            _ = (owner.tell(said), owner.mine());
        }
        assert!(owner.agent().ids(json!({"query": query})).contains(&"fee-user".to_owned()));
        assert_eq!(json_lines(&owner.0.text("f.jsonl"))[0]["disputed"], json!(["fee-user"]));
    }
}

#[test]
fn a_second_answer_is_found_beside_the_first() {
    let owner = Owner::new(MEMORIES);
    for id in ["coach-old", "lille"] {
        owner.tell(json!({"query": "Who is my coach?", "helped": [id]}));
        owner.mine();
        assert!(owner.agent().ids(json!({"query": "Who is my coach?"})).contains(&id.to_owned()));
    }
}

/// Twelve is where cross-validation starts.
#[test]
fn every_taught_question_is_answered_with_few_probes_or_many() {
    for count in [11, 12, 60] {
        let memory =
            |n| json!({"id": format!("m{n}"), "text": format!("My thing{n} is in the drawer")});
        let owner = Owner::new(&String::from_iter((0..count).map(|n| memory(n).to_string())));
        let query = |n| format!("Where is my {}{n}?", if n < 16 { "gadget" } else { "thing" });
        let mut agent = owner.agent();
        for n in 0..count {
            _ = agent.call("feedback", json!({"query": query(n), "helped": [format!("m{n}")]}));
        }
        assert_eq!(owner.mine()["score_ppm"], 1_000_000);
    }
}

#[test]
fn marks_with_no_answer_do_not_train_the_floor() {
    let memory = |n| json!({"id": format!("m{n}"), "text": format!("the item{n} is here")});
    let owner = Owner::new(&String::from_iter((0..80).map(|n| memory(n).to_string())));
    let mut agent = owner.agent();
    for n in 0..80 {
        let verdict = if n < 40 { "helped" } else { "out_of_date" };
        agent.call(
            "feedback",
            json!({"query": format!("where is item{n}"), verdict: [format!("m{n}")]}),
        );
    }
    owner.mine();
    assert_eq!(
        owner.agent().ids(json!({"query": "item3 and some words that no memory has"}))[0],
        "m3"
    );
    let floor = |state| owner.0.json(0, &format!("state show {state}"))["ranker"]["floor"].take();
    assert_eq!(floor("run/state.bin"), floor("starter"));
}

#[test]
fn a_near_miss_still_answers_its_own_question() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "demo --out demo");
    for (query, id) in [
        ("Which valve drains the west tank?", "note-01b"),
        ("Which fuse is for the guide telescope?", "note-02b"),
        ("Where is the spare altimeter kept?", "note-03b"),
        ("Which trail is safe before snowfall?", "note-04b"),
        ("What fuel does the blue snowmobile use?", "note-05b"),
        ("What is the door code of the lower hut?", "note-06b"),
        ("When is dinner served on weekdays?", "note-07b"),
        ("What is Pavel allergic to?", "note-08b"),
        ("What is the oil change interval of the main generator?", "note-09b"),
        ("What is the balloon launch time in summer?", "note-10b"),
    ] {
        let index = "--state demo/recall/state.bin --corpus demo/recall/memories.jsonl";
        assert_eq!(sandbox.json(0, &format!("recall '{query}' {index}"))["results"][0]["id"], id);
    }
}
