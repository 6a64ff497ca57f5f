//! Where does this array lie: on the heap, or in a file that is read in place?
//!
//! An index is made of [`Column`]s, so one search serves both.

mod column;
mod damage;
mod dictionary;
mod directory;
mod file;
mod lists;
mod strings;
mod writer;

pub use column::Column;
pub use damage::{Damaged, catching_damage};
pub use dictionary::Dictionary;
pub use directory::{Directory, DirectoryReader, Saved};
pub use file::{Checks, MAGIC, OpenError, is_index, open};
pub use lists::{Lists, ListsFilling, Pair};
pub use strings::Strings;
pub use writer::{Destination, Filling, Writer};
