//! Clients and wallets as they really behave.

use crate::mcp_client::Agent;
use crate::support::{Sandbox, list};
use serde_json::json;

#[test]
fn mcp_arguments_may_be_null_unknown_or_spelled_as_floats() {
    let sandbox = Sandbox::new();
    sandbox.write("m.csv", "id,text\n1,pear\n2,pear tart\n3,pear and plum jam\n");
    let mut agent = Agent::new(&sandbox, "--state genesis --corpus m.csv --feedback f.jsonl");
    let asked = json!({"query": "pear", "k": 2.0, "scope": null, "history": null, "as_of": "7", "thought": "hm"});
    assert_eq!(agent.ids(asked.clone()), ["1", "2"]);
    assert_eq!(
        agent.call("recall", asked)["structuredContent"]["ignored_arguments"],
        json!(["thought"])
    );
    assert_eq!(agent.call("explain", json!({"id": 3, "why": "x"}))["structuredContent"]["id"], "3");
    assert_eq!(
        agent.call("feedback", json!({"query": "pear", "helped": ["2"], "out_of_date": null}))["isError"],
        false
    );
    let refused = agent.call("recall", json!({"query": "pear", "k": 2.5}));
    assert_eq!(refused["content"][0]["text"], "bad arguments: `k` must be a whole number");

    let tools = agent.ask("tools/list", json!({}));
    let hints = list(&tools["result"]["tools"]).iter().map(|tool| {
        json!(
            ["readOnlyHint", "destructiveHint", "idempotentHint"]
                .map(|hint| &tool["annotations"][hint])
        )
    });
    assert_eq!(
        json!(Vec::from_iter(hints)),
        json!([[true, false, true], [true, false, true], [false, true, true]])
    );
}

#[test]
fn an_address_in_mixed_case_must_have_its_checksum() {
    let sandbox = Sandbox::new();
    sandbox.write("secret", [7; 32]);
    let derive = |miner: &str| {
        let root = slotwise_state::StateRoot::default();
        format!(
            "shard derive --secret-file secret --epoch 1 --solve-index 0 --parent-root {root} --miner {miner}"
        )
    };
    let good = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";
    assert_eq!(sandbox.run(0, &derive(good)), sandbox.run(0, &derive(&good.to_lowercase())));
    sandbox.fails(&derive(&good.replace("5aA", "5AA")), &["checksum"]);
}
