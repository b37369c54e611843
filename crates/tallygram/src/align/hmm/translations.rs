//! The links of words, added up by prefix and by shape.

use std::sync::OnceLock;

use super::lookup::Lookup;
use super::words::{SHAPES, Traits, Words};
use super::{LEVELS, TUNED, prior_share};
use crate::align::{SIDES, SOURCE, TARGET, WordCount};
use crate::ragged::Ragged;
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
    pub(super) fn of(
        words: &[Words; 2],
        links: &Ragged<WordCount>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (mut levels, by_shape) = (<[Level; LEVELS]>::default(), OnceLock::new());
        let tasks = levels.iter_mut().enumerate().map(Some).chain([None]);
        runtime.unordered(tasks, |(): &mut (), task| {
            let Some((number, level)) = task else {
                by_shape.get_or_init(|| add_up_shapes(words, links));
                return Ok(());
            };
            let classes = SIDES.map(|side| words[side].classes(number));
            let take = |_, row: &[WordCount]| level.links.push(row.iter().copied());
            level.margins = add_up(words, links, |word| word.classes[number], classes, take);
            Ok(())
        })?;
        let (shapes, mut shape_odds) = by_shape.into_inner().unwrap_or_default();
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

/// The margins of the shapes, and the links of each source shape with each target shape.
fn add_up_shapes(
    words: &[Words; 2],
    links: &Ragged<WordCount>,
) -> ([Vec<Margin>; 2], Vec<[f32; SHAPES]>) {
    let mut counts = vec![[0.0; SHAPES]; SHAPES];
    let take = |source: usize, row: &[WordCount]| {
        row.iter().for_each(|entry| counts[source][entry.word as usize] = entry.count);
    };
    (add_up(words, links, |word| word.shape.into(), [SHAPES; 2], take), counts)
}

/// Hands over the links of each source class in turn, by target class, and returns the margins.
fn add_up(
    words: &[Words; 2],
    links: &Ragged<WordCount>,
    class: impl Fn(&Traits) -> u32,
    classes: [usize; 2],
    mut take: impl FnMut(usize, &[WordCount]),
) -> [Vec<Margin>; 2] {
    let class_of = words.each_ref().map(|words| Vec::from_iter(words.traits.iter().map(&class)));
    let members =
        Ragged::grouped(classes[SOURCE], class_of[SOURCE].iter().copied().zip(0..links.len()));
    let mut linked = classes.map(|classes| vec![0.0; classes]);
    let (mut sums, mut row) = (vec![0.0f64; classes[TARGET]], Vec::new());
    for (source, members) in members.rows().enumerate() {
        row.clear();
        for entry in
            members.iter().flat_map(|&word| links.row(word)).filter(|entry| entry.count > 0.0)
        {
            let word = class_of[TARGET][entry.word as usize];
            if sums[word as usize] == 0.0 {
                row.push(WordCount { word, count: 0.0 });
            }
            sums[word as usize] += f64::from(entry.count);
        }
        for entry in &mut row {
            let sum = std::mem::take(&mut sums[entry.word as usize]);
            entry.count = sum as f32;
            linked[SOURCE][source] += sum;
            linked[TARGET][entry.word as usize] += sum;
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
