//! Reads ARPA: parses on all threads, and sends each n-gram to its shard.

use std::path::Path;
use std::sync::Mutex;

use super::parse::Parser;
use super::sections::{Origin, Sections};
use super::unigrams::{self, CAPITAL_UNKNOWN, NO_UNKNOWN, Unigrams};
use crate::input::{Stream, count_lines};
use crate::lm::ngrams::assemble::{Assembly, Backoffs, Grouped};
use crate::lm::ngrams::shard::Shards;
use crate::lm::{ModelProblem, UNKNOWN_ID};
use crate::text::MISSING;
use crate::{Result, Runtime};

/// What to make of a file's faults.
#[derive(Clone, Copy)]
pub(crate) struct Leniency {
    /// For a file without `<unk>`.
    pub(crate) unknown_log10_prob: f32,
    /// Whether any log10 probability above 0 is taken as 0, and not only a rounding error.
    pub(crate) allow_positive: bool,
    /// Whether n-grams may predict an `<unk>` that the 1-grams lack. KenLM uses them only in a trie.
    pub(crate) predicts_missing_unknown: bool,
}

impl Default for Leniency {
    fn default() -> Self {
        let unknown_log10_prob = NO_UNKNOWN;
        Self { unknown_log10_prob, allow_positive: false, predicts_missing_unknown: false }
    }
}

/// How many n-grams the header announces at each order.
pub(crate) fn announced(stream: Stream, path: &Path) -> Result<Vec<u64>> {
    Sections::open(stream, path).map(|sections| sections.announced)
}

#[derive(Default)]
struct Worker {
    block: Vec<u8>,
    parser: Parser,
    ids: Vec<u32>,
}

pub(crate) fn read(
    stream: Stream,
    path: &Path,
    leniency: Leniency,
    runtime: &Runtime,
) -> Result<Shards> {
    let mut sections = Sections::open(stream, path)?;
    let Unigrams { vocabulary, weights, listing } = unigrams::read(&mut sections, path, leniency)?;
    let order = sections.announced.len();
    let total = sections.announced.iter().fold(0u64, |sum, &count| sum.saturating_add(count));
    let assembly = Assembly::new((vocabulary, weights), order, total, runtime);
    let drops_unknown = listing.lacks[UNKNOWN_ID as usize] && !leniency.predicts_missing_unknown;
    let dropped = Mutex::new(vec![0; order]);

    let work = |Worker { block, parser, ids }: &mut Worker,
                origin: Origin,
                grouped: &mut Grouped| {
        parser.run(block, origin, path, leniency)?;
        assembly.vocabulary.view().find_all(block, &parser.words, MISSING, ids);
        if ids.contains(&MISSING) {
            for (id, span) in ids.iter_mut().zip(&parser.words).filter(|(id, _)| **id == MISSING) {
                if span.of(block) != CAPITAL_UNKNOWN {
                    let line = origin.first_line + count_lines(&block[..span.start as usize]);
                    let word = String::from_utf8_lossy(span.of(block)).chars().take(80).collect();
                    return Err(ModelProblem::ArpaUnknownWord(word).at(path, line));
                }
                *id = UNKNOWN_ID;
            }
        }
        if drops_unknown && ids.contains(&UNKNOWN_ID) {
            let ngrams = ids.chunks_exact(origin.order).zip(&parser.weights);
            let (kept, weights): (Vec<_>, Vec<_>) =
                ngrams.filter(|(ngram, _)| !ngram[1..].contains(&UNKNOWN_ID)).unzip();
            dropped.lock().unwrap()[origin.order - 1] += (parser.weights.len() - kept.len()) as u64;
            (*ids, parser.weights) = (kept.concat(), weights);
        }
        assembly.group(origin.order, ids, &parser.weights, grouped);
        Ok(())
    };
    let (mut collected, limited) = assembly.start(runtime);
    let next = |worker: &mut Worker| sections.read(&mut worker.block, order);
    limited.pipeline(next, work, |grouped| collected.add(grouped))?;

    let found = [listing.ids.len() as u64].into_iter().chain(assembly.counts(&collected));
    let found = found.zip(dropped.into_inner().unwrap()).map(|(kept, dropped)| kept + dropped);
    for (order, (&announced, found)) in (1..).zip(sections.announced.iter().zip(found)) {
        if announced != found {
            return Err(ModelProblem::ArpaCount { order, announced, found }.in_file(path));
        }
    }
    let shards = assembly.finish(collected, Backoffs::Given, sections.tokenizer, runtime)?;
    Ok(Shards { listing: Some(listing.into()), ..shards })
}
