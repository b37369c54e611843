//! What a model is: its description, and its n-grams in shards.

pub(crate) mod assemble;
pub(crate) mod budget;
pub(crate) mod description;
pub(crate) mod estimator;
pub(crate) mod length;
pub(crate) mod packed;
pub(crate) mod packed_set;
pub(crate) mod plan;
pub(crate) mod sentences;
pub(crate) mod shard;
