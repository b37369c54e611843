//! From [`crate::input`].
