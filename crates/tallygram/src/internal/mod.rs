//! What only the command and the Python bindings need. Any release may change it.

pub mod align;
pub mod docs;
pub mod input;
pub mod lm;
pub mod records;
pub mod stats;

pub use crate::message;
pub use crate::report::{Draft, figures};
