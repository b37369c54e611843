//! Filters files.

use serde::{Deserialize, Serialize};

use super::spool::Spool;
use super::summary::Counts;
use super::{BUCKETS, Cut, Figures, Filter, FilterSummary, Gauges, Rule, note_overlap};
use crate::records::{Cell, Destination, Field, Kind, Rows, Written, stamp};
use crate::{Result, Runtime};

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
    /// their `perplexity` too, against another model their `cross_entropy_difference`, and their `flaw`.
    pub fn filter_records(
        &self,
        mut destination: Destination,
        with_scores: bool,
        runtime: &Runtime,
    ) -> Result<FilterSummary> {
        let (shares, is_labelling) = (self.open_shares(), matches!(self.rule, Rule::Buckets(_)));
        let fields = [
            ("bucket", Kind::Text),
            ("perplexity", Kind::Number),
            ("cross_entropy_difference", Kind::Number),
            ("flaw", Kind::Text),
        ];
        let wanted =
            [is_labelling, with_scores, with_scores && self.against.is_some(), with_scores];
        let added = Vec::from_iter((0..fields.len()).filter(|&field| wanted[field]));
        let fields = Vec::from_iter(added.iter().map(|&at| Field::new(fields[at].0, fields[at].1)));
        let (first_part, told) = destination.task::<Told>()?.unzip();
        let is_task = told.is_some();
        let folder = destination.folder().filter(|_| !is_task).map(ToOwned::to_owned);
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
        let stamps = Vec::from_iter(ranked().map(|path| (path.file_name(), stamp(path))));
        let settings =
            || format!("filter {models} {:?} {:?} {stamps:?}", self.rule, self.fixed_cuts);
        let mut job = destination.job(&fields, settings)?;
        job.told = Told::json(&models, None);

        let needs_cuts = !shares.is_empty() && !job.is_finished::<Counts>();
        let spool = needs_cuts.then(|| Spool::fill(self, &models, &job, runtime)).transpose()?;
        let cuts = match (told, &spool) {
            (Some(Told { cuts: Some(cuts), .. }), _) => cuts,
            (Some(_), _) => {
                return Ok(FilterSummary::new(self, Counts::default(), Written::default()));
            }
            (None, Some(spool)) => Cut::among(self, |visit| spool.scan(runtime, visit))?,
            (None, None) => self.fixed_cuts.clone().unwrap_or_default(),
        };
        job.told = Told::json(&models, Some(&cuts));

        let work = |(gauges, figures): &mut (Gauges, Vec<Figures>),
                    rows: &mut Rows,
                    counts: &mut Counts| {
            let (block, part, first) =
                (rows.block().decoded(), rows.block().file, rows.block().first_record);
            match &spool {
                Some(spool) => spool.read((part, first), block.records().len(), figures)?,
                None => self.measure_block(gauges, block, figures),
            }
            counts.cuts.clone_from(&cuts);
            for (index, (record, &figures)) in block.records().zip(&*figures).enumerate() {
                if !record.is_valid {
                    continue;
                }
                let class =
                    self.class(figures, (first_part.unwrap_or(part), first + index as u64), &cuts);
                counts.count(class, figures, self.against.is_some());
                let bucket = class.map_or(Cell::Null, |class| Cell::Text(BUCKETS[class]));
                let flaw = figures.flaw().map_or(Cell::Null, |flaw| Cell::Text(flaw.name()));
                let Figures { perplexity, difference, .. } = figures;
                let mut values = [bucket, Cell::Number(perplexity), Cell::Number(difference), flaw];
                added.iter().enumerate().for_each(|(to, &from)| values[to] = values[from]);
                let is_kept = is_labelling || class.map_or(self.keeps_blank, |class| class == 0);
                let output = if is_kept { KEPT } else { REJECTED };
                rows.put(output, index, &values[..added.len()]);
            }
            Ok(())
        };
        let stage = if spool.is_some() { "Writing" } else { "Filtering" };
        let (counts, written) = job.run(stage, runtime, work)?;
        folder.map_or(Ok(()), |folder| Spool::remove_from(&folder))?;
        let summary = FilterSummary::new(self, counts, written);
        if !is_task {
            note_overlap(summary.in_sample, runtime);
        }
        Ok(summary)
    }

    fn fingerprint(&self) -> String {
        let other = self.against.as_ref().map(|against| against.model.fingerprint());
        let blank = if self.keeps_blank { " and blank" } else { "" };
        format!("{} {other:?} {:?}{blank}", self.model.fingerprint(), self.standards.allowed)
    }
}
