//! From [`crate::align`].
