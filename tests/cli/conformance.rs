//! Every vector of the reference implementation, through the command line where it has a command.

use crate::support::{Sandbox, json_lines, list, shared, text};
use serde_json::{Value, json};
use slotwise_state::{KeyId, MemoryId, Patch, PatchSetRoot, reserved_mask};

/// Declares one test for each file, and one that fails if a file has none.
macro_rules! vectors {
    ($($file:ident: $check:expr,)*) => {
        $(#[test]
        fn $file() {
            let Some(sandbox) = Sandbox::with_seasons() else { return };
            let path = shared(concat!("conformance/", stringify!($file), ".jsonl")).unwrap();
            let vectors = json_lines(&std::fs::read_to_string(path).unwrap());
            assert!(!vectors.is_empty());
            vectors.iter().for_each(|vector| $check(&sandbox, vector));
        })*

        #[test]
        fn every_vector_file_is_read() {
            let Some(folder) = shared("conformance") else { return };
            for entry in folder.read_dir().unwrap() {
                let name = entry.unwrap().file_name().into_string().unwrap();
                let read = [$(concat!(stringify!($file), ".jsonl"),)*];
                assert!(!name.ends_with(".jsonl") || read.contains(&&*name), "no test reads {name}");
            }
        }
    };
}

vectors! {
    states: state,
    reserved_masks: mask,
    patches: patch,
    malformed_patches: malformed_patch,
    ids: id,
    corpus_roots: corpus_root,
    shards: shard,
    scores: score,
    submissions: submission,
    live_epochs: live_epoch,
    batch_epochs: batch_epoch,
}

fn scoring(vector: &Value) -> String {
    let shard = vector.get("shard_size").map_or(String::new(), |size| {
        format!("--shard-id {} --shard-size {size}", text(&vector["shard_id"]))
    });
    format!("--corpus {} {shard}", text(&vector["corpus"]))
}

fn assert_keys(found: &Value, vector: &Value, keys: &[&str]) {
    for key in keys.iter() {
        assert_eq!(found[key], vector[key], "{key} of {vector}");
    }
}

fn state(sandbox: &Sandbox, vector: &Value) {
    let words = sandbox.write_state(&vector["words"]);
    assert_eq!(vector["reserved_bits_clear"], words.reserved_violations().next().is_none());
    assert_keys(&sandbox.json(0, "state root state"), vector, &["root"]);
    sandbox.write("shown.json", sandbox.run(0, "state show state --json"));
    sandbox.run(0, "state pack shown.json -o packed");
    assert_eq!(sandbox.read("packed"), words.pack());
}

fn mask(_: &Sandbox, vector: &Value) {
    assert_eq!(json!(reserved_mask(vector["index"].as_u64().unwrap() as usize)), vector["mask"]);
}

fn patch(sandbox: &Sandbox, vector: &Value) {
    sandbox.write_state(&vector["parent"]);
    sandbox.write("wire", text(&vector["wire"]));
    let shown = &sandbox.json(0, "patch show wire")["patches"][0];
    assert_keys(shown, vector, &["patch_hash", "patch_type", "indices"]);
    assert_eq!(vector["score_delta"], shown["score_delta"].to_string());
    let applied = sandbox.json(vector.get("code").is_some().into(), "patch apply state wire");
    assert_eq!((&applied["root"], &applied["code"]), (&vector["new_root"], &vector["code"]));
}

fn malformed_patch(sandbox: &Sandbox, vector: &Value) {
    sandbox.write("wire", text(&vector["wire"]));
    assert_keys(&sandbox.json(1, "patch apply genesis wire"), vector, &["code"]);
    assert_keys(&sandbox.json(1, "validate genesis wire --corpus season0"), vector, &["code"]);
}

fn id(_: &Sandbox, vector: &Value) {
    let id = text(&vector["id"]);
    assert_eq!(&json!({"id": id, "memory_id": MemoryId::of(id), "key_id": KeyId::of(id)}), vector);
}

fn corpus_root(sandbox: &Sandbox, vector: &Value) {
    sandbox.write("items.json", vector["items"].to_string());
    let paths = vector.get("files").map_or("items.json".to_owned(), |files| {
        let name = |file| text(file).trim_start_matches("season0/");
        list(files).iter().map(|file| format!("season1/{} ", name(file))).collect()
    });
    for command in ["root", "inspect"] {
        assert_keys(
            &sandbox.json(0, &format!("corpus {command} {paths}")),
            vector,
            &["records", "root"],
        );
    }
}

fn shard(sandbox: &Sandbox, vector: &Value) {
    sandbox.write("secret", text(&vector["secret"]));
    assert_keys(&sandbox.json(0, "shard commit --secret-file secret"), vector, &["commitment"]);
    let flags = ["miner", "epoch", "solve_index", "parent_root"]
        .map(|key| format!("--{} {}", key.replace('_', "-"), text(&vector[key])));
    let derived =
        sandbox.json(0, &format!("shard derive --secret-file secret {}", flags.join(" ")));
    assert_keys(&derived, vector, &["shard_id"]);
    assert_keys(&sandbox.json(0, &format!("shard list {}", scoring(vector))), vector, &["members"]);
}

fn score(sandbox: &Sandbox, vector: &Value) {
    sandbox.write_state(&vector["words"]);
    let found = sandbox.json(0, &format!("score state {}", scoring(vector)));
    assert_keys(&found, vector, &["score_ppm", "hits", "totals"]);
}

fn submission(sandbox: &Sandbox, vector: &Value) {
    sandbox.write_state(&vector["parent"]);
    sandbox.write("wire", text(&vector["wire"]));
    // The vectors say nothing of acceptance, so either verdict will do.
    let output =
        sandbox.command(&format!("validate state wire --json {}", scoring(vector))).output();
    let found = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert_keys(&found, vector, &["baseline_ppm", "candidate_ppm", "delta_ppm", "new_root"]);
}

fn live_epoch(sandbox: &Sandbox, vector: &Value) {
    sandbox.write_state(&vector["parent"]);
    let mut hashes = Vec::new();
    for (wire, root) in list(&vector["wires"]).iter().zip(list(&vector["roots"])) {
        sandbox.write("wire", text(wire));
        assert_eq!(&sandbox.json(0, "patch apply state wire -o state")["root"], root);
        hashes.push(Patch::from_hex(text(wire)).unwrap().hash());
    }
    assert_eq!(sandbox.json(0, "state root state")["root"], vector["new_root"]);
    assert_eq!(json!(PatchSetRoot::of(&hashes)), vector["patch_set_root"]);
}

fn batch_epoch(sandbox: &Sandbox, vector: &Value) {
    sandbox.write_state(&vector["parent"]);
    sandbox.write("wires", Vec::from_iter(list(&vector["wires"]).iter().map(text)).join("\n"));
    let flags = format!("{} --threshold-ppm {}", scoring(vector), vector["threshold_ppm"]);
    let found = sandbox.json(1, &format!("epoch reduce state wires {flags}"));
    assert_keys(&found, vector, &["accepted", "patch_set_root"]);
    let short = |refusal: &Value| json!({"patch_hash": refusal["patch_hash"], "code": text(&refusal["code"])[..3]});
    assert_eq!(found["rejected"], Value::from_iter(list(&vector["rejected"]).iter().map(short)));
    assert_eq!(found["root"], vector["new_root"]);
}
