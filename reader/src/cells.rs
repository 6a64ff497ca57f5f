//! How a 32-bit cell of a word names a term or a memory, in every version.

use slotwise_state::MemoryId;

/// A term's hash with its weight.
pub fn term_cell(hash: u32, weight: u8) -> u32 {
    hash << 8 | u32::from(weight)
}

/// The hash and the weight, unless the cell is empty.
pub fn read_term_cell(cell: u32) -> Option<(u32, u8)> {
    (cell != 0).then_some((cell >> 8, cell as u8))
}

/// How a payload names a memory.
pub fn member_cell(id: MemoryId) -> u32 {
    (u128::from_be_bytes(*id.as_bytes()) >> 96) as u32
}
