//! Our own model file: hash tables that are queried where they lie.

pub(crate) mod address;
mod build;
mod codes;
mod decode;
pub(crate) mod locate;
mod quantize;
pub(crate) mod table;
mod view;
mod write;

pub(super) use view::KIND;
use view::{MISMATCH, tags};
pub(crate) use view::{Unigram, View};
pub(crate) use write::TgmWriter;

use crate::Result;
use crate::lm::Description;
use crate::lm::ngrams::plan::Plan;
use crate::store::Container;

self_cell::self_cell!(
    /// An open file, and its sections.
    pub(super) struct Tgm {
        owner: Container,
        #[covariant]
        dependent: View,
    }
);

impl Tgm {
    /// Checks what keeps look-ups within the file, and reads no table.
    pub(super) fn open(file: Container) -> Result<(Self, Description, Plan)> {
        let description: Description = file.read_json(tags::DESCRIPTION)?;
        let file = Self::try_new(file, |file| View::of(file, &description))?;
        let (container, view) = (file.borrow_owner(), file.borrow_dependent());
        let is_plausible = |&count: &u64| count <= view.file.len() as u64;
        let plan = Plan::checked(container.read(tags::BLOCKS)?, view.unigrams.len(), view.order)
            .filter(|plan| view.tables.len() == plan.shard_count() * (view.order - 1))
            .filter(|_| description.gaps.len() == view.order)
            .filter(|_| description.ngrams.iter().chain(&description.gaps).all(is_plausible))
            .ok_or_else(|| container.damaged(MISMATCH))?;
        Ok((file, description, plan))
    }

    pub(super) fn holds(&self, description: &Description) -> bool {
        let stored = self.borrow_owner().read_json::<Description>(tags::DESCRIPTION);
        stored.is_ok_and(|stored| stored == *description)
    }
}
