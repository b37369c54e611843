//! Filters files.

use serde::{Deserialize, Serialize};

use super::spool::Spool;
use super::summary::Counts;
use super::{BUCKETS, Cut, Figures, Filter, FilterSummary, Rule};
use crate::lm::score::Scorer;
use crate::records::{Destination, Field, Kind, Rows, Value, Written, stamp};
use crate::{Problem, Result, Runtime};

const KEPT: usize = 0;
const REJECTED: usize = 1;

/// What a task must know of the whole job.
#[derive(Serialize, Deserialize)]
struct Told {
    models: String,
    /// Without them, the task only spools its figures.
    cuts: Option<Vec<Cut>>,
}

impl Told {
    fn json(models: &str, cuts: Option<&[Cut]>) -> serde_json::Value {
        let told = Self { models: models.to_owned(), cuts: cuts.map(<[Cut]>::to_vec) };
        serde_json::to_value(told).expect("it is plain data")
    }
}

impl Filter {
    /// Writes the records that it keeps to the first output, and the others to the second, if
    /// there is one. Memory is constant: a share is found from figures that are spooled to disk.
    ///
    /// Records are unchanged, but for the `bucket` that [`Rule::Buckets`] adds. `with_scores` adds
    /// their `perplexity` too, and against another model their `cross_entropy_difference`.
    pub fn filter_records(
        &self,
        mut destination: Destination,
        with_scores: bool,
        runtime: &Runtime,
    ) -> Result<FilterSummary> {
        let (shares, is_labelling) = (self.rule.shares(), matches!(self.rule, Rule::Buckets(_)));
        let scores = if with_scores { 1 + usize::from(self.against.is_some()) } else { 0 };
        let added = usize::from(!is_labelling)..1 + scores;
        let fields = [
            ("bucket", Kind::Text),
            ("perplexity", Kind::Number),
            ("cross_entropy_difference", Kind::Number),
        ];
        let fields = fields.map(|(name, kind)| Field::new(name, kind));
        let (first_part, told) = destination.task::<Told>()?.unzip();
        let folder = destination.folder().filter(|_| told.is_none()).map(ToOwned::to_owned);
        let models = match &told {
            Some(told) => told.models.clone(),
            None => folder.as_ref().map(|_| self.fingerprint()).unwrap_or_default(),
        };
        if !shares.is_empty() {
            destination.make_replayable(runtime)?;
        }
        // A share is of all the inputs together, so each shard depends on every one of them.
        let input = destination.input().clone();
        let ranked = || input.paths().filter(|path| !shares.is_empty() && path.is_file());
        let stamps = || Vec::from_iter(ranked().map(|path| (path.file_name(), stamp(path))));
        let before = stamps();
        let settings = || format!("filter {models} {:?} {before:?}", self.rule);
        let mut job = destination.job(&fields[added.clone()], settings)?;
        job.told = Told::json(&models, None);

        let needs_cuts = !shares.is_empty() && !job.is_finished::<Counts>();
        let spool = needs_cuts.then(|| Spool::fill(self, &models, &job, runtime)).transpose()?;
        let cuts = match (told, &spool) {
            (Some(Told { cuts: Some(cuts), .. }), _) => cuts,
            (Some(_), _) => {
                return Ok(FilterSummary::new(self, Counts::default(), Written::default()));
            }
            (None, Some(spool)) => self.cuts(|visit| spool.scan(runtime, visit))?,
            (None, None) => Vec::new(),
        };
        job.told = Told::json(&models, Some(&cuts));
        if stamps() != before {
            return Err(input.error(Problem::InputChanged));
        }

        let work = |(scorers, figures): &mut ([Scorer; 2], Vec<Figures>),
                    rows: &mut Rows,
                    counts: &mut Counts| {
            let (block, part, first) =
                (rows.block().decoded(), rows.part(), rows.block().first_record);
            match &spool {
                Some(spool) => spool.read((part, first), block.records().len(), figures)?,
                None => self.measure_block(scorers, block, figures),
            }
            counts.cuts.clone_from(&cuts);
            for (index, (record, &figures)) in block.records().zip(&*figures).enumerate() {
                if !record.is_valid {
                    continue;
                }
                let class =
                    self.class(figures, (first_part.unwrap_or(part), first + index as u64), &cuts);
                counts.count(class, self.ranked(figures), self.against.is_some());
                let bucket = class.map_or(Value::Null, |class| Value::Text(BUCKETS[class]));
                let values = [bucket, Value::Number(figures[0]), Value::Number(figures[1])];
                let output = if is_labelling || class == Some(0) { KEPT } else { REJECTED };
                rows.put(output, index, &values[added.clone()]);
            }
            Ok(())
        };
        let stage = if spool.is_some() { "Writing" } else { "Filtering" };
        let (counts, written) = job.run(stage, runtime, work)?;
        folder.map_or(Ok(()), |folder| Spool::remove_from(&folder))?;
        Ok(FilterSummary::new(self, counts, written))
    }

    fn fingerprint(&self) -> String {
        let other = self.against.as_ref().map(|(model, _)| model.fingerprint());
        format!("{} {other:?}", self.model.fingerprint())
    }
}
