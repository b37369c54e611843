//! From [`crate::records`].
