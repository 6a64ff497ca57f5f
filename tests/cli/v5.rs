//! The `v5` layout against its conformance vectors.

use crate::support::{Sandbox, json_lines, shared, text};
use serde_json::{Value, json};
use slotwise::layers::chain::v5::admission;

fn vectors(name: &str) -> Option<Vec<Value>> {
    Some(json_lines(&std::fs::read_to_string(shared("conformance/v5")?.join(name)).unwrap()))
}

fn replay(status: i32, logs: &str, objects: Option<&str>) -> Value {
    let sandbox = Sandbox::new();
    let folder = shared("conformance/v5").unwrap();
    let objects = objects.map(|objects| format!("--objects '{}'", folder.join(objects).display()));
    sandbox.json(
        status,
        &format!(
            "chain replay --layout v5 --logs '{}' {}",
            folder.join(logs).display(),
            objects.unwrap_or_default()
        ),
    )
}

#[test]
fn every_case_gives_its_result() {
    let Some(cases) = vectors("cases.jsonl") else { return };
    assert_eq!(cases.len(), 13);
    for case in cases {
        let found =
            replay(i32::from(case["ok"] == false), text(&case["logs"]), case["objects"].as_str());
        assert!(case["root"].is_null() || found["root"] == case["root"], "{case}: {found}");
        assert_eq!(
            found["warnings"] != json!([]),
            case["name"] == "operator-reset",
            "{case}: {found}"
        );
    }
}

#[test]
fn a_replay_says_what_it_left_unchecked() {
    let Some(_) = shared("") else { return };
    let mainnet = replay(0, "logs/mainnet.json", Some("objects/mainnet"));
    assert_eq!([&mainnet["advances"], &mainnet["experimental_admissions"]], [1, 0]);
    let unchecked = mainnet["unchecked"].to_string();
    assert!(
        ["84d60a99", "8471202b", "647776fd", "admission"]
            .iter()
            .all(|part| unchecked.contains(part)),
        "{unchecked}"
    );
    assert!(replay(0, "logs/mainnet.json", None)["unchecked"].to_string().contains("every object"));
    assert_eq!(
        replay(0, "logs/next-epoch.json", Some("objects/next-epoch"))["experimental_admissions"],
        2
    );
}

#[test]
fn every_admission_gives_its_verdict() {
    let Some(folder) = shared("conformance/v5") else { return };
    let lines = std::fs::read_to_string(folder.join("admission.jsonl")).unwrap();
    assert_eq!(lines.lines().count(), 18);
    for line in lines.lines() {
        // Cut from the text, since its integers may not fit a `Value`.
        let evaluation = line.split_once("\"evaluation\":").unwrap().1.strip_suffix('}').unwrap();
        let case = json_lines(line).remove(0);
        let found = json!(admission(evaluation.as_bytes()).unwrap());
        assert_eq!(
            found,
            json!({"gate": case["gate"], "confirm": case["confirm"]}),
            "{}",
            case["name"]
        );
    }
}

#[test]
fn a_change_to_any_object_of_an_advance_is_a_fault() {
    let Some(objects) = vectors("objects.jsonl") else { return };
    let sandbox = Sandbox::new();
    let folder = shared("conformance/v5").unwrap();
    sandbox.copy(&folder.join("logs/mainnet.json"), "logs.json");
    let names =
        Vec::from_iter(objects.iter().map(|object| format!("mainnet/{}", text(&object["root"]))));
    for name in names.iter() {
        sandbox.copy(&folder.join("objects").join(name), name);
    }
    // These two are the parent's manifests, which the advance does not list.
    for name in
        names.into_iter().filter(|name| !name.contains("9a558da1") && !name.contains("bc0f0597"))
    {
        let sound = sandbox.text(&name);
        sandbox.write(&name, sound.replacen("format", "formas", 1));
        assert_eq!(
            sandbox.json(1, "chain replay --logs logs.json --objects mainnet")["epoch"],
            184,
            "{name}"
        );
        sandbox.write(&name, sound);
    }
}

#[test]
fn a_final_root_with_no_advances_is_said_to_be_unchecked() {
    let Some(folder) = shared("conformance/v5") else { return };
    let logs = std::fs::read_to_string(folder.join("logs/mainnet.json")).unwrap();
    let sandbox = Sandbox::new();
    let mut logs = serde_json::from_str::<Vec<Value>>(&logs).unwrap();
    logs.retain(|log| text(&log["topics"][0]).starts_with("0x21223482"));
    sandbox.write("logs.json", json!(logs).to_string());
    let found = sandbox.json(0, "chain replay --layout v5 --logs logs.json");
    assert!(text(&found["unchecked"][0]).contains("the final root of epoch 184"));
}

#[test]
fn a_replaced_commitment_is_a_warning() {
    let Some(folder) = shared("conformance/v5") else { return };
    let mainnet = std::fs::read_to_string(folder.join("logs/mainnet.json")).unwrap();
    let sandbox = Sandbox::new();
    let mut logs = serde_json::from_str::<Vec<Value>>(&mainnet).unwrap();
    for (block, commitment, warnings) in [(1, 7, 0), (2, 7, 0), (3, 8, 1)] {
        let topic = "0x59292804aa2c2d886e7b2e3982ee2e6df6e3d52f35220fbcafc233d216f7ddf6";
        logs.push(json!({
            "address": "0xb61bc7487424172cb9fa9dd381a9ec06c7067dcd",
            "topics": [topic, format!("0x{:064x}", 5), format!("0x{commitment:064x}")],
            "data": "0x",
            "blockNumber": format!("0x{block:x}"),
            "logIndex": "0x0",
        }));
        sandbox.write("logs.json", json!(logs).to_string());
        let found = sandbox.json(0, "chain replay --layout v5 --logs logs.json");
        assert_eq!(found["warnings"].as_array().unwrap().len(), warnings, "{found}");
    }
}

#[test]
fn only_a_root_that_was_rebuilt_is_called_ok() {
    let Some(folder) = shared("conformance/v5") else { return };
    let sound = replay(0, "logs/mainnet.json", Some("objects/mainnet"));
    assert_eq!(sound["root_rebuilt"], true);
    let logs = std::fs::read_to_string(folder.join("logs/mainnet.json")).unwrap();
    let mut only_the_end: Vec<Value> = serde_json::from_str(&logs).unwrap();
    only_the_end.retain(|log| text(&log["topics"][0]).starts_with("0x21223482"));
    let forged =
        json!(only_the_end).to_string().replace(&text(&sound["root"])[2..], &"ab".repeat(32));

    let sandbox = Sandbox::new();
    let objects = format!("--objects '{}'", folder.join("objects/mainnet").display());
    for (logs, flags, is_rebuilt) in [
        (&logs, &*objects, true),
        (&logs, "", false),
        (&forged, "", false),
        (&forged, &objects, false),
    ] {
        sandbox.write("logs.json", logs);
        let command = format!("chain replay --layout v5 --logs logs.json {flags}");
        assert_eq!(sandbox.json(0, &command)["root_rebuilt"], is_rebuilt, "{flags}");
        let said = sandbox.run(0, &command);
        assert_eq!(said.lines().next().unwrap().ends_with(" ok"), is_rebuilt, "{said}");
    }
}
