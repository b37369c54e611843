//! The most probable way to cut a text under a unigram model (Kudo 2018).
//!
//! Google's library sums scores in single precision along the whole line, so its rounding decides
//! between cuts that score alike, such as `0 00` and `00 0`. The same sums are made here.

use super::{Cut, Model, char_length};

/// A sum that passes this starts again from zero, as in version 0.2.3 of that library.
const LARGEST_SUM: f32 = 1e5;

/// The best way to reach a place in the text.
#[derive(Clone, Copy)]
struct Arrival {
    sum: f32,
    /// The sum by the best other last piece.
    runner_up: f32,
    score: f32,
    /// Of the last piece, or 0 until there is one.
    length: u16,
    is_known: bool,
}

#[derive(Default)]
pub(super) struct Lattice(Vec<Arrival>);

impl Lattice {
    /// Replaces `cuts` by those of the text, and moves the line's `sum` past them. Returns the
    /// size of sum below which this text is sure to be cut in the same way.
    pub(super) fn cut(
        &mut self,
        model: &Model,
        text: &[u8],
        sum: &mut f32,
        cuts: &mut Vec<Cut>,
    ) -> f32 {
        let (none, before) = (f32::NEG_INFINITY, sum.abs());
        self.0.clear();
        self.0.resize(
            text.len() + 1,
            Arrival { sum: none, runner_up: none, score: 0.0, length: 0, is_known: false },
        );
        let arrivals = &mut self.0[..];
        arrivals[0].sum = *sum;
        let (mut start, mut reach) = (0, 0);
        while start < text.len() {
            let excess = arrivals[start].sum;
            if excess.abs() > LARGEST_SUM {
                arrivals[start..=reach].iter_mut().for_each(|arrival| arrival.sum -= excess);
            }
            let (so_far, first_char) = (arrivals[start].sum, char_length(text[start]));
            let mut offer = |length: usize, score: f32, is_known| {
                let (held, sum) = (&mut arrivals[start + length], so_far + score);
                if sum > held.sum || held.length == 0 {
                    *held = Arrival {
                        sum,
                        runner_up: held.sum,
                        score,
                        length: length as u16,
                        is_known,
                    };
                } else if sum > held.runner_up {
                    held.runner_up = sum;
                }
                reach = reach.max(start + length);
            };
            let mut knows_char = false;
            model.pieces.prefixes(&text[start..], |length, piece| {
                knows_char |= length == first_char;
                offer(length, piece.score, true);
            });
            if !knows_char {
                offer(first_char, model.unknown_score, false);
            }
            start += first_char;
        }

        cuts.clear();
        let (mut end, mut lead) = (text.len(), f32::INFINITY);
        *sum = arrivals[end].sum;
        while end > 0 {
            let Arrival { sum, runner_up, score, length, is_known } = arrivals[end];
            cuts.push(Cut { end, score, is_known });
            (end, lead) = (end - usize::from(length), lead.min(sum - runner_up));
        }
        cuts.reverse();

        // Each addition errs by at most half an epsilon of the sum. Two paths are compared, both
        // now and when the cuts are used again, and neither has more pieces than the text has bytes.
        let (span, error) =
            (text.len() as f32 * model.largest_score, text.len() as f32 * f32::EPSILON);
        if before + span >= LARGEST_SUM {
            return 0.0;
        }
        (lead / error - (before + span)).min(LARGEST_SUM) - span
    }
}
