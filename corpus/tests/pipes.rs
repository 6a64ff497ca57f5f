//! Input that can be read only once.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use flate2::{Compression, write::GzEncoder};
use slotwise_corpus::*;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MIB: u64 = 1 << 20;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn piped<T>(bytes: &[u8], read: impl FnOnce(Source) -> T) -> T {
    std::thread::scope(|threads| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        threads.spawn(move || writer.write_all(bytes));
        read(format!("/dev/fd/{}", reader.as_raw_fd()).into())
    })
}

fn record_then_spaces(mebibytes: usize) -> Vec<u8> {
    [gzip(r#"{"id":"a","text":"t"}"#), gzip(&" ".repeat(1 << 20)).repeat(mebibytes)].concat()
}

#[test]
fn a_bomb_is_refused_long_before_the_limit_is_delivered() {
    let bomb = record_then_spaces(400);
    let delivered = Arc::new(AtomicU64::new(0));
    let progress = delivered.clone();
    let input = Input::default()
        .max_bytes(200 * MIB)
        .on_progress(move |bytes| _ = progress.fetch_max(bytes, Relaxed));
    for error in [
        piped(&bomb, |source| input.read_bytes(&source).err()),
        piped(&bomb, |source| Corpus::load(&[source], &input).err()),
        input.read_bytes(&Source::bytes("file", &bomb)).err(),
    ] {
        assert_eq!(error.unwrap().kind(), ErrorKind::TooLarge);
    }
    assert!(delivered.load(Relaxed) <= 48 * MIB, "{delivered:?}");
}

#[test]
fn a_suspect_within_the_limit_is_read_to_its_end() {
    let bytes = [record_then_spaces(100), gzip(r#"{"id":"b","text":"u"}"#)].concat();
    let summary = piped(&bytes, |source| stream_root(&[source], None, &Input::default()));
    assert_eq!(summary.unwrap().records, 2);
}

#[test]
fn a_mix_cannot_be_read_again_for_its_content_root() {
    let mix = br#"{"id":"a","truth":"t"} {"id":"b","text":"u"}"#;
    let summary = piped(mix, |source| stream_root(&[source], None, &Input::default()));
    assert_eq!(summary.unwrap_err().kind(), ErrorKind::NoV0Root);
}
