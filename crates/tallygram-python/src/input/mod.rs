//! Python's texts as the library's input.

mod arrow;
mod feed;
mod files;
mod texts;

pub use feed::Feed;
pub use files::Files;
pub use texts::{Text, Texts, is_missing, is_table, tables};
