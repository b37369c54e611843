//! Gives back the n-grams of a model file, a shard at a time.

use strength_reduce::StrengthReducedU64;

use super::View;
use super::address::{hash_of_point, hash_of_word};
use super::table::{owned_slots, window};
use crate::lm::ngrams::plan::Block;
use crate::lm::ngrams::shard::{Level, Shard, Spare};
use crate::text::MISSING;

impl View<'_> {
    /// Replaces `shard` by one of a block's, up to the order `top`. It fails if a table is damaged.
    pub(crate) fn decode(
        &self,
        index: usize,
        block: &Block,
        top: usize,
        shard: &mut Shard,
    ) -> Option<()> {
        (self.table(index, 2).first_parent == block.first_word).then_some(())?;
        shard.levels.resize_with(top - 1, Level::default);
        (2..).zip(&mut shard.levels).try_for_each(|(order, level)| {
            decode_level(self, index, order, block.word_count, level, &mut shard.spare)
        })
    }
}

/// Levels must come in turn, since `spare` remembers the one below.
fn decode_level(
    view: &View,
    shard: usize,
    order: usize,
    block_words: u32,
    level: &mut Level,
    spare: &mut Spare,
) -> Option<()> {
    let Spare { indices: [by_slot, by_slot_below, ..], hashes: [hashes, hashes_below], .. } = spare;
    std::mem::swap(by_slot, by_slot_below);
    std::mem::swap(hashes, hashes_below);
    let table = view.table(shard, order);
    by_slot.clear();
    by_slot.resize(table.slot_count() as usize, MISSING);
    hashes.clear();
    level.clear();

    let cells = u64::from(table.cells_per_line);
    let by_cells = StrengthReducedU64::new(cells);
    let (circle, places) = (view.circle.cut(u64::from(table.homes) * cells), table.places());
    for home in 0..table.homes {
        for slot in owned_slots(window(view.file, table.offset(home))) {
            let (lines_on, index) = places[usize::from(slot as u8)];
            let number = home.checked_add(lines_on.into()).filter(|&line| line < table.lines)?;
            let index = u32::from(index);
            let line = window(view.file, table.offset(number));
            let (above, cell) =
                StrengthReducedU64::div_rem(table.stored_key(line, index), by_cells);
            let (parent, hash) = if order == 2 {
                let offset = u32::try_from(above).ok().filter(|&offset| offset < block_words)?;
                let word = table.first_parent.checked_add(offset)?;
                (word, hash_of_word(word))
            } else {
                let parent = *by_slot_below.get(above as usize)?;
                (parent, *hashes_below.get(parent as usize)?)
            };
            let word = circle.word_in(hash, u64::from(home) * cells + cell);
            let place = &mut by_slot[table.slot(number, index) as usize];
            if std::mem::replace(place, level.len() as u32) != MISSING {
                return None;
            }
            hashes.push(hash_of_point(view.circle.point(hash, word)));
            level.words.push(word);
            level.parents.push(parent);
            level.probs.push(table.prob(line, index, view.floats));
            level.backoffs.push(table.backoff(table.backoff_code(line, index), view.floats));
        }
    }
    Some(())
}
