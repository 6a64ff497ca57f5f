//! Keccak-256 of many messages at once. The only place that picks a backend.

mod portable;
mod sponge;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::Node;
use sha3::{Digest, Keccak256};
use sponge::{Job, Messages, Short};

/// Keccak-256 of one message.
pub fn keccak(message: &[u8]) -> Node {
    Keccak256::digest(message).into()
}

/// Keccak-256 of the parts joined.
pub fn keccak_joined(parts: &[&[u8]]) -> Node {
    parts.iter().fold(Keccak256::new(), Digest::chain_update).finalize().into()
}

/// A way to compute many hashes. All give the same results.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backend(Kind);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Portable,
    #[cfg(target_arch = "x86_64")]
    X86(x86::Kernel),
}

impl Backend {
    /// The fastest backend that this processor runs.
    pub fn fastest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = x86::Kernel::detect().next_back() {
            return Self(Kind::X86(kernel));
        }
        Self(Kind::Portable)
    }

    /// Every backend that this processor runs, slowest first.
    pub fn available() -> Vec<Self> {
        let kinds = [Kind::Plain, Kind::Portable].into_iter();
        #[cfg(target_arch = "x86_64")]
        let kinds = kinds.chain(x86::Kernel::detect().map(Kind::X86));
        kinds.map(Self).collect()
    }

    /// A short name, for reports.
    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Plain => "sha3",
            Kind::Portable => "keccak-parallel",
            #[cfg(target_arch = "x86_64")]
            Kind::X86(kernel) => kernel.name(),
        }
    }

    /// Hashes messages of any lengths.
    pub fn hash_all(self, messages: &[&[u8]]) -> Vec<Node> {
        let mut hashes = vec![Node::default(); messages.len()];
        let job = Messages { messages, hashes: &mut hashes };
        match self.0 {
            Kind::Plain => job.run_plain(),
            Kind::Portable => portable::run(job),
            #[cfg(target_arch = "x86_64")]
            Kind::X86(kernel) => kernel.hash_all(job),
        }
        hashes
    }

    /// Hashes each 32-byte value.
    pub(crate) fn hash_values(self, values: &[Node], hashes: &mut [Node]) {
        self.hash_short(Short { messages: values, hashes });
    }

    /// Hashes each left child followed by its right.
    pub(crate) fn hash_pairs(self, children: &[Node], parents: &mut [Node]) {
        let messages = children.as_flattened().as_chunks::<64>().0;
        self.hash_short(Short { messages, hashes: parents });
    }

    fn hash_short<const LENGTH: usize>(self, job: Short<LENGTH>) {
        match self.0 {
            Kind::Plain => job.run_plain(),
            Kind::Portable => portable::run(job),
            #[cfg(target_arch = "x86_64")]
            Kind::X86(kernel) => kernel.hash_short(job),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    #[test]
    fn it_is_keccak_and_not_sha3() {
        assert!(crate::hex::encode(&keccak(b"")).starts_with("0xc5d2460186f7233c"));
    }

    #[test]
    fn every_length_around_the_block_size_agrees() {
        let bytes: Vec<u8> = (0..=u8::MAX).cycle().take(420).collect();
        let messages: Vec<&[u8]> = (0..bytes.len()).map(|length| &bytes[..length]).collect();
        let expected: Vec<Node> = messages.iter().map(|message| keccak(message)).collect();
        for backend in Backend::available() {
            assert_eq!(backend.hash_all(&messages), expected, "{}", backend.name());
        }
    }

    proptest! {
        #[test]
        fn messages_agree_with_sha3(messages in vec(vec(any::<u8>(), 0..300), 0..20)) {
            let messages: Vec<&[u8]> = messages.iter().map(Vec::as_slice).collect();
            let expected: Vec<Node> = messages.iter().map(|message| keccak(message)).collect();
            for backend in Backend::available() {
                prop_assert_eq!(&backend.hash_all(&messages), &expected);
            }
        }

        #[test]
        fn crowds_of_messages_agree_with_sha3(
            bytes in vec(any::<u8>(), 600),
            spans in vec((0..100usize, 0..500usize), 0..160),
        ) {
            let messages = Vec::from_iter(spans.iter().map(|&(at, length)| &bytes[at..][..length]));
            let expected: Vec<Node> = messages.iter().map(|message| keccak(message)).collect();
            for backend in Backend::available() {
                prop_assert_eq!(&backend.hash_all(&messages), &expected);
            }
        }

        #[test]
        fn values_and_pairs_agree_with_sha3(pairs in vec(any::<[Node; 2]>(), 0..70)) {
            let nodes = pairs.as_flattened();
            for backend in Backend::available() {
                let mut hashes = vec![Node::default(); nodes.len()];
                backend.hash_values(nodes, &mut hashes);
                prop_assert!(nodes.iter().map(|node| keccak(node)).eq(hashes.iter().copied()));
                hashes.truncate(pairs.len());
                backend.hash_pairs(nodes, &mut hashes);
                prop_assert!(pairs.iter().map(|pair| keccak(pair.as_flattened())).eq(hashes));
            }
        }
    }
}
