//! An input file by file, and an input that can be read again.

use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::steady::Version;
use super::{Compression, Format, Input, InputOptions, Source, Stream};
use crate::{Error, Result, Runtime, Unit};

const FILES_PER_TASK: usize = 256;

impl Input {
    /// Whether a table among its files has a byte-order mark, is not UTF-8 or is a workbook. Pipes
    /// are not looked at.
    pub(crate) fn has_marked_table(&self) -> bool {
        self.sources.iter().any(|source| match self.options.format_of(source) {
            Format::Csv | Format::Tsv => self.glance(source).is_some_and(|it| !it.is_plain_utf8),
            format => format == Format::Workbook,
        })
    }

    /// Whether one of its files is a JSON array.
    pub(crate) fn is_array(&self, source: &Source) -> bool {
        self.options.format_of(source) == Format::JsonLines
            && self.glance(source).is_some_and(|mut text| text.holds_array().unwrap_or(false))
    }

    /// A file's text, unless it is a pipe or has a fault, which reading will report.
    fn glance(&self, source: &Source) -> Option<Stream> {
        let bytes = source.size().and_then(|_| source.open(&Runtime::default()).ok())?;
        let bytes = bytes.decompressed(self.options.compression_of(source)).ok()?;
        bytes.decoded(self.options.encoding).ok()
    }

    /// The columns that only the names of its folders hold, as `lang=en` holds `lang`.
    pub(crate) fn partition_columns(&self) -> BTreeSet<String> {
        if !self.paths().any(|path| path.as_os_str().as_encoded_bytes().contains(&b'=')) {
            return BTreeSet::new();
        }
        let (paths, own) = (self.relative_paths(), self.column_names().unwrap_or_default());
        let folders = paths.iter().flatten().filter_map(|path| path.parent()).flatten();
        let names = folders.filter_map(|name| Some(name.to_str()?.split_once('=')?.0.to_owned()));
        names.filter(|name| !own.contains(name)).collect()
    }

    /// The same input, to be read any number of times. Every reading gives the same text or an
    /// error: a file must stay as it is now, and a pipe is copied to a nameless file in the
    /// runtime's scratch folder.
    pub fn replayable(&self, runtime: &Runtime) -> Result<Self> {
        let versions = self.for_each_source(runtime, |source| match source {
            Source::File(path, None) => Version::of(&path.metadata().ok()?),
            _ => None,
        });
        let replayable = |(source, version): (&Source, _)| match (source, version) {
            (Source::File(path, _), Some(version)) => Ok(Source::File(path.clone(), Some(version))),
            _ if source.size().is_some() => Ok(source.clone()),
            _ => {
                runtime.start("Reading", None, Unit::Bytes);
                let file = Arc::new(source.open(runtime)?.spooled()?);
                Ok(Source::Spooled { file, original: Box::new(source.clone()) })
            }
        };
        let sources = self.sources.iter().zip(versions).map(replayable).collect::<Result<_>>()?;
        Ok(Self { folders: self.folders.clone(), ..self.with_sources(sources) })
    }

    /// What `look` finds out about each file. Many files are looked at on all threads.
    #[track_caller]
    pub(crate) fn for_each_source<T: Send>(
        &self,
        runtime: &Runtime,
        look: impl Fn(&Source) -> T + Sync,
    ) -> Vec<T> {
        let steady = Runtime { progress: None, ..runtime.clone() };
        let look = |sources: &[Source]| Ok(Vec::from_iter(sources.iter().map(&look)));
        let found = steady.map(self.sources.chunks(FILES_PER_TASK), look);
        found.expect("nothing can interrupt it").into_iter().flatten().collect()
    }

    /// The same files, read in another way.
    pub(crate) fn with_options(&self, options: InputOptions) -> Self {
        Self { options, ..self.clone() }
    }

    pub(crate) fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub(crate) fn options(&self) -> &InputOptions {
        &self.options
    }

    /// The folders that were given, whose files are among the sources.
    pub(crate) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Its length as stored, unless it has a pipe.
    pub(crate) fn size(&self) -> Option<u64> {
        self.sources.iter().map(Source::size).sum()
    }

    /// The path of each file below the deepest folder that holds all that was given.
    pub(crate) fn relative_paths(&self) -> Result<Vec<PathBuf>> {
        let absolute = |path: &Path| {
            let path = std::path::absolute(path).map_err(Error::io("read", path))?;
            // A `..` would lead a shard out of its folder.
            Ok(path.components().fold(PathBuf::new(), |mut path, part| {
                match part {
                    Component::ParentDir => _ = path.pop(),
                    _ => path.push(part),
                }
                path
            }))
        };
        let files = self.sources.iter().map(|source| match source {
            Source::File(path, _) if source.size().is_some() => absolute(path),
            _ => Err(Error::option(
                "output",
                "a pipe cannot become a shard of a folder. Name a file",
            )),
        });
        let files = files.collect::<Result<Vec<_>>>()?;
        let folders = self.folders.iter().map(|path| absolute(path)).collect::<Result<Vec<_>>>()?;
        let holders =
            files.iter().filter_map(|file| file.parent()).chain(folders.iter().map(|f| &**f));
        let root = holders.reduce(|root, other| {
            root.ancestors().find(|root| other.starts_with(root)).unwrap_or(Path::new(""))
        });
        let depth = root.map_or(0, |root| root.components().count());
        let is_name = |part: &Component| matches!(part, Component::Normal(_));
        Ok(files
            .iter()
            .map(|file| file.components().skip(depth).filter(is_name).collect())
            .collect())
    }
}

impl InputOptions {
    /// What a folder's journal knows them by. An option that is not named here counts only where
    /// it is set, so that adding one does not make finished shards stale.
    pub(crate) fn identity(&self) -> impl Debug {
        let Self { format, compression, field, encoding, skip_invalid, quoting, .. } = self.clone();
        let named =
            Self { format, compression, field, encoding, skip_invalid, quoting, ..Self::default() };
        let [all, of_named] = [self, &named].map(|options| serde_json::to_string(options).ok());
        let others = all.filter(|all| Some(all) != of_named.as_ref()).unwrap_or_default();
        // Journals on disk hold hashes of exactly this text.
        fmt::from_fn(move |f| {
            write!(
                f,
                "InputOptions {{ format: {format:?}, compression: {compression:?}, field: {:?}, \
                 encoding: Encoding(Encoding {{ name: {:?}, .. }}), \
                 skip_invalid: {skip_invalid}, quoting: {quoting} }}{others}",
                named.field, encoding.0
            )
        })
    }

    pub(crate) fn format_of(&self, source: &Source) -> Format {
        self.format.unwrap_or_else(|| Format::of_path(source.name()))
    }

    pub(crate) fn compression_of(&self, source: &Source) -> Compression {
        self.compression.unwrap_or_else(|| Compression::of_path(source.name()))
    }
}
