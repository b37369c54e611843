//! An open binary.

use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::header::{Header, Structure};
use super::ids::{Ids, hash_of, hash_of_span};
use super::probing::Probing;
use super::search::Search;
use super::trie::Trie;
use crate::Result;
use crate::lm::ngrams::sentences::{MARKERS, marker_vocabulary};
use crate::lm::{Description, END_ID, ModelProblem, START_ID, UNKNOWN_ID};
use crate::runtime::Memo;
use crate::store::{Ends, FileProblem};
use crate::text::{Span, Tokenizer, UNKNOWN, Vocabulary, VocabularyBuilder};

/// Words whose cache misses overlap.
const BATCH: usize = 64;

pub(crate) enum Tables {
    Probing(Probing),
    Trie(Trie),
}

/// Evaluates `$body` with `$search` as whichever [`Search`] the [`Tables`] are.
macro_rules! with_search {
    ($tables:expr, $search:ident => $body:expr) => {
        match $tables {
            $crate::lm::format::kenlm::Tables::Probing($search) => $body,
            $crate::lm::format::kenlm::Tables::Trie($search) => $body,
        }
    };
}
pub(crate) use with_search;

impl Tables {
    pub(super) fn lay_out(header: &Header) -> Self {
        match header.structure {
            Structure::Probing { rest_costs } => {
                Self::Probing(Probing::lay_out(header, rest_costs))
            }
            Structure::Trie { quantization, pointer_bits } => {
                Self::Trie(Trie::lay_out(header, quantization, pointer_bits))
            }
        }
    }

    pub(super) fn end(&self) -> usize {
        with_search!(self, search => search.end)
    }
}

pub(crate) struct Binary {
    pub(crate) file: Bytes,
    pub(crate) ends: Ends,
    pub(crate) path: PathBuf,
    pub(crate) tables: Tables,
    pub(crate) ids: Ids,
    pub(super) header: Header,
    /// Scoring needs only the words' hashes, so their spellings are read when first asked for.
    /// They are the markers alone, and `false`, if that fails.
    spellings: Memo<(VocabularyBuilder, bool)>,
}

impl Binary {
    pub(crate) fn open(file: Bytes, path: &Path) -> Result<Self> {
        let (header, tables, ids) = read_outline(&file).map_err(|problem| problem.in_file(path))?;
        let (ends, path) = (Ends::of(&file), path.to_owned());
        Ok(Self { file, ends, path, tables, ids, header, spellings: Memo::new() })
    }

    pub(crate) fn structure(&self) -> Structure {
        self.header.structure
    }

    pub(crate) fn description(&self) -> Description {
        let mut ngrams = self.header.counts.clone();
        ngrams[0] = self.ids.ours.into();
        let quantized = matches!(self.structure(), Structure::Trie { quantization: Some(_), .. });
        Description { quantized, ..Description::new(ngrams, Tokenizer::default()) }
    }

    #[inline]
    pub(crate) fn word_id(&self, word: &[u8]) -> u32 {
        match with_search!(&self.tables, search => search.word(&self.file, hash_of(word))) {
            Some(id) => self.ids.of_file(id),
            None => marker_id(word),
        }
    }

    /// Replaces `ids` by the id of each span of the text.
    pub(crate) fn find_all(&self, text: &[u8], spans: &[Span], ids: &mut Vec<u32>) {
        ids.resize(spans.len(), 0);
        let mut hashes = [0; BATCH];
        for (spans, ids) in spans.chunks(BATCH).zip(ids.chunks_mut(BATCH)) {
            let hashes = &mut hashes[..spans.len()];
            hashes.iter_mut().zip(spans).for_each(|(hash, &span)| *hash = hash_of_span(text, span));
            with_search!(&self.tables, search => search.words(&self.file, hashes, ids));
            ids.iter_mut().for_each(|id| *id = self.ids.of_file(*id));
        }
        if self.ids.lacks_a_marker() {
            for (id, span) in ids.iter_mut().zip(spans).filter(|(id, _)| **id == UNKNOWN_ID) {
                *id = marker_id(span.of(text));
            }
        }
    }

    /// The markers alone, if [`check_spellings`](Self::check_spellings) fails.
    pub(crate) fn vocabulary(&self) -> Vocabulary<'_> {
        self.spellings().0.view()
    }

    /// Its words as the file spells them, unchecked. There are none if it keeps only their hashes.
    pub(crate) fn stored_words(&self) -> impl Iterator<Item = (u32, &[u8])> {
        let stored = if self.header.has_words { &self.file[self.tables.end()..] } else { &[] };
        let mut start = 0;
        let words = memchr::memchr_iter(0, stored)
            .map(move |end| &stored[std::mem::replace(&mut start, end + 1)..end]);
        (0..self.header.counts[0] as u32).zip(words).map(|(id, word)| (self.ids.of_file(id), word))
    }

    pub(crate) fn check_spellings(&self) -> Result<()> {
        let problem: crate::Problem = match self.spellings() {
            (_, true) => return Ok(()),
            _ if self.header.has_words => {
                FileProblem::Damaged("its words do not match their hashes").into()
            }
            _ => ModelProblem::KenlmWithoutWords.into(),
        };
        Err(problem.in_file(&self.path))
    }

    pub(crate) fn has_spellings(&self) -> bool {
        self.spellings().1
    }

    fn spellings(&self) -> &(VocabularyBuilder, bool) {
        self.spellings.get_or_init(|| match self.read_spellings() {
            Some(words) => (words, true),
            None => (marker_vocabulary(MARKERS.len()), false),
        })
    }

    fn read_spellings(&self) -> Option<VocabularyBuilder> {
        let stored = self.file[self.tables.end()..].strip_suffix(b"\0")?;
        let mut vocabulary = marker_vocabulary(self.ids.ours as usize);
        for (their_id, word) in (0..).zip(stored.split(|&byte| byte == 0)) {
            let found = self.ids.to_file(self.word_id(word));
            let is_repeat = match &self.tables {
                _ if found == their_id => false,
                Tables::Trie(trie) if trie.word_found_for(&self.file, their_id) == found => true,
                Tables::Probing(_) if (1..their_id).contains(&found) => true,
                _ => return None,
            };
            // No text leads to such an id, and the space keeps any from matching its spelling.
            let repeat =
                is_repeat.then(|| [word, format!(" (again, as {their_id})").as_bytes()].concat());
            if self.ids.to_file(vocabulary.intern(repeat.as_deref().unwrap_or(word)).ok()?)
                != their_id
            {
                return None;
            }
        }
        (vocabulary.len() == self.ids.ours as usize).then_some(vocabulary)
    }
}

/// The id of a word that the file lacks. The markers have theirs in every model.
fn marker_id(word: &[u8]) -> u32 {
    MARKERS.iter().position(|marker| marker.as_bytes() == word).map_or(UNKNOWN_ID, |id| id as u32)
}

fn read_outline(file: &[u8]) -> Result<(Header, Tables, Ids), crate::Problem> {
    let mut header = Header::parse(file)?;
    let tables = match header.structure {
        Structure::Probing { .. } => Tables::lay_out(&header),
        Structure::Trie { quantization, pointer_bits } => {
            Tables::Trie(Trie::open(file, &mut header, quantization, pointer_bits)?)
        }
    };
    let stored = file.get(tables.end()..).ok_or(FileProblem::Truncated)?;
    if header.has_words && (stored.len() <= UNKNOWN.len() || !stored.ends_with(b"\0")) {
        return Err(FileProblem::Truncated.into());
    }
    let words = match &tables {
        Tables::Probing(probing) => probing.word_count(file),
        Tables::Trie(trie) => trie.word_count(),
    };
    let is_sound = (1..=header.counts[0] + 1).contains(&words)
        && (!header.has_words || stored.starts_with(UNKNOWN.as_bytes()));
    let [start, end] = [START_ID, END_ID].map(|marker| {
        let hash = hash_of(MARKERS[marker as usize].as_bytes());
        with_search!(&tables, search => search.word(file, hash))
    });
    let ids = is_sound.then(|| Ids::new(words as u32, start, end)).flatten();
    Ok((header, tables, ids.ok_or(FileProblem::Damaged("its parts do not fit together"))?))
}
