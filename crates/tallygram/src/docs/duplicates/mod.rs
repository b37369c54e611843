//! Finds the copies in a collection, by their wording.
//!
//! A text is the set of its [shingles], and two texts are compared by the share of those that they
//! have in common. That is too strict for a name, so [`names`] first groups the ways of writing one.
//!
//! No step needs a vocabulary or a weight from the whole collection. A [`sieve`] leaves the texts
//! that could be copies, and [`overlap`] makes short rows of them for the join.

mod names;
mod overlap;
mod passages;
mod shingles;
mod sieve;

use names::{Name, NameReader};
use passages::Passages;
use shingles::{Shingler, Texts};

use super::copies::Copies;
use super::count::fingerprint;
use super::join::check_threshold;
use super::parallel::{PER_THREAD, array_of, joined};
use super::source::Batch;
use super::space::{Space, rounded};
use super::terms::{Cutter, Rules, is_placeholder};
use super::{Analyzer, Documents, Join, Pair, Records, Settings, Terms};
use crate::records::{RowWriter, Style};
use crate::{Result, Runtime};

/// The similarity of two names that are not written quite alike.
const OF_VARIANTS: f64 = 0.9;
/// A text of more words and signs is no name.
const LONGEST_NAME: usize = 24;
/// From this threshold up, a text as short as that is no copy of one with another word.
const STRICT: f64 = 0.8;

/// A collection whose copies can be listed.
pub struct Duplicates {
    join: Join,
    threshold: f64,
    /// For each row, a hash of how a name is written, or 0.
    spellings: Vec<u64>,
}

impl Duplicates {
    /// The threshold of the command and of Python, unless another is chosen.
    pub const MIN_SIMILARITY: f64 = 0.8;

    /// Reads the documents. Under [`Settings::for_duplicates`], their similarity is the Jaccard
    /// index of their runs of three words. Under any other [terms](Terms) it is their cosine.
    pub fn among(
        documents: Documents,
        settings: &Settings,
        threshold: f64,
        runtime: &Runtime,
    ) -> Result<Self> {
        check_threshold(threshold, false)?;
        if settings.analyzer.terms != Terms::Wording {
            let join = Join::within(documents, settings, runtime)?;
            return Ok(Self { join, threshold, spellings: Vec::new() });
        }
        let (parts, records) = read(documents, &settings.analyzer, threshold >= STRICT, runtime)?;
        let mut keys = joined(parts.iter().map(|part| part.keys.iter().copied()), 4, runtime)?;
        let spellings =
            joined(parts.iter().map(|part| part.spellings.iter().copied()), 2, runtime)?;
        let (names, mut texts): (Vec<_>, Vec<_>) =
            parts.into_iter().map(|part| ((part.texts.first_row, part.names), part.texts)).unzip();
        names::group(&names, threshold <= OF_VARIANTS, &mut keys, runtime)?;
        runtime.fitting(keys.len() as u64, PER_THREAD / 4).free(names)?;
        let (rows, copies) = (keys.len(), Copies::of(keys.len(), runtime, move |row| keys[row])?);
        sieve::sift(&mut texts, &copies, threshold, runtime)?;
        let passages = Passages::of(&texts, runtime)?;
        let (entries, of_terms) = overlap::terms(texts, rows, runtime)?;
        let sizes = array_of(rows, runtime, |row| entries.row(row).iter().map(|e| e.count).sum())?;
        let space = Space::of_sets(entries, &of_terms, &sizes, runtime)?;
        let join = Join::of_sets(space, Sets { sizes, passages }, copies, records);
        Ok(Self { join, threshold, spellings })
    }

    /// The rows.
    pub fn records(&self) -> &Records {
        self.join.right()
    }

    /// Goes through the rows in order, and keeps each unless a kept one is similar enough. Gives
    /// each row that is not kept, as `right`, with the most similar such row as `left`.
    pub fn find(&self, runtime: &Runtime) -> Result<Vec<Pair>> {
        let found = self.join.duplicates(self.threshold, runtime)?;
        Ok(found.iter().map(|&pair| self.reported(pair)).collect())
    }

    /// Gives `take` every pair that is similar enough, a few at a time, by `right` and then `left`.
    pub fn pairs(
        &self,
        runtime: &Runtime,
        mut take: impl FnMut(&[Pair]) -> Result<()> + Send,
    ) -> Result<()> {
        self.join.pairs(self.threshold, runtime, |pairs| {
            take(&Vec::from_iter(pairs.iter().map(|&pair| self.reported(pair))))
        })
    }

    /// Writes rows of `kept`, `duplicate` and `similarity`: for these pairs, or else for
    /// [all](Self::pairs). Returns their number.
    pub fn report(
        &self,
        pairs: Option<&[Pair]>,
        mut rows: RowWriter,
        runtime: &Runtime,
    ) -> Result<usize> {
        let (records, mut count) = (self.records(), 0);
        rows.start(&records.pair_columns(["kept", "duplicate"]), Style::Tabs)?;
        if let Some(pairs) = pairs {
            count = pairs.len();
            rows.extend(count, 1, runtime, |at, rows| rows.push(records.pair_cells(pairs[at])))?;
        } else {
            self.pairs(runtime, |pairs| {
                count += pairs.len();
                pairs.iter().try_for_each(|&pair| rows.push(records.pair_cells(pair)))
            })?;
        }
        rows.finish().map(|()| count)
    }

    fn reported(&self, pair: Pair) -> Pair {
        let differ = self.spellings.get(pair.left) != self.spellings.get(pair.right);
        let is_variant = differ && self.threshold <= OF_VARIANTS && pair.similarity == 1.0;
        if is_variant { Pair { similarity: OF_VARIANTS, ..pair } } else { pair }
    }
}

/// What turns the cosine of two texts' shingles into their similarity.
pub(super) struct Sets {
    sizes: Vec<u32>,
    passages: Passages,
}

impl Sets {
    /// A cosine that every pair with this similarity reaches.
    pub(super) fn least_cosine(threshold: f64) -> f64 {
        2.0 * threshold / (1.0 + threshold) * (1.0 - 1e-9)
    }

    /// The Jaccard index of two rows, if they reach the threshold.
    pub(super) fn similarity(&self, rows: [usize; 2], cosine: f64, threshold: f64) -> Option<f64> {
        let [a, b] = rows.map(|row| f64::from(self.sizes[row]));
        let shared = (cosine * (a * b).sqrt()).round();
        let index = rounded(shared / (a + b - shared));
        (index >= rounded(threshold) && self.passages.agree(rows, threshold)).then_some(index)
    }
}

/// Some rows that were read together.
#[derive(Default)]
struct Part {
    texts: Texts,
    /// For each row, a hash of its words, or of its text if it has none. It is 0 for a blank.
    keys: Vec<u128>,
    spellings: Vec<u64>,
    /// The rows that are short enough to be names.
    names: Vec<(u32, Name)>,
}

fn read(
    documents: Documents,
    analyzer: &Analyzer,
    is_strict: bool,
    runtime: &Runtime,
) -> Result<(Vec<Part>, Records)> {
    let rules = Rules::of(analyzer)?;
    let of_names = Rules::of(&Analyzer { terms: Terms::Names, ..analyzer.clone() })?;
    type Buffers = (Cutter, Shingler, NameReader, Vec<u64>);
    let work = |(cutter, shingler, reader, shingles): &mut Buffers,
                batch: Batch,
                part: &mut Part| {
        shingles.clear();
        for (text, row) in batch.map(Option::unwrap_or_default).zip(0..) {
            let (text, start) =
                (if is_placeholder(text, rules.terms()) { "" } else { text }, shingles.len());
            let words = shingler.read(cutter, &rules, text);
            let key = if words > 0 { shingler.key() } else { fingerprint(text) };
            match words {
                0 => {}
                ..=LONGEST_NAME if is_strict => shingles.push(key as u64),
                _ => shingler.push_shingles(shingles),
            }
            let name = (1..=LONGEST_NAME).contains(&words);
            let name = name.then(|| reader.read(cutter, &of_names, text));
            part.keys.push(key);
            part.spellings.push(name.as_ref().map_or(0, |name| name.spelling));
            part.names.extend(name.map(|name| (row, name)));
            part.texts.rows.extend((words > 0).then_some((row, (shingles.len() - start) as u32)));
        }
        part.texts.shingles = shingles.clone();
        Ok(())
    };
    let (mut parts, mut rows) = (Vec::new(), 0);
    let (_, records) = documents.read(runtime, work, |part| {
        part.texts.first_row = rows;
        rows += part.keys.len();
        parts.push(std::mem::take(part));
    })?;
    Ok((parts, records))
}

/// A hash of a hash and a further value, in that order.
#[inline(always)]
fn chained(hash: u64, value: u64) -> u64 {
    let product =
        u128::from(hash.rotate_left(23) ^ value ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
