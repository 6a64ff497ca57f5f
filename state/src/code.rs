//! Why a patch is refused.

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($variant:ident = $name:literal: $cause:literal,)*) => {
        /// The reason for a refusal. It prints as its short code, such as `E01`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`: ", $cause, ".")] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// The short code.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The cause, for people.
            pub const fn cause(self) -> &'static str {
                match self {
                    $(Self::$variant => $cause,)*
                }
            }
        }
    };
}

codes! {
    Malformed = "MALFORMED": "the bytes are not a patch",
    WrongParent = "E01": "the parent root is not the state's",
    ReservedWord = "E02": "an index is 992 or more",
    WordCount = "E03": "a patch holds one to four words",
    ReservedBit = "E04": "the resulting state has a reserved bit set",
    NoChange = "E05": "no word changes",
    BatchOverlap = "R01": "a better patch of the batch has taken one of its words",
    BatchNoGain = "R02": "beside the better patches of the batch, it gains too little",
    BatchWrongParent = "R03": "its parent root is not the batch's",
    BatchReservedWord = "R04": "an index is 992 or more",
    BatchReservedBit = "R05": "the resulting state has a reserved bit set",
    NoGain = "S02": "the score does not rise enough",
    ShardOnlyGain = "S03": "it gains on the shard, but not enough on the whole set",
    ProtectedLoss = "S04": "something protected was found before and no longer is",
    HeaderWrite = "S06": "it writes a header word",
    Unsound = "S07": "it leaves an unsound entry, or retires a memory without evidence",
    Revocation = "S08": "it adds, removes or alters a revocation",
    VisibleLoss = "S09": "the score on the visible probes falls",
    Unfindable = "S10": "a memory can no longer be found by its own words",
    IdleWord = "S11": "one of its words earns nothing on the visible probes",
    VariantLoss = "S12": "shorter questions, or those with no vector, fare clearly worse than through the starter",
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

impl std::error::Error for Code {}
