//! A store that changes its model.

use super::toy;
use crate::support::{Sandbox, json_lines, text};
use slotwise::memory::{Recall, Remember, Store, StoreOptions};
use slotwise_corpus::Vector;

const BERT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/networks/bert");

fn stored_vectors(sandbox: &Sandbox, scope: &str) -> Vec<Vec<u8>> {
    let export =
        json_lines(&sandbox.run(0, &format!("memory export --store S --scope {scope} -o -")));
    let vectors = export.iter().filter_map(|line| Vector::from_base64(line["vector"].as_str()?));
    vectors.map(|vector| vector.as_slice().iter().map(|x| x.cast_unsigned()).collect()).collect()
}

fn sizes(sandbox: &Sandbox, scope: &str) -> Vec<usize> {
    stored_vectors(sandbox, scope).iter().map(Vec::len).collect()
}

#[test]
fn every_scope_gets_the_new_model_and_an_open_store_follows() {
    let sandbox = toy::sandbox();
    sandbox.run(0, "memory remember red --store S --scope ann --model toy");
    sandbox.run(0, "memory remember green --store S --scope bob");
    let store = Store::open(sandbox.path("S"), &StoreOptions::default()).unwrap();
    let ann = store.scope("ann").unwrap();
    ann.recall(&Recall::new("red")).unwrap();

    assert_eq!(sandbox.json(0, &format!("memory reembed --store S --model {BERT}"))["embedded"], 2);
    ann.remember(&Remember::new("blue")).unwrap();
    assert_eq!([sizes(&sandbox, "ann"), sizes(&sandbox, "bob")], [vec![12, 12], vec![12]]);
    sandbox.fails("memory recall red --store S --model toy", &["`memory reembed` changes it"]);

    sandbox.run(0, "memory reembed --store S --model none");
    assert_eq!(ann.recall(&Recall::new("red")).unwrap().results[0].text, "red");
    assert!(sizes(&sandbox, "ann").is_empty() && store.verify().unwrap().ok);
}

#[test]
fn an_interrupted_run_changes_nothing_and_goes_on_where_it_stopped() {
    let sandbox = toy::sandbox();
    let note = |id: usize| format!("{{\"id\":\"{id:03}\",\"text\":\"red {id}\"}}\n");
    let first = r#"{"id":"0","text":"blue green blue"}"#;
    sandbox.write("notes", format!("{first}\n{}", String::from_iter((1..300).map(note))));
    sandbox.run(0, "memory import notes --store S --model toy");
    let store = Store::open(sandbox.path("S"), &StoreOptions::default()).unwrap();
    let interrupted = || store.reembed(Some(BERT), &|_| std::panic::resume_unwind(Box::new(())));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(interrupted)).is_err());
    assert_eq!(sizes(&sandbox, "default"), [6; 300]);
    assert_eq!(store.reembed(Some(BERT), &|_| {}).unwrap().embedded, 300 - 256);
    assert_eq!(sizes(&sandbox, "default"), [12; 300]);

    let vector = stored_vectors(&sandbox, "default").remove(0);
    let found = sandbox.json(0, "memory explain 0 --store S");
    assert_eq!(text(&found["text"]), "blue green blue");
    assert_eq!(sandbox.json(0, "memory forget 0 --store S")["verified"], true);
    assert!(!sandbox.read("S").windows(vector.len()).any(|bytes| bytes == vector));
}
