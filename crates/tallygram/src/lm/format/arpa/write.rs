//! Writes ARPA as every reader takes it: `\data\` first, tabs between fields, every prefix and
//! suffix listed, and a back-off weight on every n-gram below the top order.

use std::io::Write;
use std::ops::Range;

use super::tokenizer_comment;
use crate::input::Compression;
use crate::lm::Description;
use crate::lm::ngrams::shard::{Shard, Shards};
use crate::text::{Vocabulary, push_start};
use crate::{Error, Result, Runtime, Unit};

const UNIGRAMS_PER_TASK: usize = 1 << 16;
/// N-grams whose words are fetched together.
const BATCH: usize = 64;

/// A stretch of the file that can be written, and compressed, on its own.
pub(crate) enum Passage {
    Text(String),
    Unigrams(Range<usize>),
    Shard { index: usize, order: usize },
}

/// The model must have no gaps.
pub(crate) fn write(
    source: &dyn Shards,
    description: &Description,
    compression: Compression,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
    runtime: &Runtime,
) -> Result<()> {
    runtime.start("Writing", Some(description.ngrams.iter().sum()), Unit::Items("n-grams"));
    write_passages(source, description, passages(source, description), compression, write, runtime)
}

/// The whole file.
pub(crate) fn passages(
    source: &dyn Shards,
    Description { ngrams, tokenizer, .. }: &Description,
) -> Vec<Passage> {
    let (plan, words) = (source.plan(), source.vocabulary().len());
    let announced: String =
        (1..).zip(ngrams).map(|(order, count)| format!("ngram {order}={count}\n")).collect();

    let mut passages = vec![Passage::Text(format!(
        "{}\\data\\\n{announced}\n\\1-grams:\n",
        tokenizer_comment(tokenizer)
    ))];
    let starts = (0..words).step_by(UNIGRAMS_PER_TASK);
    passages
        .extend(starts.map(|start| Passage::Unigrams(start..words.min(start + UNIGRAMS_PER_TASK))));
    for order in 2..=ngrams.len() {
        passages.push(Passage::Text(format!("\n\\{order}-grams:\n")));
        passages.extend(plan.holders(order).map(|index| Passage::Shard { index, order }));
    }
    passages.push(Passage::Text("\n\\end\\\n".to_owned()));
    passages
}

pub(crate) fn write_passages(
    source: &dyn Shards,
    Description { ngrams, .. }: &Description,
    passages: Vec<Passage>,
    compression: Compression,
    mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    runtime: &Runtime,
) -> Result<()> {
    let work = |(shard, numbers): &mut (Shard, Numbers), passage: Passage, text: &mut Vec<u8>| {
        text.clear();
        let mut lines = Lines { text, numbers, vocabulary: source.vocabulary() };
        match passage {
            Passage::Text(literal) => lines.text.extend_from_slice(literal.as_bytes()),
            Passage::Unigrams(words) => {
                runtime.advance(words.len() as u64);
                for word in words.start as u32..words.end as u32 {
                    let (prob, backoff) = source.unigram(word);
                    lines.number(prob, b'\t');
                    lines.vocabulary.append_with_space(word, lines.text);
                    lines.end((ngrams.len() > 1).then_some(backoff));
                }
            }
            Passage::Shard { index, order } => {
                source.load(index, order..=order, shard)?;
                lines.ngrams(shard, order, order < ngrams.len());
                runtime.advance(shard.levels[order - 2].len() as u64);
            }
        }
        compression.compress(text).map_err(Error::io("compress", "the model".as_ref()))
    };
    runtime.for_each(passages, work, |text| write(text)).map(drop)
}

/// The text of recent numbers, by a hash of their bits. Weights repeat a great deal.
struct Numbers(Box<[Number; Self::LEN]>);

#[derive(Clone, Copy)]
struct Number {
    bits: u32,
    length: u8,
    text: [u8; 19],
}

impl Numbers {
    const LEN: usize = 1 << 10;
}

impl Default for Numbers {
    fn default() -> Self {
        Self(Box::new([Number::of(0.0); Self::LEN]))
    }
}

impl Number {
    fn of(number: f32) -> Self {
        let (mut buffer, mut text) = (zmij::Buffer::new(), [0; 19]);
        let digits = shortest(number, &mut buffer);
        (&mut text[..]).write_all(digits).expect("an f32 is shorter than that");
        Self { bits: number.to_bits(), length: digits.len() as u8, text }
    }
}

/// The fewest digits that read back as the same number.
#[inline(always)]
fn shortest(number: f32, buffer: &mut zmij::Buffer) -> &[u8] {
    let digits = buffer.format(number + 0.0).as_bytes();
    digits.strip_suffix(b".0").unwrap_or(digits)
}

struct Lines<'a> {
    text: &'a mut Vec<u8>,
    numbers: &'a mut Numbers,
    vocabulary: Vocabulary<'a>,
}

impl Lines<'_> {
    fn ngrams(&mut self, shard: &Shard, order: usize, has_backoffs: bool) {
        let (level, mut ids) = (&shard.levels[order - 2], Vec::new());
        for start in (0..level.len()).step_by(BATCH) {
            let batch = start..level.len().min(start + BATCH);
            shard.list_words(order, batch.clone(), &mut ids);
            self.vocabulary.fetch(&ids);
            for (index, words) in batch.zip(ids.chunks_exact(order)) {
                self.number(level.probs[index], b'\t');
                words.iter().for_each(|&word| self.vocabulary.append_with_space(word, self.text));
                self.end(has_backoffs.then_some(level.backoffs[index]));
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, number: f32, then: u8) {
        self.text.extend_from_slice(shortest(number, &mut zmij::Buffer::new()));
        self.text.push(then);
    }

    /// Ends the line after its last word.
    #[inline(always)]
    fn end(&mut self, backoff: Option<f32>) {
        self.text.pop();
        if let Some(backoff) = backoff {
            let place = backoff.to_bits().wrapping_mul(0x9e37_79b9) >> (32 - Numbers::LEN.ilog2());
            let known = &mut self.numbers.0[place as usize];
            if known.bits != backoff.to_bits() {
                *known = Number::of(backoff);
            }
            let Number { text, length, .. } = *known;
            self.text.push(b'\t');
            push_start(self.text, &text, length.into());
        }
        self.text.push(b'\n');
    }
}
