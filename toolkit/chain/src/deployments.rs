//! The network's contracts on Base, and the blocks from which they date.

use alloy_primitives::hex;
use slotwise_shards::Address;

const R5_REGISTRY: Address = Address::new(hex!("79a9e5a1ab4d7834cb4f4fb952f1f583032021bb"));
const R5_FIRST_BLOCK: u64 = 47_231_958;

pub(crate) const REGISTRY: Address = Address::new(hex!("a4d8a7bb3ba2d023af29bf77601a61673ed89ad3"));
pub(crate) const VERIFIER: Address = Address::new(hex!("82384e4da334a4e3e1d8d2623359dc8c4d931ed4"));
pub(crate) const MINING: Address = Address::new(hex!("b61bc7487424172cb9fa9dd381a9ec06c7067dcd"));
pub(crate) const V5_CONTRACTS: [Address; 3] = [REGISTRY, VERIFIER, MINING];
const V5_FIRST_BLOCK: u64 = 49_773_104;

/// The block before which a contract has no log, if it is a known one.
pub(crate) fn first_block(address: Address) -> Option<u64> {
    let v5 = V5_CONTRACTS.contains(&address).then_some(V5_FIRST_BLOCK);
    v5.or((address == R5_REGISTRY).then_some(R5_FIRST_BLOCK))
}
