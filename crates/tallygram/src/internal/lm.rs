//! From [`crate::lm`].
