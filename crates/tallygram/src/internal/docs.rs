//! From [`crate::docs`].

pub use crate::docs::columns::Columns;
pub use crate::docs::count::{Norm, Scaling, Selection, TermCounts};
pub use crate::docs::join::check_threshold;
pub use crate::docs::search::{index_with_lineage, lineage_of};
pub use crate::docs::source::RIGHT_SETTINGS;
pub use crate::docs::terms::is_word_character;
