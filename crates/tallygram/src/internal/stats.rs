//! From [`crate::stats`].
