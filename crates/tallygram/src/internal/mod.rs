//! What only the command and the Python bindings need. Any release may change it.

#[cfg(feature = "align")]
pub mod align;
#[cfg(feature = "docs")]
pub mod docs;
pub mod input;
#[cfg(feature = "lm")]
pub mod lm;
#[cfg(feature = "stats")]
pub mod stats;

pub use crate::message;
pub use crate::report::{Draft, figures};
