//! The links of words, added up by prefix and by shape.

use super::lookup::Lookup;
use super::words::{SHAPES, Words};
use super::{LEVELS, TUNED, prior_share};
use crate::align::ragged::Ragged;
use crate::align::{SIDES, SOURCE, TARGET, Tally};
use crate::stats::estimate;
use crate::{Result, Runtime};

/// What is known of a class of words, whatever it was linked to.
#[derive(Clone, Copy, Default)]
pub(super) struct Margin {
    pub(super) tokens: f32,
    pub(super) links: f32,
    /// One over the class's share of all tokens.
    pub(super) rarity: f32,
}

#[derive(Default)]
pub(super) struct Level {
    pub(super) links: Lookup,
    /// For each side, by class.
    pub(super) margins: [Vec<Margin>; 2],
}

pub(super) struct Translations {
    pub(super) levels: [Level; LEVELS],
    /// Of each level's prior, in links.
    pub(super) strengths: [f32; LEVELS],
    /// By source shape and then target shape, how many times likelier than chance a link is.
    pub(super) shape_odds: Vec<[f32; SHAPES]>,
    /// For each side and shape, the share of its tokens that have no link.
    pub(super) unlinked: [Vec<f32>; 2],
}

impl Translations {
    pub(super) fn of(words: &[Words; 2], links: &Ragged<Tally>, runtime: &Runtime) -> Result<Self> {
        let mut levels: [Level; LEVELS] = Default::default();
        let mut shape_odds = vec![[0.0; SHAPES]; SHAPES];
        let by_shape = |source: usize, row: &[Tally]| {
            row.iter().for_each(|tally| shape_odds[source][tally.word as usize] = tally.count);
        };
        let shape_of = SIDES
            .map(|side| Vec::from_iter(words[side].traits.iter().map(|word| word.shape.into())));
        let shapes = add_up(words, links, &shape_of, [SHAPES; 2], by_shape);
        runtime.unordered(levels.iter_mut().enumerate(), |(): &mut (), (number, level)| {
            let class_of = SIDES.map(|side| {
                Vec::from_iter(words[side].traits.iter().map(|word| word.classes[number]))
            });
            let classes = SIDES.map(|side| words[side].classes(number));
            level.margins = add_up(words, links, &class_of, classes, |_, row| {
                level.links.push(row.iter().copied())
            });
            Ok(())
        })?;
        let [source_shapes, target_shapes] = &shapes;
        for (row, source) in shape_odds.iter_mut().zip(source_shapes) {
            for (cell, target) in row.iter_mut().zip(target_shapes) {
                let odds = |given: &Margin, generated: &Margin| {
                    let strength = TUNED.shape_strength.into();
                    estimate::with_prior(
                        (*cell * generated.rarity).into(),
                        given.links.into(),
                        strength,
                        strength,
                    )
                };
                *cell = (odds(source, target) * odds(target, source)).sqrt() as f32;
            }
        }
        // A few pairs that find no links at first must not learn that there are none.
        let share = prior_share(words);
        let unlinked = |shape: &Margin| {
            estimate::with_prior(
                (shape.tokens - shape.links).max(0.0).into(),
                shape.tokens.into(),
                0.2 / share,
                1.0 / share,
            ) as f32
        };
        Ok(Self {
            levels,
            strengths: TUNED.strengths.map(|strength| strength * share as f32),
            shape_odds,
            unlinked: shapes.each_ref().map(|side| side.iter().map(unlinked).collect()),
        })
    }
}

/// Hands over the links of each source class in turn, by target class, and returns the margins.
fn add_up(
    words: &[Words; 2],
    links: &Ragged<Tally>,
    class_of: &[Vec<u32>; 2],
    classes: [usize; 2],
    mut take: impl FnMut(usize, &[Tally]),
) -> [Vec<Margin>; 2] {
    let members =
        Ragged::grouped(classes[SOURCE], class_of[SOURCE].iter().copied().zip(0..links.len()));
    let mut linked = classes.map(|classes| vec![0.0; classes]);
    let (mut sums, mut row) = (vec![0.0f64; classes[TARGET]], Vec::new());
    for (source, members) in members.rows().enumerate() {
        row.clear();
        for tally in
            members.iter().flat_map(|&word| links.row(word)).filter(|tally| tally.count > 0.0)
        {
            let word = class_of[TARGET][tally.word as usize];
            if sums[word as usize] == 0.0 {
                row.push(Tally { word, count: 0.0 });
            }
            sums[word as usize] += f64::from(tally.count);
        }
        for tally in &mut row {
            let sum = std::mem::take(&mut sums[tally.word as usize]);
            tally.count = sum as f32;
            linked[SOURCE][source] += sum;
            linked[TARGET][tally.word as usize] += sum;
        }
        take(source, &row);
    }
    SIDES.map(|side| {
        let mut tokens = vec![0.0; classes[side]];
        class_of[side]
            .iter()
            .enumerate()
            .for_each(|(word, &class)| tokens[class as usize] += words[side].count(word));
        let all = tokens.iter().sum::<f64>();
        let margin = |(&tokens, &links): (&f64, &f64)| Margin {
            tokens: tokens as f32,
            links: links as f32,
            rarity: (all / tokens.max(1.0)) as f32,
        };
        tokens.iter().zip(&linked[side]).map(margin).collect()
    })
}
