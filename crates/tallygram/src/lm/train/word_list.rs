//! Lists of words as people have them, and whether one fits a text.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::input::{Format, Input, Reader};
use crate::lm::ModelProblem;
use crate::lm::ngrams::sentences::MARKERS;
use crate::text::WordCounts;
use crate::{Result, Runtime};

/// So many lines decide how a list is laid out.
const SAMPLE_LINES: usize = 20_000;
/// How many words an error quotes.
const EXAMPLES: usize = 3;
const SPACES: &[char] = &[' ', '\t'];

/// A text whose tokens are the list's words: the list itself, or its column of words.
pub(super) fn words_of(list: &Input, runtime: &Runtime) -> Result<Input> {
    let list = as_lines(&list.replayable(runtime)?);
    let (mut reader, mut text) =
        (Reader::new(&list, runtime, "Reading the vocabulary"), String::new());
    let mut read = |text: &mut String| {
        reader.next().map(|block| block.map(|block| text.push_str(block.text())).is_some())
    };
    while entries(&text).nth(SAMPLE_LINES).is_none() && read(&mut text)? {}
    let Some(layout) = Layout::of(&Vec::from_iter(entries(&text).take(SAMPLE_LINES))) else {
        return Ok(list.clone());
    };
    while read(&mut text)? {}
    let headings = entries(&text).take(1).filter(|line| layout.is_heading(line)).count();
    let words = entries(&text).skip(headings).flat_map(|line| match layout.column {
        Some(column) => Vec::from_iter(layout.word(line, column)),
        None => fields(line, layout.separators),
    });
    Ok(Input::text(String::from_iter(words.flat_map(|word| [word, "\n"]))))
}

/// A table in text as its lines, and any other as its column of text, or else its first.
fn as_lines(list: &Input) -> Input {
    let mut options = list.options().clone();
    let mut formats = list.sources().iter().map(|source| options.format_of(source));
    if formats.all(|format| matches!(format, Format::Text | Format::Csv | Format::Tsv)) {
        options.format = Some(Format::Text);
    } else if let Some(names) = list.column_names().filter(|names| !names.contains(&options.field))
    {
        options.field = names.first().cloned().unwrap_or(options.field);
    }
    list.with_options(options)
}

/// Without blank lines, and the comments of CMU's dictionary.
fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_ascii).filter(|line| !line.is_empty() && !line.starts_with(";;;"))
}

/// Where the words are on a list's lines.
struct Layout {
    /// Without one, the word is the whole line.
    separators: &'static [char],
    /// Without one, every field is a word.
    column: Option<usize>,
    /// Whether the words come with ids or counts.
    is_numbered: bool,
}

impl Layout {
    /// `None` for running text, and for a list with only spaces between its words.
    fn of(lines: &[&str]) -> Option<Self> {
        // The first line may be a heading, so it has no say.
        let lines = lines.get(1..).filter(|rest| !rest.is_empty())?;
        let mut separators = [&['\t'][..], &[','], &[';'], SPACES].into_iter();
        let table = separators.find_map(|separators| Self::of_table(lines, separators));
        let plain = Self { separators: &[], column: Some(0), is_numbered: false };
        table.or_else(|| most(lines, |line| !line.contains(SPACES)).then_some(plain))
    }

    fn of_table(lines: &[&str], separators: &'static [char]) -> Option<Self> {
        let rows = Vec::from_iter(lines.iter().map(|line| fields(line, separators)));
        let column = usize::from(most(&rows, |row| row.first().is_some_and(is_number)));
        let is_numbered = most(&rows, |row| row.iter().any(is_number));
        let is_word = |field: &&str| !is_number(field) && !field.contains(SPACES);
        // Spellings between brackets or slashes, as in HTK's dictionaries and those in IPA.
        let is_spelled = most(&rows, |row| row.get(1).is_some_and(|f| f.starts_with(['[', '/'])));
        let has_phones = || column == 0 && (is_spelled || are_pronunciations(&rows));
        // A last line may be short.
        let full = rows.split_last().map_or(&[][..], |(_, full)| full);
        let are_words =
            !full.is_empty() && most(full, |row| row.len() > 2 && row.iter().all(is_word));
        if separators != SPACES && are_words && !has_phones() {
            return Some(Self { separators, column: None, is_numbered: false });
        }
        let is_table = most(&rows, |row| row.len() > 1 && row.get(column).is_some_and(is_word))
            && (separators != SPACES
                || most(&rows, |row| row.iter().skip(column + 1).all(is_number))
                || has_phones());
        is_table.then_some(Self { separators, column: Some(column), is_numbered })
    }

    fn is_heading(&self, line: &str) -> bool {
        let row = fields(line, self.separators);
        self.is_numbered && row.len() > 1 && !row.iter().any(is_number)
    }

    fn word<'a>(&self, line: &'a str, column: usize) -> Option<&'a str> {
        let word = match &fields(line, self.separators)[..] {
            &[only] => only,
            row => row.get(column)?,
        };
        let is_index = |text: &str| text.parse::<u32>().is_ok();
        // These are symbols of Kaldi's graphs, and it refuses a model that has them.
        if word == "<eps>" || (self.is_numbered && word.strip_prefix('#').is_some_and(is_index)) {
            return None;
        }
        // `the(2)` is a second way to say `the`.
        match word.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
            Some((stem, index)) if !stem.is_empty() && is_index(index) => Some(stem),
            _ => Some(word),
        }
    }
}

/// Whether something holds for nine in ten.
fn most<T>(items: &[T], holds: impl Fn(&T) -> bool) -> bool {
    10 * items.iter().filter(|item| holds(item)).count() >= 9 * items.len()
}

fn fields<'a>(line: &'a str, separators: &[char]) -> Vec<&'a str> {
    let unquoted = |field: &'a str| {
        field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
    };
    line.split(separators).map(str::trim_ascii).filter(|f| !f.is_empty()).map(unquoted).collect()
}

fn is_number(field: &&str) -> bool {
    field.contains(|c: char| c.is_ascii_digit()) && field.replace(',', "").parse::<f64>().is_ok()
}

/// Whether all but the first field of each row are phones or tags. Unlike the rest of a sentence,
/// those are of far fewer kinds than the words, or in a small dictionary are far shorter.
fn are_pronunciations(rows: &[Vec<&str>]) -> bool {
    let words = || rows.iter().filter_map(|row| row.first());
    let phones =
        || rows.iter().flat_map(|row| row.iter().skip(1)).filter(|field| !is_number(field));
    let mean_letters = |fields: Vec<&&str>| {
        let letters = fields.iter().flat_map(|field| field.chars()).filter(|c| c.is_alphabetic());
        letters.count() as f64 / fields.len() as f64
    };
    let (word, phone) = (mean_letters(words().collect()), mean_letters(phones().collect()));
    4 * HashSet::<_>::from_iter(phones()).len() < HashSet::<_>::from_iter(words()).len()
        || (phone <= 2.0 && word >= 1.5 * phone && word > 2.0)
}

/// A list fits if it has most of the text's tokens, or is a choice from the text's words.
/// `listed` has the ids of its words, from the most frequent down.
pub(super) fn check_fit(listed: &[u32], seen: &WordCounts) -> Result<(), ModelProblem> {
    let count = |id: &u32| seen.counts[*id as usize] as f64;
    let spelling =
        |id: &u32| String::from_utf8_lossy(seen.words.view().word(*id).unwrap_or_default());
    let all = MARKERS.len() as u32..seen.counts.len() as u32;
    let tokens: f64 = all.clone().map(|id| count(&id)).sum();
    let covered: f64 = listed.iter().map(count).sum();
    if 2.0 * covered >= tokens {
        return Ok(());
    }
    let percent = 100.0 * covered / tokens;
    let is_listed = HashSet::<_>::from_iter(listed);
    let mut others = Vec::from_iter(all.filter(|id| !is_listed.contains(id)));
    others.sort_unstable_by_key(|id| (Reverse(seen.counts[*id as usize]), spelling(id)));

    let lowered =
        HashMap::<_, _>::from_iter(listed.iter().map(|id| (spelling(id).to_lowercase(), id)));
    let twin = |id| Some((id, *lowered.get(&spelling(id).to_lowercase())?));
    let twins = Vec::from_iter(others.iter().filter_map(twin));
    if twins.iter().map(|(id, _)| count(id)).sum::<f64>() > covered {
        let (seen, listed) = (spelling(twins[0].0).into(), spelling(twins[0].1).into());
        return Err(ModelProblem::VocabularyCase { percent, seen, listed });
    }
    let (used, unused) = listed.split_at(listed.partition_point(|id| count(id) > 0.0));
    if !used.is_empty() && used.len() >= unused.len() {
        return Ok(());
    }
    let quoted = |id: &u32| spelling(id).chars().take(40).collect();
    let spread = unused.iter().step_by(unused.len().div_ceil(EXAMPLES).max(1));
    Err(ModelProblem::VocabularyMisfit {
        percent,
        seen: others.iter().take(EXAMPLES).map(quoted).collect(),
        listed: spread.map(quoted).collect(),
    })
}
