//! Writing an index file: a corpus's records, and all that a library would build from them.

use crate::names::Names;
use crate::v1::index::TermIndex;
use crate::v2;
use slotwise_columns::{Destination, Directory, Writer};
use slotwise_corpus::{Corpus, INDEX_VERSION, Input, Result, Source, write_records};
use std::fs::File;
use std::io;
use std::path::Path;

/// The file must be empty, and open for reading too. Temporary files go in `scratch`. A failed
/// write is the outer error. The corpus that it gives is for its count and its roots.
pub fn write_index(
    sources: &[Source],
    input: &Input,
    file: &File,
    scratch: &Path,
) -> io::Result<Result<Corpus>> {
    let writer = Writer::new(file, scratch)?;
    let [mut directory, mut second] = [(); 2].map(|()| Directory::new(&writer));
    let corpus = match write_records(sources, input, &mut directory)? {
        Ok(corpus) => corpus,
        refused => return Ok(refused),
    };
    let memories = corpus.in_place();
    directory.add(&Names::new(memories))?;
    let (first, saved) = rayon::join(
        || directory.add(&TermIndex::build(memories, Destination::File(&writer))?),
        || v2::save(memories, &mut second),
    );
    first.and(saved)?;
    directory.extend(second);
    directory.finish(INDEX_VERSION).map(|()| Ok(corpus))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Library, RankerSpec, Reader, Request};
    use proptest::{collection::vec, option, prelude::*};
    use serde_json::{Value, json};
    use slotwise_corpus::Scheme;
    use slotwise_state::{KeyId, MemoryId, Words};

    const TEXT: &str = "((keys?|Shed|garr?age|maxRetry|e-mail|in May|記憶|\"é\")[ ?]){1,4}";

    fn record(has_vector: bool) -> impl Strategy<Value = Value> {
        let few = || option::of(0..3u8);
        let time = option::of("2031-0[45]-0[12]");
        (TEXT, option::of(TEXT), [few(), few(), few(), few()], time, option::of("Ann|Shed"), any::<[i8; 3]>()).prop_map(
            move |(text, query, [scope, thread, position, epoch], time, speaker, vector)| {
                let mut record = json!({
                    "scope": scope, "thread": thread, "position": position, "epoch": epoch, "time": time, "speaker": speaker,
                    "authority": position.map(|_| "user"), "embedding": has_vector.then_some(vector), "query": query,
                });
                record[if query.is_some() { "truth" } else { "text" }] = text.into();
                record.as_object_mut().unwrap().retain(|_, field| !field.is_null());
                record
            },
        )
    }

    /// The corpus on the heap, and in a file.
    fn both(records: Vec<Value>) -> [Corpus; 2] {
        let line = |(at, mut record): (usize, Value)| {
            record["id"] = format!("a long start that ids share, {}", at * 7 % 100).into();
            record.to_string() + "\n"
        };
        let source = [Source::bytes(
            "records",
            String::from_iter(records.into_iter().enumerate().map(line)),
        )];
        let file = tempfile::NamedTempFile::new().unwrap();
        let input = Input::default();
        write_index(&source, &input, file.as_file(), &std::env::temp_dir()).unwrap().unwrap();
        [&source, &[file.path().into()]].map(|sources| Corpus::load(sources, &input).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(96))]

        #[test]
        fn a_file_reads_as_the_heap_does(
            records in any::<bool>().prop_flat_map(|has_vectors| vec(record(has_vectors), 1..60)),
            query in TEXT, scope in "[01]?", as_of in option::of(0..3u64), vector: [i8; 3],
        ) {
            let [held, mapped] = both(records);
            prop_assert!(held.memories() == mapped.memories() && held.to_json_lines() == mapped.to_json_lines());
            prop_assert_eq!((held.default_root(), held.warnings(), held.families()), (mapped.default_root(), mapped.warnings(), mapped.families()));
            let (id, libraries) = (held.memory(0).id(), [&held, &mapped].map(Library::of));
            prop_assert_eq!(held.prove(id, Scheme::Content), mapped.prove(id, Scheme::Content));
            prop_assert_eq!([libraries[1].by_memory_id(MemoryId::of(id)), libraries[1].by_key_id(KeyId::of(id))], [Some(0); 2]);

            let request = Request { scope: &scope, as_of, vector: Some(&vector), k: 100, ..Request::new(&query) };
            for words in [Words::genesis(), RankerSpec::newest().starter()] {
                let [held, mapped] = libraries.clone().map(|library| Reader::try_new(library, &words, &[1]).unwrap());
                prop_assert_eq!(held.recall(&request), mapped.recall(&request));
            }
            let facts = libraries.map(|library| {
                let index = library.rank_index().unwrap();
                let of = |n| (index.cell_of(n), index.has_copies(n), index.scope_of(n), Vec::from_iter(index.hashes_of(n)));
                Vec::from_iter((0..index.len()).map(of))
            });
            prop_assert_eq!(&facts[0], &facts[1]);
        }

        #[test]
        fn a_file_has_the_same_fault_or_model(extras in vec(0..12usize, 1..5)) {
            let record = |kind| match kind {
                0 => json!({"text": "t"}),
                1 => json!({"text": "t", "time": "noon"}),
                2 => json!({"text": "t", "embedding": [1, 2]}),
                3..7 => json!({"text": "t", "embedding": [1], "model": (kind % 2).to_string()}),
                _ => json!({"text": "t", "embedding": [1]}),
            };
            let [held, mapped] = both(extras.into_iter().map(record).collect()).map(|corpus| {
                Library::of(&corpus).rank_index().map(|index| (index.dimensions(), index.model().map(str::to_owned)))
            });
            prop_assert_eq!(held, mapped);
        }
    }
}
