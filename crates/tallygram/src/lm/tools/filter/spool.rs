//! The figures of every record on disk, between the pass that scores and the pass that writes.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

use super::ranks::Place;
use super::{Figures, Filter};
use crate::input::InputProblem;
use crate::input::{Input, Reader};
use crate::records::{Job, divided, fingerprint, stamp};
use crate::store::Output;
use crate::{Error, Result, Runtime, Unit};

/// The hidden folder, among the shards, in which a killed run leaves the figures that it has.
const FOLDER: &str = ".tallygram-scores";
const SCAN_RECORDS: usize = 1 << 14;

pub(super) enum Spool {
    /// Of the whole input, without a name.
    Whole { file: File, folder: PathBuf },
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
        let (destination, names) = (job.destination(), job.added_names());
        runtime.start("Scoring", destination.input().size(), Unit::Bytes);
        let score = |input: &Input,
                     runtime: &Runtime,
                     write: &mut (dyn FnMut(&[u8]) -> Result<()> + Send)| {
            // With the names, a clash is found now, and not after all the scoring.
            let reader = Reader::within_stage(input, runtime).with_records(&names);
            reader.keeping(Default::default()).for_each_block(
                |gauges, block, figures| {
                    filter.measure_block(gauges, block.decoded(), figures);
                    Ok(())
                },
                |figures: &mut Vec<Figures>| write(bytemuck::cast_slice(figures)),
            )
        };
        let Some(folder) = destination.folder().map(|folder| folder.join(FOLDER)) else {
            let folder = runtime.scratch_dir();
            let mut file = tempfile::tempfile_in(&folder).map_err(failed(&folder))?;
            score(destination.input(), runtime, &mut |bytes| {
                file.write_all(bytes).map_err(failed(&folder))
            })?;
            return Ok(Self::Whole { file, folder });
        };
        std::fs::create_dir_all(&folder).map_err(failed(&folder))?;
        let parts = destination.parts();
        let paths = Vec::from_iter(parts.iter().map(|part| {
            let path = part.sources()[0].name();
            folder.join(fingerprint((
                models,
                part.options(),
                path.canonicalize().ok(),
                stamp(path),
            )))
        }));
        job.prepare_elsewhere("Scoring", (0..paths.len()).filter(|&part| !paths[part].exists()))?;
        let (outer, inner) = divided(runtime, parts.len());
        outer.unordered(parts.iter().zip(&paths), |(): &mut (), (part, path)| {
            if path.exists() {
                runtime.advance(part.size().unwrap_or(0));
                return Ok(());
            }
            let mut output = Output::create(path, [])?;
            output.keep_cached();
            score(part, &inner, &mut |bytes| output.write(bytes))?;
            output.finish()
        })?;
        Ok(Self::Shards { paths, folder })
    }

    /// Shows every record's figures, in order.
    pub(super) fn scan(
        &self,
        runtime: &Runtime,
        mut visit: impl FnMut(Figures, Place),
    ) -> Result<()> {
        let parts = if let Self::Shards { paths, .. } = self { paths.len() } else { 1 };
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
        let bytes = self.with_file(part, File::metadata).map_err(failed(self.folder()))?.len();
        Ok(bytes / size_of::<Figures>() as u64)
    }

    /// Replaces `figures` by those of so many records from a place on.
    pub(super) fn read(
        &self,
        (part, start): Place,
        count: usize,
        figures: &mut Vec<Figures>,
    ) -> Result<()> {
        figures.resize(count, Figures::default());
        let (offset, bytes) =
            (start * size_of::<Figures>() as u64, bytemuck::cast_slice_mut(figures));
        self.with_file(part, |file| file.read_exact_at(offset, bytes)).map_err(|error| match error
            .kind()
        {
            io::ErrorKind::UnexpectedEof => {
                InputProblem::InputChanged.in_file(Path::new("the input"))
            }
            _ => failed(self.folder())(error),
        })
    }

    /// There can be more shards than a process may keep open.
    fn with_file<T>(
        &self,
        part: usize,
        work: impl FnOnce(&File) -> io::Result<T>,
    ) -> io::Result<T> {
        match self {
            Self::Whole { file, .. } => work(file),
            Self::Shards { paths, .. } => work(&File::open(&paths[part])?),
        }
    }

    fn folder(&self) -> &Path {
        let (Self::Whole { folder, .. } | Self::Shards { folder, .. }) = self;
        folder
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
