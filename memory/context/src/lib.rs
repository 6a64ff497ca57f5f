//! What may this request leave out, and what should it gain?
//!
//! It reads the bodies of OpenAI's Chat Completions and Responses, Anthropic's Messages and Ollama's
//! chat. Their shapes do not clash, so one reader takes all. It is pure: the caller asks the store.

mod edits;
mod end_user;
mod evidence;
mod exchange;
mod injected;
mod json;
mod log;
mod message;
mod past;
mod plan;
mod prompt;
mod question;
mod reasoning;
mod receipt;
mod reply;
mod request;
mod secrets;
mod selection;
mod thread;
mod tokens;

pub use evidence::Evidence;
pub use exchange::fingerprint;
pub use log::{Log, Record, Step, Wording};
pub use message::Said;
pub use past::PastChat;
pub use plan::{Heard, Memories, Plan, Terms};
pub use prompt::{Quotation, Window, typed_words};
pub use question::{is_about_the_user, is_only_a_question, is_small_talk, question_of};
pub use receipt::{DEFAULT_BUDGET, Mode, Receipt};
pub use reply::{Framing, Reply, ReplyReader};
pub use request::{NotARequest, Request};
pub use secrets::Secrets;
pub use tokens::of_text as tokens_of;
