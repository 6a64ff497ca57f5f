//! Where does this array lie: on the heap, in a file that is read in place, or in a database?
//!
//! An index is made of [`Column`]s, so one search serves them all.

mod chance;
mod column;
mod damage;
mod dictionary;
mod directory;
mod file;
mod kept;
mod lists;
mod paged;
mod spans;
mod strings;
mod table;
mod writer;

pub use chance::shuffled;
pub use column::Column;
pub use damage::{Damaged, catching_damage};
pub use dictionary::Dictionary;
pub use directory::{Directory, DirectoryReader, Saved};
pub use file::{Checks, MAGIC, OpenError, is_index, open};
pub use kept::{Edit, Keeper, Kept};
pub use lists::{Lists, ListsFilling, Pair};
pub use paged::{BLOCK_BYTES, Source};
pub use strings::Strings;
pub use table::Table;
pub use writer::{Destination, Filling, Writer};
