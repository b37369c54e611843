//! Writes ARPA as every reader takes it: `\data\` first, tabs between fields, every prefix and
//! suffix listed, and a back-off weight on every n-gram below the top order.

use std::io::Write;
use std::ops::Range;

use super::tokenizer_comment;
use crate::input::Compression;
use crate::lm::Description;
use crate::lm::format::sink::Sink;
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

pub(crate) struct ArpaWriter<'a> {
    /// It must have no gaps.
    pub(crate) source: &'a Shards,
    pub(crate) compression: Compression,
}

#[derive(Default)]
pub(crate) struct Worker(Shard, Numbers);

impl ArpaWriter<'_> {
    /// Writes the file. `render` gives what [`render`](Self::render) does, from wherever it was made.
    pub(crate) fn write<S: Default + Send>(
        &self,
        render: impl Fn(&mut S, Passage, &mut Vec<u8>) -> Result<()> + Sync,
        mut sink: Sink,
        runtime: &Runtime,
    ) -> Result<()> {
        let Description { ngrams, tokenizer, .. } = &self.source.description;
        let (comment, words) = (tokenizer_comment(tokenizer), self.source.words.view().len());
        let announced: String =
            (1..).zip(ngrams).map(|(order, count)| format!("ngram {order}={count}\n")).collect();
        let mut passages =
            vec![Passage::Text(format!("{comment}\\data\\\n{announced}\n\\1-grams:\n"))];
        let unigrams = |start| Passage::Unigrams(start..words.min(start + UNIGRAMS_PER_TASK));
        passages.extend((0..words).step_by(UNIGRAMS_PER_TASK).map(unigrams));
        for order in 2..=ngrams.len() {
            passages.push(Passage::Text(format!("\n\\{order}-grams:\n")));
            passages.extend(
                self.source.plan.holders(order).map(|index| Passage::Shard { index, order }),
            );
        }
        passages.push(Passage::Text("\n\\end\\\n".to_owned()));

        runtime.start("Writing", Some(passages.len() as u64), Unit::Items("parts"));
        let work = |state: &mut S, passage, text: &mut Vec<u8>| {
            render(state, passage, text).map(|()| runtime.advance(1))
        };
        sink.write_each(passages, work, runtime).map(drop)
    }

    /// Puts a passage in `text`, which is empty.
    pub(crate) fn render(
        &self,
        Worker(shard, numbers): &mut Worker,
        passage: Passage,
        text: &mut Vec<u8>,
    ) -> Result<()> {
        let (source, top) = (self.source, self.source.description.order());
        let mut lines = Lines { text, numbers, vocabulary: source.words.view() };
        match passage {
            Passage::Text(literal) => lines.text.extend_from_slice(literal.as_bytes()),
            Passage::Unigrams(words) => {
                for word in words.start as u32..words.end as u32 {
                    let [prob, backoff] = source.unigrams[word as usize];
                    lines.number(prob, b'\t');
                    lines.vocabulary.append_with_space(word, lines.text);
                    lines.end((top > 1).then_some(backoff));
                }
            }
            Passage::Shard { index, order } => {
                source.load(index, order..=order, shard)?;
                lines.ngrams(shard, order, order < top);
            }
        }
        self.compression.compress(text).map_err(Error::io("compress", "the model".as_ref()))
    }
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
