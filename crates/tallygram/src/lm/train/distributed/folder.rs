//! The shared folder: the job's settings, and one file for each task.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::words::{MappedWords, Outline, put_words};
use super::{Stage, TrainOptions};
use crate::input::{Input, InputOptions};
use crate::lm::ModelFormat;
use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::shard::Words;
use crate::lm::train::corpus::WordLists;
use crate::store::{Bundle, BundleWriter, Name};
use crate::text::VocabularyBuilder;
use crate::{Error, Result, Runtime};

const VERSION: Name = *b"vers";
const SETTINGS: Name = *b"sets";
/// The number rises with each change to what tasks store.
const OWN_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (tasks 2)");

/// Up to so many parts, one task adds up their words without help.
const MOST_UNMERGED_PARTS: usize = 16;

/// All that a task needs to be told.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    pub(super) options: TrainOptions,
    pub(super) has_word_list: bool,
    pub(super) format: ModelFormat,
    pub(super) parts: usize,
    pub(super) least_partitions: usize,
}

pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) settings: Settings,
    pub(super) options: TrainOptions,
    /// Stands for the whole text in errors.
    pub(super) text: Input,
    setup: Bundle,
}

impl Folder {
    /// The list of words, if there is one, is read now, so that no task needs its file.
    pub(super) fn create(path: &Path, settings: Settings, runtime: &Runtime) -> Result<Self> {
        let lists = WordLists::read(&settings.options, &Budget::new(runtime), runtime)?;
        Bundle::write(&path.join("settings"), |out| {
            out.put_json(VERSION, &OWN_VERSION)?;
            out.put_json(SETTINGS, &settings)?;
            lists.listed.map_or(Ok(()), |words| put_words(words.view(), out))
        })?;
        Self::open(path)
    }

    pub(super) fn open(path: &Path) -> Result<Self> {
        path.metadata().map_err(Error::io("reach the folder that all tasks must share,", path))?;
        let setup = Bundle::open(&path.join("settings"))?;
        let version: String = setup.get_json(VERSION)?;
        if version != OWN_VERSION {
            let reason = format!("tallygram {version} began the job, and this is {OWN_VERSION}");
            return Err(Error::option("worker", reason));
        }
        let settings: Settings = setup.get_json(SETTINGS)?;
        let text = Input::files(None::<&Path>, InputOptions::default())?;
        // The list itself has been read, and is in the folder.
        let vocabulary = settings.has_word_list.then(|| Input::text(""));
        let options = TrainOptions { vocabulary, ..settings.options.clone() };
        Ok(Self { path: path.to_owned(), options, settings, text, setup })
    }

    pub(super) fn word_lists(&self) -> Result<WordLists> {
        let list = || {
            let words = MappedWords::of(&self.setup)?;
            VocabularyBuilder::of_chosen(words.view(), (0..words.view().len() as u32).collect())
                .map_err(|problem| self.text.error(problem))
        };
        Ok(WordLists { listed: self.settings.has_word_list.then(list).transpose()?, allowed: None })
    }

    pub(super) fn task_count(&self, stage: Stage) -> Result<usize> {
        let parts = self.settings.parts;
        Ok(match stage {
            Stage::Read | Stage::Shuffle => parts,
            Stage::Merge if parts <= MOST_UNMERGED_PARTS => 0,
            Stage::Merge => parts.isqrt(),
            Stage::Vocabulary | Stage::Totals => 1,
            Stage::Pairs => Outline::load(self)?.split_partitions,
            Stage::Count | Stage::Estimate | Stage::Write => Outline::load(self)?.partitions,
        })
    }

    fn file(&self, stage: Stage, task: usize) -> PathBuf {
        self.path.join(format!("{stage}-{task}"))
    }

    /// Returns the size of the task's file.
    pub(super) fn write(
        &self,
        stage: Stage,
        task: usize,
        fill: impl FnOnce(&mut BundleWriter) -> Result<()>,
    ) -> Result<u64> {
        let tasks = self.task_count(stage)?;
        if task >= tasks {
            return Err(Error::option("task", format!("{stage} has {tasks}, so none is {task}")));
        }
        Bundle::write(&self.file(stage, task), fill)?;
        self.size_of(stage, task)
    }

    pub(super) fn read(&self, stage: Stage, task: usize) -> Result<Bundle> {
        Bundle::open(&self.file(stage, task))
    }

    /// Visits the files of some tasks in turn.
    pub(super) fn read_each(
        &self,
        stage: Stage,
        tasks: Range<usize>,
        runtime: &Runtime,
        mut visit: impl FnMut(&Bundle) -> Result<()>,
    ) -> Result<()> {
        tasks.into_iter().try_for_each(|task| {
            runtime.check_interrupted()?;
            visit(&self.read(stage, task)?)
        })
    }

    pub(super) fn size_of(&self, stage: Stage, task: usize) -> Result<u64> {
        let path = self.file(stage, task);
        path.metadata().map(|file| file.len()).map_err(Error::io("find a task's result,", &path))
    }

    /// Of all its files. One that goes meanwhile is the draft of a task that ran twice.
    pub(super) fn size(&self) -> Result<u64> {
        let files = self.path.read_dir().map_err(Error::io("read", &self.path))?;
        Ok(files.filter_map(|file| file.ok()?.metadata().ok()).map(|file| file.len()).sum())
    }

    pub(super) fn remove_one(&self, stage: Stage, task: usize) -> Result<()> {
        let path = self.file(stage, task);
        fs::remove_file(&path).map_err(Error::io("remove", &path))
    }

    pub(super) fn remove(&self, stage: Stage, runtime: &Runtime) -> Result<()> {
        let remove = |(): &mut (), task| self.remove_one(stage, task);
        runtime.unordered(0..self.task_count(stage)?, remove).map(drop)
    }
}

/// One of `count` runs of about equal length that together make `0..all`.
pub(super) fn share(all: usize, index: usize, count: usize) -> Range<usize> {
    all * index / count..all * (index + 1) / count
}
