//! Streaming and loading agree, and whatever is read is written back to the same roots.
#![no_main]

use slotwise_corpus::{Corpus, Input, Probes, Source, stream_root};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (sources, input) = ([Source::bytes("fuzz", bytes)], Input::default().max_bytes(1 << 20));
    let streamed = stream_root(&sources, None, &input);
    if let Ok(corpus) = Corpus::load(&sources, &input) {
        assert_eq!(streamed.map(|found| (found.scheme, found.root)), Ok(corpus.default_root()));
        assert_eq!(Corpus::parse(corpus.to_json_lines()), Ok(corpus));
    }
    if let Ok(probes) = Probes::load(&sources[0], &input) {
        assert_eq!(Probes::parse(probes.to_json_lines()), Ok(probes));
    }
});
