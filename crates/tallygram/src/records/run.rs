//! The one loop from blocks of records to outputs, and the shards that it goes through.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::destination::Shard;
use super::journal::{Journal, Receipt, Stamp, fingerprint, stamp};
use super::layout::Layout;
use super::remote::Role;
use super::rows::{Additions, Chunk};
use super::writer::Writer;
use super::{Destination, Field, Rows};
use crate::input::{Omitted, Reader, Skipped};
use crate::report::figures::counted;
use crate::store::Output;
use crate::{Error, Result, Runtime, Summary};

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

impl Written {
    /// Its facts, which have no lines: notes have told of them.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary
            .fact("records_without_text", self.skipped.without_text)
            .fact("skipped_invalid", self.skipped.invalid)
            .fact("shards", self.shards)
            .fact("resumed", self.resumed);
        summary
    }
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
    journal: Journal,
    /// Of each shard that is finished.
    receipts: Vec<Option<Receipt>>,
    /// What the job tells the tasks that make its shards, if other processes do.
    pub(crate) told: serde_json::Value,
}

/// What has become of one file of the input so far.
#[derive(Default)]
struct Part<T> {
    tally: T,
    /// For each output that is a folder, its shard there once that has been opened.
    writers: Vec<Option<Writer>>,
}

impl Destination {
    /// `settings` must tell this job from any whose output would differ. Only shards need it,
    /// and none is reused if it gives `None`.
    pub(crate) fn job<S: Into<Option<String>>>(
        self,
        added: &[Field],
        settings: impl FnOnce() -> S,
    ) -> Result<Job> {
        let Self { input, folders, shards, options, role, .. } = &self;
        let prefixed = |field: &Field| Field::new(options.prefix.clone() + &field.name, field.kind);
        let text_field = (!options.answers).then_some(input.field());
        let additions = Additions::new(added.iter().map(prefixed).collect(), text_field);
        let mut journal = Journal::default();
        if !shards.is_empty() && !matches!(role, Role::Serving { .. }) {
            let roles = Vec::from_iter((0..folders.len()).filter(|&at| folders[at].is_some()));
            let reading = (input.options().identity(), options, roles);
            let settings =
                settings().into().map(|it| fingerprint((it, &additions.fields, reading)));
            journal = Journal::claiming(&self, settings.as_deref())?;
        }
        let unchanged =
            |shard| journal.receipt(shard).filter(|it| it.outputs == self.stamps(shard));
        let receipts = (0..shards.len()).map(|shard| unchanged(shard).cloned()).collect();
        Ok(Job { destination: self, additions, journal, receipts, told: serde_json::Value::Null })
    }

    fn stamps(&self, shard: usize) -> Vec<Option<Stamp>> {
        self.shard_paths(&self.shards[shard].name).map(|path| stamp(&path)).collect()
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
        self.destination.files.is_empty() && self.unfinished::<T>().is_empty()
    }

    fn unfinished<T: Tally>(&self) -> Vec<usize> {
        let is_sound = |receipt: &Receipt| T::deserialize(&receipt.tally).is_ok();
        (0..self.receipts.len())
            .filter(|&at| !self.receipts[at].as_ref().is_some_and(is_sound))
            .collect()
    }

    /// Has the workers, if there are any, run the job for some shards, and expects no output.
    /// Says whether there are.
    pub(crate) fn prepare_elsewhere(&self, stage: &'static str, parts: &[usize]) -> Result<bool> {
        self.destination.delegate(stage, parts, &self.told, |_, _| Ok(()))
    }

    /// Gives each block to `work`, which puts its records in the outputs and counts them.
    #[track_caller]
    pub(crate) fn run<S: Default + Send, T: Tally>(
        mut self,
        stage: &'static str,
        runtime: &Runtime,
        work: impl Fn(&mut S, &mut Rows, &mut T) -> Result<()> + Sync,
    ) -> Result<(T, Written)> {
        let (left, shards) = (self.unfinished::<T>(), self.receipts.len() as u64);
        let resumed = shards - left.len() as u64;
        // A receipt is taken on trust, because a network's file system may not show its shard yet.
        self.destination.delegate(stage, &left, &self.told, |shard, receipt| {
            self.receipts[shard] = Some(receipt.clone());
            self.journal.add(shard, receipt)
        })?;

        self.unfinished::<T>().into_iter().for_each(|shard| self.receipts[shard] = None);
        let mut files = std::mem::take(&mut self.destination.files);
        files.iter_mut().for_each(|file| _ = file.start(&self.additions.fields, runtime));
        let (total, skipped) = self.write(&mut files, stage, runtime, work)?;
        if files.iter().any(|file| !matches!(file.layout, Layout::Answers { .. })) {
            for name in self.destination.input.partition_columns() {
                runtime.note(format!(
                    "the column {name:?} is only in the names of the input's folders, so one file \
                     lacks it. An output that is a folder keeps it"
                ));
            }
        }
        files.into_iter().try_for_each(Writer::finish)?;
        self.destination.own_outputs.iter().try_for_each(|outputs| outputs.commit())?;
        if resumed > 0 {
            let all = counted(shards, "shard");
            runtime.note(format!("an earlier run had finished {resumed} of {all}"));
        }
        Ok((total, Written { skipped, shards, resumed }))
    }

    /// Fills the single `files`, and makes the shards that have no receipt.
    #[track_caller]
    fn write<S: Default + Send, T: Tally>(
        &self,
        files: &mut [Writer],
        stage: &'static str,
        runtime: &Runtime,
        work: impl Fn(&mut S, &mut Rows, &mut T) -> Result<()> + Sync,
    ) -> Result<(T, Skipped)> {
        let Self { destination: Destination { input, folders, shards, .. }, additions, .. } = self;
        let forms = Vec::from_iter(files.iter().map(|file| (file.layout, file.compression)));
        // A shard that is JSON Lines holds answers alone.
        let in_shards = shards.iter().map(|shard| shard.layout).filter(|&it| it != Layout::Json);
        let keeps = Layout::keeps(forms.iter().map(|form| form.0).chain(in_shards));
        // Answers alone have no names to clash.
        let names = if keeps.json || keeps.own { self.added_names() } else { Vec::new() };
        let mut reader = Reader::new(input, runtime, stage).with_records(&names).copying(keeps);
        if !self.destination.columns.is_empty() {
            reader = reader.with_columns(&self.destination.columns);
        }
        reader.notes = !matches!(self.destination.role, Role::Serving { .. });

        let mut parts = Vec::from_iter(input.sources().iter().map(|_| Mutex::default()));
        if !shards.is_empty() {
            // A finished shard is still read for the single files.
            let is_wanted = |file: &usize| !files.is_empty() || self.receipts[*file].is_none();
            let (wanted, finished): (Vec<_>, Vec<_>) = (0..shards.len()).partition(is_wanted);
            for file in finished {
                let Receipt { tally, omitted, .. } =
                    self.receipts[file].clone().unwrap_or_default();
                let tally = T::deserialize(tally).unwrap_or_default();
                parts[file] = Mutex::new(Part { tally, writers: Vec::new() });
                reader.omissions.insert(file, omitted);
            }
            reader = reader.of_files(wanted, !files.is_empty());
        }
        let files = Vec::from_iter(files.iter_mut().map(Mutex::new));
        let (_, skipped) = reader.run(
            |state, block, (chunks, tally): &mut (Vec<Chunk>, T)| {
                let of_shard = self.to_make(block.file).map(|it| (it.layout, it.compression));
                let mut forms = forms.iter().copied();
                chunks.resize_with(folders.len(), Chunk::default);
                for (chunk, folder) in chunks.iter_mut().zip(folders) {
                    let form = if folder.is_some() { of_shard } else { forms.next() };
                    chunk.start(form, block, additions);
                }
                work(state, &mut Rows { block, chunks, additions }, tally)?;
                chunks.iter_mut().try_for_each(|chunk| chunk.finish(block))
            },
            |file, made, omissions| {
                let part: &mut Part<T> = &mut parts[file].lock().unwrap();
                part.writers.resize_with(folders.len(), || None);
                let Some((chunks, tally)) = made else {
                    return self.finish_shard(file, part, omissions.of(file), runtime);
                };
                part.tally.add(std::mem::take(tally));
                let singles = chunks.iter_mut().zip(folders).filter(|(_, folder)| folder.is_none());
                for ((chunk, _), file) in singles.zip(&files) {
                    file.lock().unwrap().write(chunk, &additions.fields)?;
                }
                self.write_shard(file, chunks, &mut part.writers, runtime)
            },
        )?;
        let mut total = T::default();
        parts.into_iter().for_each(|part| total.add(part.into_inner().unwrap().tally));
        Ok((total, skipped))
    }

    /// The shard of a file of the input, unless it has none or that is finished.
    fn to_make(&self, file: usize) -> Option<&Shard> {
        self.destination.shards.get(file).filter(|_| self.receipts[file].is_none())
    }

    fn write_shard(
        &self,
        file: usize,
        chunks: &mut [Chunk],
        writers: &mut [Option<Writer>],
        runtime: &Runtime,
    ) -> Result<()> {
        let Some(shard) = self.to_make(file) else { return Ok(()) };
        for ((chunk, folder), writer) in
            chunks.iter_mut().zip(&self.destination.folders).zip(writers)
        {
            let writer = match (folder, writer) {
                (_, Some(writer)) => writer,
                (None, _) => continue,
                _ if shard.is_dropped_if_empty && chunk.bytes.is_empty() => continue,
                (Some(folder), none) => none.insert(self.open_shard(shard, folder, runtime)?),
            };
            writer.write(chunk, &self.additions.fields)?;
        }
        Ok(())
    }

    fn open_shard(&self, shard: &Shard, folder: &Path, runtime: &Runtime) -> Result<Writer> {
        let path = folder.join(&shard.name);
        let folder = path.parent().unwrap_or(folder);
        fs::create_dir_all(folder).map_err(Error::io("write", folder))?;
        let mut writer = Writer::new(Output::create(&path, [])?, shard.layout, shard.compression);
        writer.start(&self.additions.fields, runtime);
        Ok(writer)
    }

    /// Puts a shard in place in each folder, and lists it as finished or has another process do so.
    fn finish_shard<T: Tally>(
        &self,
        file: usize,
        part: &mut Part<T>,
        omitted: Omitted,
        runtime: &Runtime,
    ) -> Result<()> {
        let writers = std::mem::take(&mut part.writers);
        let Some(shard) = self.to_make(file) else { return Ok(()) };
        for output in writers.into_iter().zip(&self.destination.folders) {
            match output {
                (Some(writer), _) => writer.finish()?,
                // An input that could not be opened has no columns for its shard.
                (None, Some(folder)) if shard.is_dropped_if_empty || omitted.damage.is_some() => {
                    let path = folder.join(&shard.name);
                    if path.exists() {
                        fs::remove_file(&path).map_err(Error::io("write", &path))?;
                    }
                }
                (None, Some(folder)) => self.open_shard(shard, folder, runtime)?.finish()?,
                (None, None) => {}
            }
        }
        let tally = serde_json::to_value(&part.tally).expect("a tally is plain data");
        let receipt = Receipt { outputs: self.destination.stamps(file), omitted, tally };
        match &self.destination.role {
            Role::Serving { receipt: answer, .. } => answer.set(receipt).or(Ok(())),
            _ => self.journal.add(file, receipt),
        }
    }
}
