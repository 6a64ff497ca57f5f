//! What may this request leave out?
//!
//! It reads the bodies of OpenAI's Chat Completions and Responses, and of Anthropic's Messages. Their
//! shapes do not clash, so one reader takes all three. It is pure: the caller asks the store.
//! Use it through the `slotwise` crate.

mod compile;
mod evidence;
mod message;
mod reply;
mod request;
mod tokens;

pub use compile::{DEFAULT_BUDGET, Mode, Receipt};
#[doc(hidden)]
pub use {
    compile::Recollection,
    evidence::Evidence,
    message::Said,
    reply::{Ending, ReplyReader},
    request::{NotARequest, Request},
};
