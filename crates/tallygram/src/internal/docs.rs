//! From [`crate::docs`].
