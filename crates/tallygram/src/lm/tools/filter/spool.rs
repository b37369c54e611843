//! The figures of every record on disk, between the pass that scores and the pass that writes.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use positioned_io::ReadAt;

use super::ranks::Place;
use super::{Figures, Filter};
use crate::input::{Block, InputProblem, Keeps, Reader};
use crate::records::{Job, fingerprint, stamp};
use crate::store::Output;
use crate::{Error, Result, Runtime};

/// The hidden folder, among the shards, in which a killed run leaves the figures that it has.
const FOLDER: &str = ".tallygram-scores";
const SCAN_RECORDS: usize = 1 << 14;
const FIGURES_BYTES: u64 = size_of::<Figures>() as u64;

pub(super) enum Spool {
    /// Of the whole input, without a name. `starts` has the records before each file, and in all.
    Whole { file: File, starts: Vec<u64>, folder: PathBuf },
    /// Of each shard, under a name that stands for the models and for the input file as it is.
    Shards { paths: Vec<PathBuf>, folder: PathBuf },
}

impl Spool {
    /// Scores the job's input, except where an earlier run under the same `models` has.
    pub(super) fn fill(
        filter: &Filter,
        models: &str,
        job: &Job,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (input, names) = (job.destination().input(), job.added_names());
        // With the names, a clash is found now, and not after all the scoring.
        let reader = || {
            let mut reader = Reader::new(input, runtime, "Scoring").with_records(&names);
            // The pass that writes gives them, for all the files.
            reader.notes = false;
            reader.keeping(Keeps::default())
        };
        let score = |gauges: &mut _, block: &Block, (file, figures): &mut (usize, Vec<Figures>)| {
            *file = block.file;
            filter.measure_block(gauges, block.decoded(), figures);
            Ok(())
        };
        let Some(folder) = job.destination().folder().map(|folder| folder.join(FOLDER)) else {
            let (folder, mut starts) = (runtime.scratch_dir(), vec![0; input.sources().len() + 1]);
            let mut file = tempfile::tempfile_in(&folder).map_err(failed(&folder))?;
            reader().for_each_block(score, |(part, figures)| {
                starts[*part + 1] += figures.len() as u64;
                file.write_all(bytemuck::cast_slice(figures)).map_err(failed(&folder))
            })?;
            (1..starts.len()).for_each(|part| starts[part] += starts[part - 1]);
            return Ok(Self::Whole { file, starts, folder });
        };
        let paths = input.for_each_source(runtime, |source| {
            let (path, options) = (source.name(), input.options().identity());
            folder.join(fingerprint((models, options, path.canonicalize().ok(), stamp(path))))
        });
        // NFS would remember that a name was not found, even once another machine has made it.
        let listed = std::fs::create_dir_all(&folder).and_then(|()| folder.read_dir());
        let there = HashSet::<_>::from_iter(
            listed.map_err(failed(&folder))?.flatten().map(|file| file.path()),
        );
        let left = Vec::from_iter((0..paths.len()).filter(|&part| !there.contains(&paths[part])));
        if !job.prepare_elsewhere("Scoring", &left)? {
            let outputs = Vec::from_iter(paths.iter().map(|_| Mutex::new(None)));
            let score =
                |gauges: &mut _, block: &mut Block, result: &mut _| score(gauges, block, result);
            reader().of_files(left, false).run(score, |part, result, _| {
                let mut open = outputs[part].lock().unwrap();
                let mut output =
                    open.take().map_or_else(|| Output::create(&paths[part], []), Ok)?;
                output.keep_cached();
                let Some((_, figures)) = result else { return output.finish() };
                open.insert(output).write(bytemuck::cast_slice(figures))
            })?;
        }
        Ok(Self::Shards { paths, folder })
    }

    /// Shows every record's figures, in order.
    pub(super) fn scan(
        &self,
        runtime: &Runtime,
        mut visit: impl FnMut(Figures, Place),
    ) -> Result<()> {
        let parts = match self {
            Self::Whole { starts, .. } => starts.len() - 1,
            Self::Shards { paths, .. } => paths.len(),
        };
        let mut figures = Vec::new();
        for part in 0..parts {
            let count = self.len(part)?;
            for start in (0..count).step_by(SCAN_RECORDS) {
                runtime.check_interrupted()?;
                let length = (count - start).min(SCAN_RECORDS as u64) as usize;
                self.read((part, start), length, &mut figures)?;
                (start..).zip(&figures).for_each(|(index, &figures)| visit(figures, (part, index)));
            }
        }
        Ok(())
    }

    fn len(&self, part: usize) -> Result<u64> {
        match self {
            Self::Whole { starts, .. } => Ok(starts[part + 1] - starts[part]),
            Self::Shards { paths, folder } => {
                Ok(paths[part].metadata().map_err(failed(folder))?.len() / FIGURES_BYTES)
            }
        }
    }

    /// Replaces `figures` by those of so many records from a place on.
    pub(super) fn read(
        &self,
        (part, start): Place,
        count: usize,
        figures: &mut Vec<Figures>,
    ) -> Result<()> {
        figures.resize(count, Figures::default());
        let bytes = bytemuck::cast_slice_mut(figures);
        let (read, folder) = match self {
            Self::Whole { file, starts, folder } => {
                (file.read_exact_at((starts[part] + start) * FIGURES_BYTES, bytes), folder)
            }
            // There can be more shards than a process may keep open.
            Self::Shards { paths, folder } => {
                let file = File::open(&paths[part]);
                (file.and_then(|file| file.read_exact_at(start * FIGURES_BYTES, bytes)), folder)
            }
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                InputProblem::InputChanged.in_file("the input".as_ref())
            }
            _ => failed(folder)(error),
        })
    }

    /// Removes what any run left in a folder of shards.
    pub(super) fn remove_from(shards: &Path) -> Result<()> {
        let folder = shards.join(FOLDER);
        if folder.exists() {
            std::fs::remove_dir_all(&folder).map_err(failed(&folder))
        } else {
            Ok(())
        }
    }
}

fn failed(folder: &Path) -> impl Fn(io::Error) -> Error {
    Error::io("use scratch space in", folder)
}
