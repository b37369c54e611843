//! An index's file.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{Index, Postings};
use crate::docs::Settings;
use crate::docs::records::{RecordCounts, Records};
use crate::docs::space::Space;
use crate::docs::terms::Rules;
use crate::input::Source;
use crate::store::{
    Container, ContainerWriter, FileProblem, Kind, Lineage, Output, Section, Strings, Tag,
};
use crate::{Error, Result, Runtime};

const KIND: Kind = Kind { tag: *b"docindex", name: "index", version: 1 };
const DESCRIPTION: Tag = *b"describe";

#[derive(Serialize, Deserialize)]
struct Description {
    settings: Settings,
    records: RecordCounts,
}

impl Index {
    /// Opens a saved index, and [verifies](Self::verify) it. A pipe, or `-` for standard input, is
    /// read into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_unverified(path)?.verified()
    }

    /// Opens it without reading all of it, so that damage may give wrong results.
    pub fn open_unverified(path: impl AsRef<Path>) -> Result<Self> {
        let (path, source) = (path.as_ref(), Source::of_path(path.as_ref()));
        if source.size().is_none() {
            let bytes = source.open(&Runtime::default())?.into_bytes()?;
            return Self::of_file(Container::of_bytes(bytes, source.name(), &KIND)?);
        }
        let file = File::open(path).map_err(Error::io("read", path))?;
        let file = Container::map(&file, path, &KIND)?;
        let lineage = Lineage::default();
        lineage.note(path, file.bytes());
        Ok(Self { lineage, ..Self::of_file(file)? })
    }

    /// The index whose file has these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::of_file(Container::of_bytes(bytes, Path::new("the index"), &KIND)?)?.verified()
    }

    fn verified(self) -> Result<Self> {
        self.verify(&Runtime::default()).map(|()| self)
    }

    /// Writes it, and finishes the output.
    ///
    /// An index that was [extended](Self::extended) does not replace the file that it came from if
    /// another writer has changed that since. That is [`FileProblem::Overtaken`](crate::store::FileProblem).
    pub fn save(&self, mut output: Output) -> Result<()> {
        output.keep_cached();
        self.lineage.save(output, |write| self.write(write))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        self.write(|bytes| {
            all.extend_from_slice(bytes);
            Ok(())
        })?;
        Ok(all)
    }

    /// Checks every byte of the file that it was opened from against its checksums.
    pub fn verify(&self, runtime: &Runtime) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), |file| file.verify(runtime))
    }

    pub(super) fn name(&self) -> &Path {
        self.file.as_ref().map_or(Path::new("the index"), Container::path)
    }

    fn write(&self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        // New checksums would hide any damage.
        if let Some(file) = &self.file {
            return write(file.bytes());
        }
        let Self { settings, records, space, postings, .. } = self;
        let description =
            Description { settings: settings.clone(), records: records.counts.clone() };
        let mut file = ContainerWriter::new(&KIND, write)?;
        file.add_json(DESCRIPTION, &description)?;
        for (tag, section) in [
            (b"spelling", Section::of(&self.spellings)),
            (b"wordindx", Section::of(&self.word_index)),
            (b"longword", Section::of(&self.long_words)),
            (b"idf\0\0\0\0\0", Section::of(&space.idf)),
            (b"ids\0\0\0\0\0", Section::of(&records.ids.text)),
            (b"idends\0\0", Section::of(&records.ids.ends)),
            (b"starts\0\0", Section::of(&space.starts)),
            (b"entries\0", Section::of(&space.entries)),
            (b"factors\0", Section::of(&space.factors)),
            (b"lists\0\0\0", Section::of(&postings.lists)),
            (b"postings", Section::of(&postings.documents)),
            (b"levels\0\0", Section::of(&postings.levels)),
            (b"columns\0", Section::of(&postings.columns)),
        ] {
            file.add(*tag, section)?;
        }
        file.finish()
    }

    fn of_file(file: Container) -> Result<Self> {
        let Description { settings, records } = file.read_json(DESCRIPTION)?;
        let space = Space {
            weighting: settings.weighting,
            starts: file.array(*b"starts\0\0")?,
            entries: file.array(*b"entries\0")?,
            idf: file.array(*b"idf\0\0\0\0\0")?,
            factors: file.array(*b"factors\0")?,
        };
        let word_index = file.array(*b"wordindx")?;
        let counts = [records.with_ids, records.documents, space.len() as u64];
        if word_index.is_empty() || !counts.is_sorted() || records.first_row > 1 {
            return Err(file.damaged("its parts do not fit together"));
        }
        Ok(Self {
            rules: Rules::of(&settings.analyzer)?,
            settings,
            records: Records {
                ids: Strings {
                    text: file.array(*b"ids\0\0\0\0\0")?,
                    ends: file.array(*b"idends\0\0")?,
                },
                fields: <Strings>::default().stored(),
                counts: records,
                runs: Vec::new(),
                files: Vec::new(),
            },
            spellings: file.array(*b"spelling")?,
            word_index,
            long_words: file.array(*b"longword")?,
            postings: Postings {
                rows: space.len(),
                lists: file.array(*b"lists\0\0\0")?,
                documents: file.array(*b"postings")?,
                levels: file.array(*b"levels\0\0")?,
                columns: file.array(*b"columns\0")?,
            },
            space,
            file: Some(file),
            lineage: Lineage::default(),
            spare: Mutex::default(),
        })
    }
}

/// What an index knows of the files that it came from, which must go with its bytes to another
/// process, or it could there undo what others have added.
pub fn lineage_of(index: &Index) -> Vec<u8> {
    index.lineage.to_bytes()
}

/// The index that had these bytes and this [lineage](lineage_of).
pub fn index_with_lineage(bytes: Vec<u8>, lineage: Option<&[u8]>) -> Result<Index> {
    let index = Index::from_bytes(bytes)?;
    let damaged = || FileProblem::Damaged("its lineage is unreadable").in_file(index.name());
    let lineage =
        lineage.map(|bytes| Lineage::from_bytes(bytes).ok_or_else(damaged)).transpose()?;
    Ok(Index { lineage: lineage.unwrap_or_default(), ..index })
}
