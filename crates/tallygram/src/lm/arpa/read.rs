//! Reads ARPA: parses on all threads, and sends each n-gram to its shard.

use std::path::Path;

use super::imported::Imported;
use super::parse::Parser;
use super::sections::{Origin, Sections};
use super::unigrams::{CAPITAL_UNKNOWN, Unigrams};
use super::{close, entry, unigrams};
use crate::input::{Stream, count_lines};
use crate::lm::budget::{Budget, Needs};
use crate::lm::plan::{Plan, Route};
use crate::lm::row::{Packing, Row, with_row};
use crate::lm::{Description, END_ID, START_ID, UNKNOWN_ID};
use crate::store::{Scatter, Scratch, Tape};
use crate::text::{MISSING, Vocabulary};
use crate::{Problem, Result, Runtime};

/// Shards are sized by tokens when training, and a token brings about this many n-grams.
const NGRAMS_PER_TOKEN: f64 = 2.0;

/// What every step of an import works within.
pub(super) struct Import<'a> {
    pub(super) path: &'a Path,
    pub(super) vocabulary: Vocabulary<'a>,
    pub(super) plan: &'a Plan,
    pub(super) routes: &'a [Route],
    pub(super) scratch: &'a Scratch,
}

impl Import<'_> {
    pub(super) fn packing(&self, order: usize) -> Packing {
        Packing::new(self.vocabulary.len(), order)
    }
}

pub(in crate::lm) fn read(stream: Stream, path: &Path, runtime: &Runtime) -> Result<Imported> {
    let mut sections = Sections::open(stream, path)?;
    let Unigrams { vocabulary, mut weights, listed } = unigrams::read(&mut sections, path)?;
    let announced = sections.announced.clone();
    let order = announced.len();
    let total = announced.iter().fold(0u64, |sum, &count| sum.saturating_add(count));
    let plan = Plan::new(&expected_work(&weights, total), order);
    let routes: Vec<_> = plan.routes().collect();

    let budget = Budget::new(runtime);
    let mut needs = Needs {
        fixed: vocabulary.bytes() + 24 * vocabulary.len() as u64,
        per_thread: 8 << 20,
        ngrams: (total / 100).min(1 << 24),
        open_tapes: 2 * plan.shard_count(),
    };
    let import = Import {
        path,
        vocabulary: vocabulary.view(),
        plan: &plan,
        routes: &routes,
        scratch: &budget.scratch,
    };
    let (closed, limited) = with_row!(import.packing(order).bits(), R => {
        let tapes = read_higher_orders::<R>(&mut sections, &import, &budget.divide(runtime, needs))?;
        let sizes = |shard: usize| (2..).zip(&tapes).map(move |(order, tapes): (_, &Vec<_>)| (order, &tapes[shard]));
        let size = |shard| sizes(shard).map(|(order, tape)| entry::count(tape, import.packing(order)) as u64).sum();
        needs.ngrams = (0..plan.shard_count()).map(size).max().unwrap_or(0);
        let count = |(order, tapes): (_, &Vec<_>)| tapes.iter().map(|tape| entry::count(tape, import.packing(order)) as u64).sum();
        check_counts(&announced, [listed].into_iter().chain((2..).zip(&tapes).map(count)), path)?;
        let limited = budget.divide(runtime, needs);
        (close::close::<R>(tapes, &mut weights, &import, &limited)?, limited)
    });
    let ngrams = [vocabulary.len() as u64].into_iter().chain(closed.listed).collect();
    let gaps = [0].into_iter().chain(closed.gaps).collect();
    let description = Description { gaps, ..Description::new(ngrams, sections.tokenizer) };
    Ok(Imported {
        description,
        vocabulary,
        unigrams: weights,
        plan,
        levels: closed.levels,
        most_threads: limited.thread_count(),
    })
}

/// Guesses, from the words' probabilities, how the n-grams will divide among them.
fn expected_work(weights: &[[f32; 2]], ngrams: u64) -> Vec<u64> {
    // The exponent's bits are a rough power of ten, and the same on every machine.
    let rough_power = |log10: f32| {
        f64::from(f32::from_bits(
            ((log10 * std::f32::consts::LOG2_10 + 127.0) * (1 << 23) as f32) as u32,
        ))
    };
    let mut shares: Vec<_> = weights.iter().map(|&[prob, _]| rough_power(prob)).collect();
    shares[START_ID as usize] = 0.0;
    shares[END_ID as usize] = 0.0;
    let scale = ngrams.min(1 << 48) as f64 / NGRAMS_PER_TOKEN / shares.iter().sum::<f64>();
    shares.into_iter().map(|share| (share * scale).ceil() as u64).collect()
}

fn check_counts(announced: &[u64], found: impl Iterator<Item = u64>, path: &Path) -> Result<()> {
    match (1..)
        .zip(announced.iter().copied().zip(found))
        .find(|(_, (announced, found))| announced != found)
    {
        Some((order, (announced, found))) => {
            Err(Problem::ArpaCount { order, announced, found }.in_file(path))
        }
        None => Ok(()),
    }
}

#[derive(Default)]
struct Worker<R> {
    block: Vec<u8>,
    parser: Parser,
    ids: Vec<u32>,
    rows: Vec<R>,
    shards: Vec<u16>,
}

/// For each order from 2 up, the n-grams of each shard, in the order of the file.
fn read_higher_orders<R: Row>(
    sections: &mut Sections,
    import: &Import,
    runtime: &Runtime,
) -> Result<Vec<Vec<Tape>>> {
    let (top, shard_count) = (sections.announced.len(), import.plan.shard_count());
    let mut tapes: Vec<Vec<_>> =
        (1..top).map(|_| (0..shard_count).map(|_| import.scratch.tape()).collect()).collect();
    let work = |worker: &mut Worker<R>, origin: Origin, (order, scatter): &mut (usize, Scatter)| {
        let Worker { block, parser, ids, rows, shards } = worker;
        parser.run(block, origin, import.path)?;
        import.vocabulary.find_all(block, &parser.words, MISSING, ids);
        if ids.contains(&MISSING) {
            for (id, span) in ids.iter_mut().zip(&parser.words).filter(|(id, _)| **id == MISSING) {
                if span.of(block) != CAPITAL_UNKNOWN {
                    let line = origin.first_line + count_lines(&block[..span.start as usize]);
                    let word = String::from_utf8_lossy(span.of(block)).chars().take(80).collect();
                    return Err(Problem::ArpaUnknownWord(word).at(import.path, line));
                }
                *id = UNKNOWN_ID;
            }
        }
        let packing = import.packing(origin.order);
        rows.clear();
        rows.extend(
            ids.chunks_exact(origin.order)
                .map(|ids| ids.iter().fold(R::default(), |row, &id| packing.push(row, id))),
        );
        entry::scatter(
            rows,
            Some(&parser.weights),
            (packing, import.routes, shard_count),
            shards,
            scatter,
        );
        *order = origin.order;
        Ok(())
    };
    let mut open = 2;
    runtime.pipeline(
        |worker: &mut Worker<R>| sections.read(&mut worker.block, top),
        work,
        |(order, scatter)| {
            if open != *order {
                tapes[std::mem::replace(&mut open, *order) - 2]
                    .iter_mut()
                    .try_for_each(Tape::close)?;
            }
            scatter.groups().try_for_each(|(shard, bytes)| tapes[*order - 2][shard].write(bytes))
        },
    )?;
    Ok(tapes)
}
