//! How do bytes reach a disk or a server? For the other Slotwise crates only: any release may
//! change it.

mod draft;
mod http;

pub use draft::*;
pub use http::{Http, HttpError, Posted, is_loopback};
