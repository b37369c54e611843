//! What a job tells its user: messages and summaries, which the command and Python only render.

pub mod figures;
mod message;
mod summary;

pub use message::{Draft, Message, Setting, SettingValue};
pub use summary::{Summary, Value};
