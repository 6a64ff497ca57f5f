//! Any corpus reads the same from its index, and an index with a byte changed is refused.
#![no_main]

use slotwise_corpus::{Corpus, Input, Source};
use slotwise_reader::write_index;
use slotwise_reader::{Library, RankerSpec, Reader, Request};
use slotwise_state::Words;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (sources, input) = ([Source::bytes("fuzz", bytes)], Input::default().max_bytes(1 << 20));
    let Ok(held) = Corpus::load(&sources, &input) else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    write_index(&sources, &input, file.as_file(), &std::env::temp_dir()).unwrap().unwrap();
    let load = || Corpus::load(&[file.path().into()], &input);
    {
        let mapped = load().unwrap();
        assert!(held == mapped && held.memories() == mapped.memories());
        let mut request = Request::new(held.memory(0).text());
        request.scope = held.memory(0).scope();
        for words in [Words::genesis(), RankerSpec::newest().starter()] {
            let [held, mapped] =
                [&held, &mapped].map(|corpus| Reader::new(Library::of(corpus), &words, &[]));
            assert_eq!(held.recall(&request), mapped.recall(&request));
        }
    }
    let mut changed = std::fs::read(&file).unwrap();
    let at = bytes.iter().fold(0, |at, &byte| (at * 31 + usize::from(byte)) % changed.len());
    changed[at] ^= 1;
    std::fs::write(&file, changed).unwrap();
    assert!(load().is_err());
});
