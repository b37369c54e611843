//! Finds a text's terms as spans of a buffer, so that none is ever a string of its own.

use std::path::Path;

use super::names::{Forms, Role};
use super::spacing::Spacer;
use super::{Analyzer, Ngrams, Terms};
use crate::Result;
use crate::text::{MISSING, Separators, Span, Split, Tokens, VocabularyBuilder};

/// Terms are handed over about so many at a time, which bounds memory in a long text.
const BATCH: usize = 4096;
/// Lets a vocabulary read 16 bytes from the start of any term.
const PADDING: [u8; 16] = [b' '; 16];

/// An analyzer that has been checked, and is ready for use.
pub(in crate::docs) struct Rules {
    analyzer: Analyzer,
    stop_words: VocabularyBuilder,
    /// Only for names.
    forms: Option<Box<Forms>>,
}

impl Rules {
    pub(in crate::docs) fn of(analyzer: &Analyzer) -> Result<Self> {
        analyzer.check()?;
        let mut stop_words = VocabularyBuilder::with_capacity(4 * analyzer.stop_words.len());
        for word in &analyzer.stop_words {
            stop_words.intern(word.as_bytes()).map_err(|p| p.in_file(Path::new("stop words")))?;
        }
        let forms = (analyzer.terms == Terms::Names).then(|| Box::new(Forms::new()));
        Ok(Self { analyzer: analyzer.clone(), stop_words, forms })
    }

    pub(in crate::docs) fn terms(&self) -> &Terms {
        &self.analyzer.terms
    }
}

/// Buffers that are reused from text to text.
#[derive(Default)]
pub(in crate::docs) struct Cutter {
    spacer: Spacer,
    split: Split,
    spaced: Vec<u8>,
    words: Vec<Span>,
    /// Those of a name that are no legal form.
    core: Vec<Span>,
    stop_ids: Vec<u32>,
    joined: Vec<u8>,
    /// Where each character starts, and where the last one ends.
    edges: Vec<u32>,
    terms: Vec<Span>,
}

impl Cutter {
    /// Calls `take` with batches of terms.
    pub(in crate::docs) fn cut(
        &mut self,
        rules: &Rules,
        text: &str,
        mut take: impl FnMut(&[u8], &[Span]),
    ) {
        let Analyzer { terms, ngrams, .. } = &rules.analyzer;
        if *terms == Terms::RawChars {
            self.joined.clear();
            self.spacer.push_raw(&rules.analyzer, text, &mut self.joined);
            return self.char_ngrams(*ngrams, take);
        }
        if *terms == Terms::Names {
            return self.cut_name(rules, text, take);
        }
        self.find_words(rules, text);
        match terms {
            Terms::CharsInWords => self.char_ngrams_in_words(*ngrams, take),
            Terms::Chars => {
                self.join(b" ");
                self.joined.pop();
                self.char_ngrams(*ngrams, take);
            }
            Terms::Tokens(Tokens::Chars | Tokens::Letters) => self.word_ngrams(*ngrams, b"", take),
            _ if ngrams.1 > 1 => self.word_ngrams(*ngrams, b" ", take),
            _ => self.words.chunks(BATCH).for_each(|words| take(&self.spaced, words)),
        }
    }

    /// Calls `take` with each word of a name and its role, from the last to the first.
    fn roles(&mut self, rules: &Rules, text: &str, mut take: impl FnMut(&[u8], Span, Role)) {
        let Some(forms) = &rules.forms else { return };
        self.find_words(rules, forms.detached(text).as_deref().unwrap_or(text));
        forms.roles(&self.spaced, &self.words, |word, role| take(&self.spaced, word, role));
    }

    /// The same for the text that was just cut as [wording](Terms::Wording). A name has the same
    /// words as that, unless it has initials, or a mark that may join two words.
    pub(in crate::docs) fn roles_after_wording(
        &mut self,
        rules: &Rules,
        text: &str,
        mut take: impl FnMut(&[u8], Span, Role),
    ) {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b' ' | b',' | b'&');
        let is_initial = |word: &Span| word.end - word.start == 1;
        let has_same_words = text.bytes().all(is_plain)
            && rules.analyzer.ngrams.1 == 1
            && rules.stop_words.len() == 0
            && !self.words.windows(2).any(|two| two.iter().all(is_initial));
        match &rules.forms {
            Some(forms) if has_same_words => {
                forms.roles(&self.spaced, &self.words, |word, role| take(&self.spaced, word, role));
            }
            _ => self.roles(rules, text, take),
        }
    }

    fn cut_name(&mut self, rules: &Rules, text: &str, mut take: impl FnMut(&[u8], &[Span])) {
        let (mut core, mut others) = (std::mem::take(&mut self.core), Vec::new());
        core.clear();
        self.roles(rules, text, |_, word, role| match role {
            Role::Core => core.push(word),
            Role::Link(usual) => others.push(usual),
            Role::Form(form) => others.push(form.usual),
        });
        self.core = std::mem::replace(&mut self.words, core);
        self.char_ngrams_in_words(rules.analyzer.ngrams, &mut take);
        for usual in others {
            // No n-gram has brackets.
            self.joined.clear();
            [b"[", usual.as_bytes(), b"]", &PADDING]
                .iter()
                .for_each(|part| self.joined.extend(*part));
            take(&self.joined, &[Span { start: 0, end: usual.len() as u32 + 2 }]);
        }
    }

    /// The words that n-grams would be made of.
    pub(super) fn words(&mut self, rules: &Rules, text: &str) -> impl Iterator<Item = String> {
        self.find_words(rules, text);
        self.words.iter().map(|span| String::from_utf8_lossy(span.of(&self.spaced)).into())
    }

    fn find_words(&mut self, rules: &Rules, text: &str) {
        let Self { spaced, words, .. } = self;
        spaced.clear();
        spaced.push(b' ');
        self.spacer.push(&rules.analyzer, text, spaced);
        spaced.extend(PADDING);
        self.split.run(spaced, Separators::Text);
        words.clear();
        words.extend_from_slice(self.split.spans());
        match rules.analyzer.terms {
            Terms::Runs(shortest) => keep(words, |_, w| (w.end - w.start) as usize >= shortest),
            Terms::Words if memchr::memchr(b'_', spaced).is_some() => {
                keep(words, |_, word| word.of(spaced).iter().any(|&byte| byte != b'_'));
            }
            _ => {}
        }
        if rules.stop_words.len() > 0 {
            rules.stop_words.view().find_all(spaced, words, MISSING, &mut self.stop_ids);
            keep(words, |at, _| self.stop_ids[at] == MISSING);
        }
    }

    /// Moves the words together, with the separator after each.
    fn join(&mut self, separator: &[u8]) {
        self.joined.clear();
        for word in &mut self.words {
            let start = self.joined.len() as u32;
            self.joined.extend_from_slice(word.of(&self.spaced));
            *word = Span { start, end: self.joined.len() as u32 };
            self.joined.extend_from_slice(separator);
        }
    }

    fn word_ngrams(&mut self, n: Ngrams, separator: &[u8], mut take: impl FnMut(&[u8], &[Span])) {
        self.join(separator);
        self.joined.extend(PADDING);
        for length in n.0..=n.1.min(self.words.len()) {
            let lasts = self.words[length - 1..].chunks(BATCH);
            for (firsts, lasts) in self.words.chunks(BATCH).zip(lasts) {
                let span = |(first, last): (&Span, &Span)| Span { end: last.end, ..*first };
                self.terms.clear();
                self.terms.extend(firsts.iter().zip(lasts).map(span));
                take(&self.joined, &self.terms);
            }
        }
    }

    fn char_ngrams(&mut self, n: Ngrams, mut take: impl FnMut(&[u8], &[Span])) {
        let whole = Span { start: 0, end: self.joined.len() as u32 };
        find_edges(&self.joined, whole, &mut self.edges);
        self.joined.extend(PADDING);
        self.terms.clear();
        for length in n.0..=n.1 {
            push_windows(&self.edges, length, &mut self.terms, |terms| take(&self.joined, terms));
        }
        take(&self.joined, &self.terms);
    }

    fn char_ngrams_in_words(&mut self, n: Ngrams, mut take: impl FnMut(&[u8], &[Span])) {
        let Self { spaced, words, edges, terms, .. } = self;
        terms.clear();
        // The usual case. A 3-gram lies within a padded word if its middle is a word's character.
        if n == Ngrams(3, 3) && spaced.is_ascii() {
            for word in words.iter() {
                let trigram = |middle: u32| Span { start: middle - 1, end: middle + 2 };
                for start in (word.start..word.end).step_by(8) {
                    // Writing a fixed number and cutting back spares a mispredicted branch.
                    let length = terms.len() + (word.end - start).min(8) as usize;
                    terms.extend(std::array::from_fn::<_, 8, _>(|at| trigram(start + at as u32)));
                    terms.truncate(length);
                    hand_over(terms, |terms| take(spaced, terms));
                }
            }
            return take(spaced, terms);
        }
        for word in words.iter() {
            find_edges(spaced, Span { start: word.start - 1, end: word.end + 1 }, edges);
            // A word that is shorter than the n-grams counts once, whole.
            let characters = edges.len() - 1;
            for length in n.0.min(characters)..=n.1.min(characters) {
                push_windows(edges, length, terms, |terms| take(spaced, terms));
            }
        }
        take(spaced, terms);
    }
}

/// [`Vec::retain`] without a branch.
#[inline(always)]
fn keep(spans: &mut Vec<Span>, is_kept: impl Fn(usize, Span) -> bool) {
    let mut kept = 0;
    for at in 0..spans.len() {
        let span = spans[at];
        spans[kept] = span;
        kept += usize::from(is_kept(at, span));
    }
    spans.truncate(kept);
}

fn find_edges(text: &[u8], within: Span, edges: &mut Vec<u32>) {
    edges.clear();
    if within.of(text).is_ascii() {
        edges.extend(within.start..within.end);
    } else {
        edges.extend((within.start..within.end).filter(|&at| text[at as usize] as i8 >= -0x40));
    }
    edges.push(within.end);
}

#[inline]
fn push_windows(edges: &[u32], n: usize, terms: &mut Vec<Span>, mut take: impl FnMut(&[Span])) {
    let ends = edges.get(n..).unwrap_or_default();
    for (starts, ends) in edges.chunks(BATCH).zip(ends.chunks(BATCH)) {
        terms.extend(starts.iter().zip(ends).map(|(&start, &end)| Span { start, end }));
        hand_over(terms, &mut take);
    }
}

#[inline(always)]
fn hand_over(terms: &mut Vec<Span>, take: impl FnOnce(&[Span])) {
    if terms.len() >= BATCH {
        take(terms);
        terms.clear();
    }
}
