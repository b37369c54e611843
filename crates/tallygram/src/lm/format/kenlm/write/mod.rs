//! Writes binaries, front to back and an order at a time.

mod bins;
mod feed;
mod probing;
mod trie;

use std::path::{Path, PathBuf};

use feed::Feed;

use super::binary::Tables;
use super::header::{Header, Quantization, Structure};
use crate::lm::format::arpa::Leniency;
use crate::lm::ngrams::sentences::MARKERS;
use crate::lm::ngrams::shard::Shards;
use crate::lm::{END_ID, ModelProblem, Ngrams, START_ID, UNKNOWN_ID};
use crate::store::Output;
use crate::text::Tokenizer;
use crate::{Error, Result, Runtime};

/// The highest order that KenLM loads, unless it was compiled for more.
const USUAL_MAX_ORDER: usize = 6;

/// What binary to build, and what to put up with in an ARPA file. The defaults are KenLM's.
#[derive(Clone, Copy, Debug)]
pub struct BinaryOptions {
    /// Its kind. Rest costs cannot be built.
    pub structure: Structure,
    /// Buckets for each entry of a probing table: more than 1.
    pub multiplier: f32,
    /// Whether to store the words' spellings. Scoring does not need them.
    pub store_words: bool,
    /// The log10 probability of `<unk>`, if the file does not list it.
    pub unknown_log10_prob: f32,
    /// Whether the file may lack `<s>` or `</s>`, which is then an unknown word.
    pub allow_missing_markers: bool,
    /// Whether any log10 probability above 0 is taken as 0.
    pub allow_positive: bool,
}

impl Default for BinaryOptions {
    fn default() -> Self {
        Self {
            structure: Structure::Probing { rest_costs: false },
            multiplier: 1.5,
            store_words: true,
            unknown_log10_prob: Leniency::default().unknown_log10_prob,
            allow_missing_markers: false,
            allow_positive: false,
        }
    }
}

impl BinaryOptions {
    /// The bytes of such a binary of so many n-grams of each order, less its header and spellings.
    pub fn size_for(&self, counts: &[u64]) -> Result<u64> {
        self.check()?;
        let header = self.header(counts)?;
        Ok((Tables::lay_out(&header).end() - header.size()) as u64)
    }

    fn check(&self) -> Result<()> {
        if self.multiplier <= 1.0 || !self.multiplier.is_finite() {
            return Err(Error::option("multiplier", "it must be more than 1"));
        }
        if self.unknown_log10_prob > 0.0 || self.unknown_log10_prob.is_nan() {
            return Err(Error::option("probability of <unk>", "its log10 must be at most 0"));
        }
        match self.structure {
            // Two codes of a back-off weight are taken by its two zeros.
            Structure::Trie { quantization: Some(bits), .. }
                if !bits.is_readable() || bits.backoff_bits < 2 =>
            {
                let most = Quantization::MOST_BITS;
                let reason = format!(
                    "give a probability 1 to {most} bits, and a back-off weight 2 to {most}"
                );
                Err(Error::option("quantization", reason))
            }
            _ => Ok(()),
        }
    }

    fn header(&self, counts: &[u64]) -> Result<Header> {
        let Self { structure, multiplier, store_words, .. } = *self;
        let header =
            Header { structure, multiplier, has_words: store_words, counts: counts.to_vec() };
        header.check().map(|()| header)
    }
}

/// A model that is ready to be written as a binary.
pub struct Builder {
    shards: Shards,
    options: BinaryOptions,
    name: PathBuf,
}

impl Builder {
    /// Reads a model in any format but a probing binary. `-` is standard input.
    pub fn read(model: &Path, options: BinaryOptions, runtime: &Runtime) -> Result<Self> {
        options.check()?;
        if options.structure == (Structure::Probing { rest_costs: true }) {
            let reason = "they cannot be built. Only Moses's chart decoder uses them, and no \
                          score depends on them";
            return Err(Error::option("rest costs", reason));
        }
        let BinaryOptions { unknown_log10_prob, allow_positive, .. } = options;
        let predicts_missing_unknown = matches!(options.structure, Structure::Trie { .. });
        let leniency = Leniency { unknown_log10_prob, allow_positive, predicts_missing_unknown };
        let ngrams = Ngrams::read_with(model, leniency, runtime)?;
        let shards = ngrams.in_arpa_form(model, runtime)?;
        let lacks =
            |&marker: &u32| shards.listing.as_ref().is_some_and(|it| it.lacks[marker as usize]);
        let lacking = [START_ID, END_ID].into_iter().find(lacks);
        if let Some(marker) = lacking.filter(|_| !options.allow_missing_markers) {
            return Err(ModelProblem::MissingMarker(MARKERS[marker as usize]).in_file(model));
        }
        if lacks(&UNKNOWN_ID) {
            let prob = unknown_log10_prob;
            runtime.note(format!("the model lacks <unk>, which gets the log10 probability {prob}"));
        }
        let order = shards.description.order();
        if order > USUAL_MAX_ORDER {
            runtime.note(format!("KenLM needs -DKENLM_MAX_ORDER={order} to load this file"));
        }
        note_tokenizer(&shards.description.tokenizer, runtime);
        Ok(Self { shards, options, name: model.to_owned() })
    }

    /// Writes the binary and finishes the output.
    pub fn write(&self, mut output: Output, runtime: &Runtime) -> Result<()> {
        let feed = Feed::new(&self.shards, self.options.structure, &self.name, runtime);
        let mut counts = self.shards.description.ngrams.clone();
        counts[0] = (feed.words.len() + feed.spare_words) as u64;
        let header = self.options.header(&counts)?;
        output.write(&header.to_bytes())?;
        match Tables::lay_out(&header) {
            Tables::Probing(layout) => probing::write(&feed, &layout, &mut output)?,
            Tables::Trie(layout) => trie::write(&feed, &header, &layout, &mut output)?,
        }
        if header.has_words {
            for word in feed.spellings() {
                output.write(word)?;
                output.write(b"\0")?;
            }
        }
        output.finish()
    }
}

/// Says so if a model does not cut text as KenLM does.
pub(crate) fn note_tokenizer(tokenizer: &Tokenizer, runtime: &Runtime) {
    if *tokenizer != Tokenizer::default() {
        runtime.note(format!(
            "the model's tokeniser is `{tokenizer}`, but KenLM's programs and files know only white \
             space. Cut the text that way first, or give that tokeniser when you open the model"
        ));
    }
}
