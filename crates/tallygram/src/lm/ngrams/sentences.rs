//! Text to sentences of word ids: the one rule that training and scoring share.

use crate::lm::{END_ID, START_ID, UNKNOWN_ID};
use crate::text::{
    SENTENCE_END, SENTENCE_START, Separators, Span, Split, UNKNOWN, VocabularyBuilder,
};

/// The words that every model has, in the order of their ids.
pub(crate) const MARKERS: [&str; 3] = [UNKNOWN, SENTENCE_START, SENTENCE_END];

/// A vocabulary of the markers alone, with room for `words` in all.
pub(crate) fn marker_vocabulary(words: usize) -> VocabularyBuilder {
    let mut vocabulary = VocabularyBuilder::with_capacity(words);
    for marker in MARKERS {
        vocabulary.intern(marker.as_bytes()).expect("three words are within the limit");
    }
    vocabulary
}

/// Whose rules a text is read by.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Ours,
    /// A blank line is an empty sentence, and form feed and vertical tab do not separate words.
    Lmplz { drops_unknown: bool },
}

#[derive(Default)]
pub(crate) struct Sentences {
    pub(crate) dialect: Dialect,
    /// Each sentence as `<s>`, its words, `</s>`. A line without words is no sentence.
    pub(crate) ids: Vec<u32>,
    /// For each line, how many ids there are up to its end.
    pub(crate) line_ends: Vec<usize>,
    /// Every `<s>` and `</s>` in the text is dropped. These are the ones inside a line.
    pub(crate) stray_markers: u64,
    split: Split,
    found: Vec<u32>,
}

/// The line that is being read.
#[derive(Default)]
struct Line {
    has_words: bool,
    /// The `</s>`s since the last word, which are stray only if another word follows.
    ends_seen: u64,
}

impl Sentences {
    /// Replaces the sentences by those of `spaced`, a tokeniser's output in whole lines.
    /// `look_up` turns spans of a text into ids.
    pub(crate) fn read<E>(
        &mut self,
        spaced: &[u8],
        mut look_up: impl FnMut(&[u8], &[Span], &mut Vec<u32>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.ids.clear();
        self.line_ends.clear();
        self.stray_markers = 0;
        let (mut rest, mut line) = (spaced, Line::default());
        let separators =
            if self.dialect == Dialect::Ours { Separators::Text } else { Separators::Arpa };
        while !rest.is_empty() {
            let length = self.split.run_on_start(rest, separators);
            look_up(rest, self.split.spans(), &mut self.found)?;
            self.append_piece(&mut line);
            rest = &rest[length..];
        }
        Ok(())
    }

    fn append_piece(&mut self, line: &mut Line) {
        let drops_unknown = self.dialect == Dialect::Lmplz { drops_unknown: true };
        let is_marker =
            |id: u32| (if drops_unknown { UNKNOWN_ID } else { START_ID }..=END_ID).contains(&id);
        let has_markers = self.found.iter().fold(false, |any, &id| any | is_marker(id));
        let ends = self.split.line_ends().iter().map(|&end| (end as usize, true));
        let mut start = 0;
        for (end, ends_line) in ends.chain([(self.found.len(), false)]) {
            let tokens = &self.found[std::mem::replace(&mut start, end)..end];
            for run in tokens.chunks(if has_markers { 1 } else { usize::MAX }) {
                match run[0] {
                    START_ID => self.stray_markers += u64::from(line.has_words),
                    END_ID => line.ends_seen += 1,
                    UNKNOWN_ID if drops_unknown => {}
                    _ => {
                        if !line.has_words {
                            self.ids.push(START_ID);
                        }
                        self.ids.extend_from_slice(run);
                        self.stray_markers += line.ends_seen;
                        *line = Line { has_words: true, ends_seen: 0 };
                    }
                }
            }
            if ends_line {
                if std::mem::take(line).has_words {
                    self.ids.push(END_ID);
                } else if self.dialect != Dialect::Ours {
                    self.ids.extend([START_ID, END_ID]);
                }
                self.line_ends.push(self.ids.len());
            }
        }
    }
}
