//! What may this request leave out?
//!
//! It reads the bodies of OpenAI's Chat Completions and Responses, and of Anthropic's Messages. Their
//! shapes do not clash, so one reader takes all three. It is pure: the caller asks the store.

mod compile;
mod evidence;
mod message;
mod reply;
mod request;
mod tokens;

pub use compile::Recollection;
pub use compile::{DEFAULT_BUDGET, Mode, Receipt};
pub use evidence::Evidence;
pub use message::Said;
pub use reply::{Ending, ReplyReader};
pub use request::{NotARequest, Request};
