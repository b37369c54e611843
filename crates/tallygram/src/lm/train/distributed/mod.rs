//! The stages of training as tasks that any process can run, with files between them.
//!
//! No estimation is done here: a task loads tapes, calls the stage that threads call on one
//! machine, and stores tapes. Who runs a task, and when, is for the caller's scheduler.

mod counting;
mod estimating;
mod folder;
mod reading;
mod stage;
mod words;
mod writing;

use std::num::NonZero;
use std::path::Path;

use folder::{Folder, Settings};
use reading::put_seen;
pub use stage::Stage;
use tempfile::TempDir;
use words::Settled;

use super::{TrainOptions, TrainSummary};
use crate::input::Input;
use crate::lm::{Description, ModelFormat, Smoothing};
use crate::store::Output;
use crate::text::Tokenizer;
use crate::{Error, Result, Runtime};

/// How the work is divided. The model does not depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Division {
    /// How many parts the text comes in. Each is read by one task.
    pub parts: NonZero<usize>,
    /// How many tasks count, estimate and write. A large text gets more, and a small one fewer.
    pub partitions: NonZero<usize>,
}

/// Training that is spread over processes which share a folder, on any number of machines.
///
/// The model has the same bytes as that of [`Ngrams::train`](crate::lm::Ngrams::train). A stage's
/// tasks can run at once. Each writes one file, whole or not at all, so a task can be killed and
/// run again, or run twice. Dropping this removes the folder.
///
/// ```
/// use tallygram::lm::{Division, ModelFormat, SpreadTraining, TrainOptions};
/// use tallygram::{Runtime, input::Input, store::Output};
///
/// # let shared = tempfile::tempdir().unwrap();
/// # let shared = shared.path();
/// let (texts, runtime) = (["the cat sat", "the dog sat"], Runtime::default());
/// let two = 2.try_into().unwrap();
/// let division = Division { parts: two, partitions: two };
/// let (options, format) = (TrainOptions::default(), ModelFormat::Tgm);
/// let mut training = SpreadTraining::begin(shared, &options, format, division, &runtime)?;
///
/// // Each call in these loops could be made on another machine.
/// for (part, text) in texts.into_iter().enumerate() {
///     SpreadTraining::read(training.folder(), part, &Input::text(text), &runtime)?;
/// }
/// while let Some((stage, tasks)) = training.next_stage(&runtime)? {
///     for task in 0..tasks {
///         SpreadTraining::run(training.folder(), stage, task, &runtime)?;
///     }
/// }
/// let (_, summary) = training.finish(Output::create(&shared.join("model.tgm"), [])?, &runtime)?;
/// assert_eq!(summary.sentences, 2);
/// # Ok::<(), tallygram::Error>(())
/// ```
pub struct SpreadTraining {
    folder: Folder,
    /// The one whose tasks are being run, with their number.
    current: Option<(Stage, usize)>,
    peak_bytes: u64,
    _removes_folder: TempDir,
}

impl SpreadTraining {
    /// Makes a hidden folder in `shared_dir`, which must have the same path for every task.
    ///
    /// An estimator that [needs tuning](crate::lm::Estimator::needs_tuning) is refused, and so
    /// is [`lmplz`](TrainOptions::lmplz).
    pub fn begin(
        shared_dir: &Path,
        options: &TrainOptions,
        format: ModelFormat,
        division: Division,
        runtime: &Runtime,
    ) -> Result<Self> {
        options.check()?;
        check_distributable(options)?;
        if matches!(format, ModelFormat::Arpa(_)) {
            options.check_arpa_form().map_err(|problem| problem.in_file("the model".as_ref()))?;
        }
        let own = tempfile::Builder::new().prefix(".tallygram-").tempdir_in(shared_dir);
        let own = own.map_err(Error::io("make a folder in", shared_dir))?;
        let settings = Settings {
            options: options.clone(),
            has_word_list: options.vocabulary.is_some(),
            format,
            parts: division.parts.get(),
            least_partitions: division.partitions.get(),
        };
        let folder = Folder::create(own.path(), settings, runtime)?;
        let current = Some((Stage::Read, division.parts.get()));
        Ok(Self { folder, current, peak_bytes: 0, _removes_folder: own })
    }

    /// What tasks must be given.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// How the job in a folder cuts its text.
    pub fn tokenizer(folder: &Path) -> Result<Tokenizer> {
        Folder::open(folder).map(|folder| folder.options.tokenizer)
    }

    /// The task of the first stage: reads one part of the text. Returns how many bytes it wrote.
    pub fn read(folder: &Path, part: usize, text: &Input, runtime: &Runtime) -> Result<u64> {
        let folder = Folder::open(folder)?;

        folder.write(Stage::Read, part, |out| put_seen(reading::read(&folder, text, runtime)?, out))
    }

    /// A task of any later stage. Returns how many bytes it wrote.
    pub fn run(folder: &Path, stage: Stage, task: usize, runtime: &Runtime) -> Result<u64> {
        let folder = &Folder::open(folder)?;
        let settled = || Settled::load(folder, runtime);
        folder.write(stage, task, |out| match stage {
            Stage::Read => Err(Error::option("stage", "reading needs a text")),
            Stage::Merge => put_seen(reading::merge(folder, task, runtime)?, out),
            Stage::Vocabulary => reading::settle(folder, out, runtime),
            Stage::Shuffle => counting::shuffle(&settled()?, task, out),
            Stage::Count => counting::count(&settled()?, task, out),
            Stage::Pairs => counting::merge_pairs(&settled()?, task, out),
            Stage::Totals => estimating::sum_totals(&settled()?, out),
            Stage::Estimate => estimating::estimate(&settled()?, task, out),
            Stage::Write => writing::write_pieces(&settled()?, task, out),
        })
    }

    /// To be called when every task of a stage has ended. Removes the files that are spent, and
    /// returns the next stage with its number of tasks, or nothing if it is time to finish.
    pub fn next_stage(&mut self, runtime: &Runtime) -> Result<Option<(Stage, usize)>> {
        while let Some((stage, tasks)) = self.current {
            for task in 0..tasks {
                self.folder.size_of(stage, task)?;
            }
            self.peak_bytes = self.peak_bytes.max(self.folder.size()?);
            for &spent in stage.last_to_read() {
                self.folder.remove(spent, runtime)?;
            }
            let sized = |next| self.folder.task_count(next).map(|tasks| (next, tasks));
            self.current = stage.next().map(sized).transpose()?;
            if self.current.is_some_and(|(_, tasks)| tasks > 0) {
                break;
            }
        }
        Ok(self.current)
    }

    /// Joins the pieces of the model, and finishes the output. The summary's `scratch_bytes` is
    /// the most that the folder held.
    pub fn finish(self, output: Output, runtime: &Runtime) -> Result<(Description, TrainSummary)> {
        if let Some((stage, _)) = self.current {
            return Err(Error::option("stage", format!("{stage} has not ended")));
        }
        let (description, summary) = writing::join(&Settled::load(&self.folder, runtime)?, output)?;
        summary.note_surprises(runtime);
        Ok((description, TrainSummary { scratch_bytes: self.peak_bytes, ..summary }))
    }
}

/// Tuning looks a held-out text up in a whole model of counts, which no task has.
fn check_distributable(options: &TrainOptions) -> Result<()> {
    let (option, remedy) = match options.estimator.smoothing {
        _ if options.lmplz.is_some() => {
            return Err(Error::option("lmplz", "its rules are for one machine only"));
        }
        _ if !options.estimator.needs_tuning() => return Ok(()),
        Smoothing::HeldOut => ("smoothing", "Choose another than held-out"),
        Smoothing::Dirichlet => ("strength", "Give one, such as that of a model of a sample"),
        _ => ("alpha", "Give one, such as that of a model of a sample"),
    };
    Err(Error::option(option, format!("tuning cannot be spread over a cluster. {remedy}")))
}
