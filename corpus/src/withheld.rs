//! Records that are handed out as their leaves alone, so that the root of the whole still checks.

use crate::proof::content_leaf;
use crate::{ContentRoot, Corpus, Probes, Scheme};
use serde::{Deserialize, Serialize};
use slotwise_merkle::Node;

/// What stands in a record's place. No record or probe has only these two fields.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stub {
    id: String,
    leaf: ContentRoot,
}

/// The records that were left out of some JSON Lines.
#[derive(Debug, Default)]
pub struct Withheld(Vec<Stub>);

impl Withheld {
    /// The line that stands for a record, given its canonical JSON.
    pub fn line(id: &str, canonical: &str) -> String {
        let leaf = ContentRoot::new(content_leaf(canonical));
        serde_json::json!(Stub { id: id.to_owned(), leaf }).to_string()
    }

    /// Parts JSON Lines into the whole records and the withheld ones.
    pub fn take_from(lines: &str) -> (String, Self) {
        let mut whole = String::with_capacity(lines.len());
        let mut stubs = Vec::new();
        for line in lines.lines() {
            match serde_json::from_str(line) {
                Ok(stub) => stubs.push(stub),
                Err(_) => whole.extend([line, "\n"]),
            }
        }
        (whole, Self(stubs))
    }

    /// Whether nothing was left out.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the record with this id was left out.
    pub fn holds(&self, id: &str) -> bool {
        self.0.iter().any(|stub| stub.id == id)
    }

    /// The content root of these records together with the rest of their corpus.
    pub fn root_with_corpus(&self, rest: &Corpus) -> ContentRoot {
        if self.is_empty() {
            return rest.content_root();
        }
        self.root_with((0..rest.count()).map(|at| (rest.in_place().id(at), rest.canonical(at))))
    }

    /// The same for a set of probes.
    pub fn root_with_probes(&self, rest: &Probes) -> ContentRoot {
        self.root_with(rest.as_slice().iter().map(|probe| (probe.id(), probe.canonical())))
    }

    fn root_with<'a>(&'a self, rest: impl Iterator<Item = (&'a str, &'a str)>) -> ContentRoot {
        let stubs = self.0.iter().map(|stub| (&*stub.id, *stub.leaf.as_bytes()));
        let mut leaves: Vec<(&str, Node)> =
            rest.map(|(id, canonical)| (id, content_leaf(canonical))).chain(stubs).collect();
        leaves.sort_unstable();
        let leaves = leaves.into_iter().map(|(_, leaf)| leaf).collect();
        ContentRoot::new(Scheme::Content.shape().root(leaves))
    }
}

impl Probes {
    /// As JSON Lines, withholding each probe that [`Probes::without`] would drop: its question
    /// may tell what its answer said.
    pub fn to_lines_withholding(&self, is_gone: &dyn Fn(&str) -> bool) -> String {
        let line = |probe: &crate::Probe| match probe.outlasts(&|id| !is_gone(id)) {
            true => format!("{}\n", probe.json()),
            false => Withheld::line(probe.id(), probe.canonical()) + "\n",
        };
        self.as_slice().iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_checks_without_the_withheld_text_and_not_with_another_leaf() {
        let corpus = Corpus::parse(
            r#"{"id":"c","text":"Tea"} {"id":"b","text":"Safe 4417"} {"id":"a","text":"x","leaf":1}"#,
        )
        .unwrap();
        let root_with = |stub: String| {
            let lines = format!("{stub}\n{}\n{}\n", corpus.canonical(2), corpus.canonical(0));
            assert!(!lines.contains("Safe"));
            let (rest, withheld) = Withheld::take_from(&lines);
            withheld.root_with_corpus(&Corpus::parse(rest).unwrap())
        };
        assert_eq!(root_with(Withheld::line("b", corpus.canonical(1))), corpus.content_root());
        assert_ne!(root_with(Withheld::line("b", corpus.canonical(2))), corpus.content_root());
    }

    #[test]
    fn a_probe_is_withheld_with_its_last_answer() {
        let probes = Probes::parse(
            r#"{"id":"p","query":"Is it 4417?","relevant":["b"]}
               {"id":"q","query":"What drink?","relevant":["b","c"]}"#,
        )
        .unwrap();
        let (rest, withheld) = Withheld::take_from(&probes.to_lines_withholding(&|id| id == "b"));
        assert!(withheld.holds("p") && !rest.contains("4417") && rest.contains("drink"));
        assert_eq!(withheld.root_with_probes(&Probes::parse(rest).unwrap()), probes.root());
    }
}
