//! Why another implementation's root differs: the usual slips, tried one and two at a time.

use crate::input::Name;
use crate::scheme::{LEAF_TAG, write_v0_leaf};
use crate::{Corpus, Result, Scheme};
use rayon::prelude::*;
use sha3::{Digest, Sha3_256};
use slotwise_merkle::{Node, hex, keccak};

/// Pairs multiply the work, so larger corpora get single slips only.
const MAX_RECORDS_FOR_PAIRS: usize = 50_000;

/// A way in which other implementations compute a corpus root wrongly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Slip {
    Sha3,
    ByteOrder,
    Utf16Order,
    CaseBlindOrder,
    RepeatedLastLeaf,
    RepeatedLastNode,
    PromotedOddNode,
    HexPayload,
    HexNodes,
    PrefixedHexNodes,
}

use Slip::*;

impl Slip {
    const ALL: [Self; 10] = [
        Sha3,
        ByteOrder,
        Utf16Order,
        CaseBlindOrder,
        RepeatedLastLeaf,
        RepeatedLastNode,
        PromotedOddNode,
        HexPayload,
        HexNodes,
        PrefixedHexNodes,
    ];

    /// What the other implementation did, for people.
    pub fn describe(self) -> &'static str {
        match self {
            Sha3 => "hashing with SHA3-256 instead of Keccak-256",
            ByteOrder => "sorting ids in byte order instead of by UTF-16 code units",
            Utf16Order => "sorting ids by UTF-16 code units instead of in byte order",
            CaseBlindOrder => "sorting ids in case-blind order",
            RepeatedLastLeaf => "repeating the last leaf as padding",
            RepeatedLastNode => "repeating the last leaf or node of each uneven level",
            PromotedOddNode => "moving an odd node up instead of padding with zero leaves",
            HexPayload => "hashing the hex text of payloads instead of their bytes",
            HexNodes => "hashing the hex text of nodes instead of their bytes",
            PrefixedHexNodes => "hashing the hex text of nodes, with 0x, instead of their bytes",
        }
    }
}

/// One record's id, and what its leaf holds: as it should, and with [`Slip::HexPayload`].
type Leaf<'a> = (&'a str, [Vec<u8>; 2]);

/// The root, computed plainly, with these slips.
fn root_with(scheme: Scheme, leaves: &[Leaf], slips: &[Slip]) -> Node {
    let has = |slip| slips.contains(&slip);
    let hash =
        |bytes: &[u8]| if has(Sha3) { Sha3_256::digest(bytes).into() } else { keccak(bytes) };
    let order = if has(ByteOrder) {
        Scheme::Content
    } else if has(Utf16Order) {
        Scheme::V0
    } else {
        scheme
    };
    let mut sorted = Vec::from_iter(leaves);
    sorted.sort_by(|a, b| order.order(a.0, b.0));
    if has(CaseBlindOrder) {
        sorted.sort_by_cached_key(|leaf| leaf.0.to_lowercase());
    }
    let mut level =
        Vec::from_iter(sorted.iter().map(|leaf| hash(&leaf.1[usize::from(has(HexPayload))])));
    let padding = level.last().copied().filter(|_| has(RepeatedLastLeaf));
    if padding.is_some()
        || (scheme == Scheme::V0 && !has(RepeatedLastNode) && !has(PromotedOddNode))
    {
        level.resize(level.len().next_power_of_two(), padding.unwrap_or_default());
    }
    let written = |node: &Node| match (has(HexNodes), has(PrefixedHexNodes)) {
        (false, false) => node.to_vec(),
        (_, prefixed) => hex::encode(node).into_bytes().split_off(if prefixed { 0 } else { 2 }),
    };
    let tag: &[u8] = if scheme == Scheme::V0 { &[] } else { &[0x01] };
    let parent = |pair: &[Node]| {
        let right = pair.get(1).or(pair.first().filter(|_| has(RepeatedLastNode)));
        right.map_or(pair[0], |right| hash(&[tag, &written(&pair[0]), &written(right)].concat()))
    };
    while level.len() > 1 {
        level = level.chunks(2).map(parent).collect();
    }
    level.pop().unwrap_or_default()
}

impl Corpus {
    fn leaf(&self, scheme: Scheme, number: usize) -> Result<Leaf<'_>> {
        let id = self.in_place().id(number);
        if scheme == Scheme::Content {
            return Ok((
                id,
                [(); 2].map(|()| [&[LEAF_TAG], self.canonical(number).as_bytes()].concat()),
            ));
        }
        let payload = self.v0_payload(number)?;
        let row = self.row(number)?;
        let as_text = row.text(Name::PayloadHex)?.map_or(&payload[..], str::as_bytes);
        let preimages = [&payload[..], as_text].map(|payload| {
            let mut preimage = Vec::new();
            write_v0_leaf(&mut preimage, id, payload);
            preimage
        });
        Ok((id, preimages))
    }

    /// The fewest slips that give `expected` under this scheme: none if it is the true root, and
    /// `None` if no usual slip does.
    pub fn slips_giving(&self, scheme: Scheme, expected: &[u8; 32]) -> Option<Vec<Slip>> {
        let count = self.count();
        (scheme == Scheme::Content || self.v0_root().is_some()).then_some(())?;
        let leaves: Vec<Leaf> =
            (0..count).into_par_iter().map(|n| self.leaf(scheme, n)).collect::<Result<_>>().ok()?;
        let pairs = (0..Slip::ALL.len())
            .flat_map(|a| Slip::ALL[a + 1..].iter().map(move |&b| vec![Slip::ALL[a], b]));
        let singles = [Vec::new()].into_iter().chain(Slip::ALL.map(|slip| vec![slip]));
        let candidates =
            Vec::from_iter(singles.chain(pairs.filter(|_| count <= MAX_RECORDS_FOR_PAIRS)));
        candidates
            .into_par_iter()
            .find_first(|slips| root_with(scheme, &leaves, slips) == *expected)
    }
}
