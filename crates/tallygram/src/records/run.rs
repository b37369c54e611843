//! The one loop from blocks of records to outputs, and the shards that it goes through.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::destination::Shard;
use super::journal::{Entry, Journal, Receipt, Stamp, fingerprint, stamp};
use super::layout::Layout;
use super::origin::Plan;
use super::remote::Role;
use super::rows::{Additions, Chunk};
use super::writer::Writer;
use super::{Destination, Field, Rows};
use crate::input::{Block, Omissions, Omitted, Reader, Skipped, Turn};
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
    settings: String,
    journal: Option<Journal>,
    plan: Plan,
    /// For each shard, its input's stamp, and its receipt once it is finished.
    progress: Vec<(Option<Stamp>, Option<Receipt>)>,
    /// What the job tells the tasks that make its shards, if other processes do.
    pub(crate) told: serde_json::Value,
}

/// What a block gives each output, and what was counted in it.
type Made<T> = (Vec<Chunk>, T);

/// What has become of one file of the input so far.
#[derive(Default)]
struct Part<T> {
    /// Of its shard in each folder, once that has been opened.
    writers: Vec<Option<Writer>>,
    tally: T,
    omitted: Omitted,
}

impl Destination {
    /// `settings` must tell this job from any whose output would differ. Only shards need it.
    pub(crate) fn job(self, added: &[Field], settings: impl FnOnce() -> String) -> Result<Job> {
        let prefixed =
            |field: &Field| Field::new(self.options.prefix.clone() + &field.name, field.kind);
        let text_field = (!self.options.answers).then_some(self.input.field());
        let mut job = Job {
            additions: Additions::new(added.iter().map(prefixed).collect(), text_field),
            destination: self,
            settings: String::new(),
            journal: None,
            plan: Plan::default(),
            progress: Vec::new(),
            told: serde_json::Value::Null,
        };
        let Destination { input, folders, shards, options, role, .. } = &job.destination;
        if !shards.is_empty() && !matches!(role, Role::Serving { .. }) {
            let roles = Vec::from_iter((0..folders.len()).filter(|&at| folders[at].is_some()));
            let reading = (input.options().identity(), options, roles);
            job.settings = fingerprint((settings(), &job.additions.fields, reading));
            job.plan = Plan::new(input, shards.iter().map(Shard::key));
            job.journal = Journal::claiming(job.destination.folders(), &job.plan, &job.settings)?;
        }
        job.progress = (0..shards.len()).map(|index| job.look_up(index)).collect();
        Ok(job)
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
        self.destination.files.is_empty() && (0..self.progress.len()).all(is_done)
    }

    /// The stamp of a shard's input, and the shard's receipt if it was made under these settings
    /// and nothing has changed since.
    fn look_up(&self, index: usize) -> (Option<Stamp>, Option<Receipt>) {
        let shard = &self.destination.shards[index];
        let input = stamp(self.destination.input.sources()[index].name());
        let holds = |entry: &&Entry| {
            let outputs = &entry.receipt.outputs;
            (&entry.settings, entry.input) == (&self.settings, input)
                && (shard.is_dropped_if_empty || outputs.iter().all(Option::is_some))
                && *outputs == self.stamps(shard)
        };
        let entry = self.journal.as_ref().and_then(|journal| journal.get(&shard.key()));
        (input, entry.filter(holds).map(|entry| entry.receipt.clone()))
    }

    fn stamps(&self, shard: &Shard) -> Vec<Option<Stamp>> {
        self.destination.shard_paths(&shard.name).map(|path| stamp(&path)).collect()
    }

    fn finished<T: Tally>(&self, index: usize) -> Option<Part<T>> {
        let Receipt { tally, omitted, .. } = self.progress[index].1.as_ref()?;
        let tally = T::deserialize(tally).ok()?;
        Some(Part { writers: Vec::new(), tally, omitted: omitted.clone() })
    }

    /// Lists a shard as finished, or hands its receipt to the process that does.
    fn record(&self, index: usize, receipt: Receipt) -> Result<()> {
        if let Role::Serving { receipt: answer, .. } = &self.destination.role {
            answer.get_or_init(|| receipt);
            return Ok(());
        }
        let (shard, settings) = (self.destination.shards[index].key(), self.settings.clone());
        let (origin, input) = (self.plan.shards[&shard].clone(), self.progress[index].0);
        let entry = Entry { shard, origin, settings, input, receipt };
        self.journal.iter().try_for_each(|journal| journal.add(&entry))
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
        let mut done = Vec::from_iter((0..self.progress.len()).map(|at| self.finished::<T>(at)));
        let left = Vec::from_iter((0..done.len()).filter(|&index| done[index].is_none()));
        let (shards, resumed) = (done.len() as u64, (done.len() - left.len()) as u64);
        // A receipt is taken on trust, because a network's file system may not show its shard yet.
        self.destination.delegate(stage, &left, &self.told, |index, receipt| {
            let tally = T::deserialize(&receipt.tally).ok();
            let omitted = receipt.omitted.clone();
            done[index] = tally.map(|tally| Part { writers: Vec::new(), tally, omitted });
            self.record(index, receipt)
        })?;

        let mut files = std::mem::take(&mut self.destination.files);
        let forms = Vec::from_iter(files.iter().map(|file| (file.layout, file.compression)));
        let is_done = Vec::from_iter(done.iter().map(Option::is_some));
        let render = |state: &mut S, block: &Block, (chunks, tally): &mut Made<T>| {
            let Destination { folders, shards, .. } = &self.destination;
            let shard = shards.get(block.file).filter(|_| !is_done[block.file]);
            let (own, mut forms) = (shard.map(|it| (it.layout, it.compression)), forms.iter());
            chunks.resize_with(folders.len(), Chunk::default);
            for (chunk, folder) in chunks.iter_mut().zip(folders) {
                let form = if folder.is_some() { own } else { forms.next().copied() };
                chunk.start(form, block, &self.additions);
            }
            let additions = &self.additions;
            work(state, &mut Rows { block, part: block.file, chunks, additions }, tally)?;
            chunks.iter_mut().try_for_each(|chunk| chunk.finish(block))
        };
        let in_shards = self.destination.shards.iter().map(|shard| shard.layout);
        // A shard that is JSON Lines holds answers alone.
        let in_shards = in_shards.filter(|&layout| layout != Layout::Json);
        let keeps = Layout::keeps(forms.iter().map(|form| form.0).chain(in_shards));
        files.iter_mut().for_each(|file| _ = file.start(&self.additions.fields, runtime));
        // Answers alone have no names to clash.
        let names = if keeps.json || keeps.own { self.added_names() } else { Vec::new() };
        let reader = Reader::new(&self.destination.input, runtime, stage);
        let reader = reader.with_records(&names).copying(keeps);

        let (total, skipped) = if shards == 0 {
            let mut total = T::default();
            let skipped = reader.for_each_block(render, |(chunks, tally)| {
                total.add(std::mem::take(tally));
                self.write_files(chunks, &mut files)
            })?;
            (total, skipped)
        } else {
            self.write_shards(reader, done, &mut files, render, runtime)?
        };
        files.into_iter().try_for_each(Writer::finish)?;
        self.destination.own_outputs.iter().try_for_each(|outputs| outputs.commit())?;
        if resumed > 0 {
            let all = counted(shards, "shard");
            runtime.note(format!("an earlier run had finished {resumed} of {all}"));
        }
        Ok((total, Written { skipped, shards, resumed }))
    }

    /// Makes the shards that are not `done`. One that is must still be read for the single `files`.
    #[track_caller]
    fn write_shards<S: Default + Send, T: Tally>(
        &self,
        reader: Reader,
        done: Vec<Option<Part<T>>>,
        files: &mut [Writer],
        render: impl Fn(&mut S, &Block, &mut Made<T>) -> Result<()> + Sync,
        runtime: &Runtime,
    ) -> Result<(T, Skipped)> {
        let (is_one_order, files) = (!files.is_empty(), Mutex::new(files));
        let is_done = Vec::from_iter(done.iter().map(Option::is_some));
        let wanted = Vec::from_iter((0..done.len()).filter(|&at| is_one_order || !is_done[at]));
        let part = |done: Option<_>| Mutex::new(done.filter(|_| !is_one_order).unwrap_or_default());
        let parts: Vec<Mutex<Part<T>>> = done.into_iter().map(part).collect();
        reader.for_each_file(&wanted, is_one_order, render, |index, turn| {
            let part = &mut *parts[index].lock().unwrap();
            match turn {
                Turn::Block((chunks, tally)) => {
                    part.tally.add(std::mem::take(tally));
                    if is_one_order {
                        self.write_files(chunks, &mut files.lock().unwrap())?;
                    }
                    if is_done[index] {
                        Ok(())
                    } else {
                        self.write_shard(index, chunks, part, runtime)
                    }
                }
                Turn::End(omitted) => {
                    part.omitted = omitted;
                    if is_done[index] { Ok(()) } else { self.finish_shard(index, part) }
                }
            }
        })?;
        let mut total = T::default();
        let parts = parts.into_iter().map(|part| part.into_inner().unwrap());
        let omissions = Omissions::from_iter(parts.map(|part| {
            total.add(part.tally);
            part.omitted
        }));
        let is_task = matches!(self.destination.role, Role::Serving { .. });
        Ok((total, omissions.note(&self.destination.input, (!is_task).then_some(runtime))))
    }

    fn write_files(&self, chunks: &mut [Chunk], files: &mut [Writer]) -> Result<()> {
        let chunks = chunks.iter_mut().zip(&self.destination.folders);
        let mut pairs = chunks.filter(|(_, folder)| folder.is_none()).zip(files);
        pairs.try_for_each(|((chunk, _), file)| file.write(chunk, &self.additions.fields))
    }

    fn write_shard<T>(
        &self,
        index: usize,
        chunks: &mut [Chunk],
        part: &mut Part<T>,
        runtime: &Runtime,
    ) -> Result<()> {
        let shard = &self.destination.shards[index];
        let chunks = chunks.iter_mut().zip(&self.destination.folders);
        let chunks = chunks.filter_map(|(chunk, folder)| Some((chunk, folder.as_ref()?)));
        part.writers.resize_with(self.destination.folders().count(), || None);
        for ((chunk, folder), writer) in chunks.zip(&mut part.writers) {
            match writer {
                Some(writer) => writer,
                None if shard.is_dropped_if_empty && chunk.bytes.is_empty() => continue,
                None => {
                    writer.insert(shard.open_in(folder)?).start(&self.additions.fields, runtime)
                }
            }
            .write(chunk, &self.additions.fields)?;
        }
        Ok(())
    }

    fn finish_shard<T: Tally>(&self, index: usize, part: &mut Part<T>) -> Result<()> {
        let shard = &self.destination.shards[index];
        let mut writers = std::mem::take(&mut part.writers).into_iter();
        for folder in self.destination.folders() {
            match writers.next().flatten() {
                Some(writer) => writer.finish()?,
                None if shard.is_dropped_if_empty => shard.remove_from(folder)?,
                None => shard.open_in(folder)?.finish()?,
            }
        }
        let tally = serde_json::to_value(&part.tally).expect("a tally is plain data");
        self.record(
            index,
            Receipt { outputs: self.stamps(shard), omitted: part.omitted.clone(), tally },
        )
    }
}

impl Shard {
    fn key(&self) -> String {
        self.name.to_string_lossy().into_owned()
    }

    fn open_in(&self, folder: &Path) -> Result<Writer> {
        let path = folder.join(&self.name);
        let folder = path.parent().unwrap_or(folder);
        fs::create_dir_all(folder).map_err(Error::io("write", folder))?;
        Ok(Writer::new(Output::create(&path, [])?, self.layout, self.compression))
    }

    /// Removes what an earlier run may have made of it.
    fn remove_from(&self, folder: &Path) -> Result<()> {
        let path = folder.join(&self.name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(Error::io("write", &path)),
        }
    }
}
