//! From [`crate::input`].

pub use crate::input::is_panic_caught;
