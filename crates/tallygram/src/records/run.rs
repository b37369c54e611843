//! The one loop from blocks of records to outputs, and the shards that it goes through.

use std::collections::HashSet;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::destination::Shard;
use super::journal::{Entry, Journal, Stamp, fingerprint, stamp};
use super::layout::Layout;
use super::origin::Plan;
use super::remote::{Receipt, Role};
use super::rows::{Additions, Chunk};
use super::writer::Writer;
use super::{Destination, Field, Rows};
use crate::input::{Input, Keeps, Reader, Skipped};
use crate::store::Output;
use crate::{Error, Result, Runtime, Unit};

/// One reader keeps about so many threads busy, if it must decompress. More take further shards.
const THREADS_PER_SHARD: usize = 4;

/// What a run over records met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The records that had no text or could not be read.
    pub skipped: Skipped,
    /// The shards in each output that is a folder.
    pub shards: u64,
    /// Those of them that an earlier run had finished.
    pub resumed: u64,
}

/// What a job counts. That of a finished shard is stored, for the summary of a resumed run.
pub(crate) trait Tally: Default + Send + Serialize + DeserializeOwned {
    fn add(&mut self, other: Self);
}

impl Tally for () {
    fn add(&mut self, (): Self) {}
}

/// A run that has been set up, and knows which shards are finished.
pub(crate) struct Job {
    destination: Destination,
    additions: Additions,
    settings: String,
    journal: Option<Journal>,
    plan: Plan,
    /// What the job tells the tasks that make its shards, if other processes do.
    pub(crate) told: serde_json::Value,
}

impl Destination {
    /// `settings` must tell this job from any whose output would differ. Only shards need it.
    pub(crate) fn job(self, added: &[Field], settings: impl FnOnce() -> String) -> Result<Job> {
        let prefixed =
            |field: &Field| Field::new(self.options.prefix.clone() + &field.name, field.kind);
        let text_field = (!self.options.answers).then_some(self.input.field());
        let additions = Additions::new(added.iter().map(prefixed).collect(), text_field);
        let told = serde_json::Value::Null;
        let is_task = matches!(self.role, Role::Serving { .. });
        if is_task || self.folder().is_none() {
            return Ok(Job {
                told,
                destination: self,
                additions,
                settings: String::new(),
                journal: None,
                plan: Plan::default(),
            });
        }
        let roles = Vec::from_iter(
            (0..).zip(&self.folders).filter_map(|(at, path)| path.as_ref().and(Some(at))),
        );
        let reading = (self.input.options(), &self.options, roles);
        let settings = fingerprint((settings(), &additions.fields, reading));
        let plan = Plan::new(&self.input, self.shards.iter().map(Shard::key));
        let journal = Journal::claiming(self.folders(), &plan, &settings)?;
        Ok(Job { destination: self, additions, settings, journal, plan, told })
    }
}

impl Shard {
    fn key(&self) -> String {
        self.name.to_string_lossy().into_owned()
    }
}

impl Job {
    pub(crate) fn destination(&self) -> &Destination {
        &self.destination
    }

    pub(crate) fn added_names(&self) -> Vec<String> {
        self.additions.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// Whether an earlier run has left nothing to do.
    pub(crate) fn is_finished<T: Tally>(&self) -> bool {
        let is_done = |index| self.finished::<T>(index).is_some();
        self.destination.files().next().is_none() && (0..self.destination.shards.len()).all(is_done)
    }

    fn stamps(&self, index: usize) -> (Option<Stamp>, Vec<Option<Stamp>>) {
        let outputs = self.destination.shard_paths(&self.destination.shards[index].name);
        let input = stamp(self.destination.input.sources()[index].name());
        (input, outputs.map(|path| stamp(&path)).collect())
    }

    /// What a shard counted, if it was made under these settings and nothing has changed since.
    fn finished<T: Tally>(&self, index: usize) -> Option<(T, Skipped)> {
        let entry = self.journal.as_ref()?.get(&self.destination.shards.get(index)?.key())?;
        let (input, outputs) = self.stamps(index);
        let holds = entry.settings == self.settings
            && (entry.input, &entry.outputs) == (input, &outputs)
            && outputs.iter().all(Option::is_some);
        Some((T::deserialize(&entry.tally).ok().filter(|_| holds)?, entry.skipped))
    }

    /// Has the workers, if there are any, run the job for some shards, and expects no output.
    pub(crate) fn prepare_elsewhere(
        &self,
        stage: &'static str,
        parts: impl Iterator<Item = usize>,
    ) -> Result<()> {
        self.destination.delegate(stage, parts, &self.told, |_, _| Ok(()))
    }

    /// Has the workers, if there are any, make the unfinished shards. Returns which they made.
    fn run_elsewhere<T: Tally>(&mut self, stage: &'static str) -> Result<HashSet<usize>> {
        if !matches!(self.destination.role, Role::Delegating(_)) {
            return Ok(HashSet::new());
        }
        let all = 0..self.destination.shards.len();
        let inputs = Vec::from_iter(all.clone().map(|index| self.stamps(index).0));
        let parts = Vec::from_iter(all.filter(|&index| self.finished::<T>(index).is_none()));
        let mut journal = self.journal.take().expect("the outputs are folders");
        let note = |index: usize, Receipt { tally, skipped }| {
            journal.insert(self.entry(index, inputs[index], skipped, tally))
        };
        self.destination.delegate(stage, parts.iter().copied(), &self.told, note)?;
        self.journal = Some(journal);
        Ok(HashSet::from_iter(parts))
    }

    /// For a shard that has just been made of its input as that was stamped.
    fn entry(
        &self,
        index: usize,
        input: Option<Stamp>,
        skipped: Skipped,
        tally: serde_json::Value,
    ) -> Entry {
        let (shard, settings) = (self.destination.shards[index].key(), self.settings.clone());
        let origin = self.plan.shards[&shard].clone();
        Entry { shard, origin, settings, input, outputs: self.stamps(index).1, skipped, tally }
    }

    /// Gives each block to `work`, which puts its records in the outputs and counts them.
    pub(crate) fn run<S: Default + Send, T: Tally>(
        mut self,
        stage: &'static str,
        runtime: &Runtime,
        work: impl Fn(&mut S, &mut Rows, &mut T) -> Result<()> + Sync,
    ) -> Result<(T, Written)> {
        let made_elsewhere = self.run_elsewhere::<T>(stage)?;
        runtime.start(stage, self.destination.input.size(), Unit::Bytes);
        let (parts, shards) = (self.destination.parts(), self.destination.shards.len() as u64);
        // Single files take the parts in order, so those are then worked on one at a time.
        let at_once = if self.destination.files.is_empty() { parts.len() } else { 1 };
        let (outer, inner) = divided(runtime, at_once);
        let files = Mutex::new(std::mem::take(&mut self.destination.files));
        let (mut total, mut written) = (T::default(), Written { shards, ..Written::default() });
        outer.for_each(
            parts.iter().enumerate(),
            |(), (index, part), result: &mut (T, Skipped, bool)| {
                let mut lent = std::mem::take(&mut *files.lock().unwrap());
                *result = self.run_part(index, part, &mut lent, &inner, &work)?;
                result.2 &= !made_elsewhere.contains(&index);
                files.lock().unwrap().append(&mut lent);
                Ok(())
            },
            |(tally, skipped, is_resumed)| {
                total.add(std::mem::take(tally));
                written.skipped += *skipped;
                written.resumed += u64::from(*is_resumed);
                Ok(())
            },
        )?;
        files.into_inner().unwrap().into_iter().try_for_each(Writer::finish)?;
        if let Role::Serving { receipt, .. } = &self.destination.role {
            let tally = serde_json::to_value(&total).expect("a tally is plain data");
            receipt.get_or_init(|| Receipt { tally, skipped: written.skipped });
        }
        Ok((total, written))
    }

    fn run_part<S: Default + Send, T: Tally>(
        &self,
        index: usize,
        part: &Input,
        files: &mut [Writer],
        runtime: &Runtime,
        work: &(impl Fn(&mut S, &mut Rows, &mut T) -> Result<()> + Sync),
    ) -> Result<(T, Skipped, bool)> {
        let Destination { folders, shards, .. } = &self.destination;
        let finished = self.finished(index);
        let is_resumed = finished.is_some();
        if let Some((tally, skipped)) = finished.filter(|_| files.is_empty()) {
            runtime.advance(part.size().unwrap_or(0));
            return Ok((tally, skipped, true));
        }
        let before = stamp(part.sources()[0].name());
        // A finished shard is still read for the outputs that are single files.
        let shard = shards.get(index).filter(|_| !is_resumed);
        let mut own = shard.map_or(Ok(Vec::new()), |shard| self.open_shard(shard))?;
        let (mut in_folders, mut files) = (own.iter_mut(), files.iter_mut());
        let next =
            |folder: &Option<_>| if folder.is_some() { in_folders.next() } else { files.next() };
        let (tally, skipped) =
            self.write(index, part, folders.iter().map(next).collect(), runtime, work)?;
        own.into_iter().try_for_each(Writer::finish)?;
        if let Some(journal) = shard.and(self.journal.as_ref()) {
            let counted = serde_json::to_value(&tally).expect("a tally is plain data");
            journal.add(&self.entry(index, before, skipped, counted))?;
        }
        Ok((tally, skipped, is_resumed))
    }

    fn open_shard(&self, shard: &Shard) -> Result<Vec<Writer>> {
        let open = |path: std::path::PathBuf| {
            let folder = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(folder).map_err(Error::io("write", folder))?;
            Ok(Writer::new(Output::create(&path, [])?, shard.layout, shard.compression))
        };
        self.destination.shard_paths(&shard.name).map(open).collect()
    }

    fn write<S: Default + Send, T: Tally>(
        &self,
        part: usize,
        input: &Input,
        mut writers: Vec<Option<&mut Writer>>,
        runtime: &Runtime,
        work: &(impl Fn(&mut S, &mut Rows, &mut T) -> Result<()> + Sync),
    ) -> Result<(T, Skipped)> {
        let forms =
            Vec::from_iter(writers.iter().map(|w| w.as_ref().map(|w| (w.layout, w.compression))));
        let has = |layout| forms.iter().flatten().any(|form| form.0 == layout);
        let keeps = Keeps { json: has(Layout::Json), own: has(Layout::Own) };
        // Answers alone have no names to clash.
        let names = if keeps.json || keeps.own { self.added_names() } else { Vec::new() };
        let (additions, mut total) = (&self.additions, T::default());
        let reader = Reader::within_stage(input, runtime).with_records(&names).copying(keeps);
        let skipped = reader.for_each_block(
            |state, block, (chunks, tally): &mut (Vec<Chunk>, T)| {
                chunks.resize_with(forms.len(), Chunk::default);
                for (chunk, form) in chunks.iter_mut().zip(&forms) {
                    chunk.start(*form, block, additions);
                }
                work(state, &mut Rows { block, part, chunks, additions }, tally)?;
                chunks.iter_mut().try_for_each(|chunk| chunk.finish(block))
            },
            |(chunks, tally)| {
                total.add(std::mem::take(tally));
                let mut open =
                    writers.iter_mut().zip(chunks).filter_map(|(w, c)| w.as_mut().zip(Some(c)));
                open.try_for_each(|(writer, chunk)| writer.write(chunk, &additions.fields))
            },
        )?;
        Ok((total, skipped))
    }
}

/// The runtimes for going through so many parts, and for working on each.
pub(crate) fn divided(runtime: &Runtime, parts: usize) -> (Runtime, Runtime) {
    let threads = runtime.thread_count();
    let at_once = threads.div_ceil(THREADS_PER_SHARD).min(parts).max(1);
    (runtime.fitting(at_once as u64, 1), runtime.fitting(threads.div_ceil(at_once) as u64, 1))
}
