//! An aligner's file. It holds counts, from which the probabilities are worked out on opening.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::aligner::Model;
use super::classic::{Classic, OneWay, Settings};
use super::hmm::{Evidence, Hmm, JumpCounts, Words};
use super::{Algorithm, AlignOptions, Aligner, SIDES, SOURCE, TARGET, WordCount};
use crate::input::Source;
use crate::ragged::Ragged;
use crate::store::{Container, ContainerWriter, Kind, Output, Section, Tag};
use crate::text::{Tokenizer, Vocabulary, VocabularyBuilder};
use crate::{Result, Runtime};

const KIND: Kind = Kind { tag: *b"aligner\0", name: "alignment model", version: 1 };
const DESCRIPTION: Tag = *b"describe";
const MISMATCH: &str = "its parts do not fit together";

/// The tag of a section that each side, or each direction, has.
fn tag(name: &[u8; 7], side: usize) -> Tag {
    std::array::from_fn(|at| name.get(at).copied().unwrap_or(b'0' + side as u8))
}

#[derive(Serialize, Deserialize)]
struct Description {
    options: AlignOptions,
    tokenizer: Tokenizer,
    /// Those of each direction of Model 1 or the diagonal model that was trained.
    directions: [Option<Settings>; 2],
}

impl Aligner {
    /// Writes it, and finishes the output.
    pub fn save(&self, mut output: Output) -> Result<()> {
        self.write(|bytes| output.write(bytes))?;
        output.finish()
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        self.write(|bytes| {
            file.extend_from_slice(bytes);
            Ok(())
        })?;
        Ok(file)
    }

    /// Reads a file that [`save`](Self::save) wrote, or standard input for `-`, and checks all of it.
    pub fn open(path: impl AsRef<Path>, runtime: &Runtime) -> Result<Self> {
        let source = Source::of_path(path.as_ref());
        let mut stream = source.open(runtime)?.decompressed_by_content()?;
        // A corpus that was given by mistake need not be read to its end.
        let start = stream.peek(8)?;
        let bytes = if Container::recognizes(&start) { stream.into_bytes()? } else { start };
        Self::read(&Container::of_bytes(bytes, source.name(), &KIND)?, runtime)
    }

    /// From [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: Vec<u8>, runtime: &Runtime) -> Result<Self> {
        Self::read(&Container::of_bytes(bytes, Path::new("the model"), &KIND)?, runtime)
    }

    fn write(&self, write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut file = ContainerWriter::new(&KIND, write)?;
        let mut directions = [None, None];
        for (side, words) in self.vocabularies().into_iter().enumerate() {
            file.add(tag(b"words__", side), Section::of(&joined(words)))?;
            match &self.model {
                Model::Classic(model) => {
                    let Some(direction) = &model.directions[side] else { continue };
                    directions[side] = Some(direction.settings);
                    write_rows(&mut file, side, direction.rows.iter().map(Vec::as_slice))?;
                }
                Model::Hmm(model) => {
                    let Evidence { words, links, jumps } = &model.evidence;
                    file.add(tag(b"tokens_", side), Section::of(&words[side].occurrences))?;
                    let contexts = joined(words[side].contexts.view());
                    file.add(tag(b"context", side), Section::of(&contexts))?;
                    file.add(tag(b"jumps__", side), Section::of(&jumps[side].0.concat()))?;
                    if side == SOURCE {
                        write_rows(&mut file, side, links.rows())?;
                    }
                }
            }
        }
        let description =
            Description { options: self.options, tokenizer: self.tokenizer.clone(), directions };
        file.add_json(DESCRIPTION, &description)?;
        file.finish()
    }

    fn read(file: &Container, runtime: &Runtime) -> Result<Self> {
        let Description { options, tokenizer, directions } = file.read_json(DESCRIPTION)?;
        let [source, target] = SIDES.map(|side| read_words(file, tag(b"words__", side)));
        let vocabularies = [source?, target?];
        let sizes = vocabularies.each_ref().map(VocabularyBuilder::len);
        let model = if options.algorithm == Algorithm::Hmm {
            Model::Hmm(Box::new(Hmm::new(read_evidence(file, vocabularies)?, runtime)?))
        } else {
            let mut models = [None, None];
            for &given in options.direction.given() {
                let settings = directions[given]
                    .filter(|settings| settings.positions.is_sound() && settings.alpha >= 0.0);
                let settings = settings.ok_or_else(|| file.damaged(MISMATCH))?;
                // Two more ids stand for an unknown word and for NULL.
                let rows = read_rows(file, given, sizes[1 - given], sizes[given] + 2)?;
                let rows = rows.map(<[WordCount]>::to_vec).collect();
                models[given] = Some(OneWay::new(settings, rows, sizes[given], runtime)?);
            }
            Model::Classic(Box::new(Classic { vocabularies, directions: models }))
        };
        Ok(Self { options, tokenizer, model })
    }
}

fn joined(words: Vocabulary) -> Vec<u8> {
    words.words().flat_map(|word| word.iter().copied().chain([b'\n'])).collect()
}

fn read_words(file: &Container, tag: Tag) -> Result<VocabularyBuilder> {
    let text =
        str::from_utf8(file.read(tag)?).map_err(|_| file.damaged("its words are not text"))?;
    let mut words = VocabularyBuilder::default();
    for word in text.split_terminator('\n') {
        words.intern(word.as_bytes()).map_err(|problem| problem.in_file(file.path()))?;
    }
    Ok(words)
}

fn write_rows<'a>(
    file: &mut ContainerWriter<impl FnMut(&[u8]) -> Result<()>>,
    side: usize,
    rows: impl Iterator<Item = &'a [WordCount]>,
) -> Result<()> {
    let rows = Vec::from_iter(rows);
    let lengths = Vec::from_iter(rows.iter().map(|row| row.len() as u32));
    file.add(tag(b"lengths", side), Section::of(&lengths))?;
    file.add(tag(b"tallies", side), Section::of(&rows.concat())).map(drop)
}

/// So many rows, whose words are all below `words`.
fn read_rows(
    file: &Container,
    side: usize,
    rows: usize,
    words: usize,
) -> Result<impl Iterator<Item = &[WordCount]>> {
    let (lengths, mut counts) =
        (file.read::<u32>(tag(b"lengths", side))?, file.read::<WordCount>(tag(b"tallies", side))?);
    let is_sound = lengths.len() == rows
        && lengths.iter().map(|&length| u64::from(length)).sum::<u64>() == counts.len() as u64
        && counts
            .iter()
            .all(|entry| (entry.word as usize) < words && (0.0..1e15).contains(&entry.count));
    if !is_sound {
        return Err(file.damaged(MISMATCH));
    }
    Ok(lengths.iter().map_while(move |&length| counts.split_off(..length as usize)))
}

fn read_evidence(file: &Container, [source, target]: [VocabularyBuilder; 2]) -> Result<Evidence> {
    let mut links = Ragged::default();
    read_rows(file, SOURCE, source.len(), target.len())?
        .for_each(|row| links.push(row.iter().copied()));
    let words_of = |side, vocabulary| {
        let (occurrences, contexts) =
            (file.read(tag(b"tokens_", side))?, read_words(file, tag(b"context", side))?);
        Words::new(vocabulary, occurrences.to_vec(), contexts)
            .map_err(|problem| problem.in_file(file.path()))
    };
    let words = [words_of(SOURCE, source)?, words_of(TARGET, target)?];
    let mut jumps: [JumpCounts; 2] = Default::default();
    for given in SIDES {
        let mut rows = file.read(tag(b"jumps__", given))?;
        let sizes = JumpCounts::sizes([given, 1 - given].map(|side| words[side].contexts.len()));
        for (counts, size) in jumps[given].0.iter_mut().zip(sizes) {
            *counts = rows.split_off(..size).ok_or_else(|| file.damaged(MISMATCH))?.to_vec();
        }
    }
    Ok(Evidence { words, links, jumps })
}
