//! The options that say where documents are, and how they become vectors.

use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{
    Choices, Documents, Limit, Ngrams, Per, Settings, Terms, Weighting, read_stop_words,
};
use tallygram::input::{Input, InputOptions};

use crate::args::{InputArgs, check_stdin_once, parse, parse_tokens};
use crate::session::Session;

/// A collection, and how it is read and weighed.
#[derive(Args)]
pub struct CollectionArgs {
    /// Files or folders of text or records, or - for standard input
    #[arg(required = true)]
    docs: Vec<PathBuf>,
    #[command(flatten)]
    pub vectors: VectorArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

impl CollectionArgs {
    pub fn open(&self, session: &Session) -> Result<Input> {
        self.open_with(self.reading.input.options(), session)
    }

    pub fn open_with(&self, options: InputOptions, session: &Session) -> Result<Input> {
        let input = Input::files(&self.docs, options)?;
        self.vectors.protect(&[&input], session).map(|()| input)
    }

    /// The settings that the options make of those that would be used without them.
    pub fn settings(&self, base: Settings, session: &Session) -> Result<Settings> {
        self.vectors.over(base, &self.reading, session)
    }
}

#[derive(Args)]
#[group(skip)]
pub struct ReadingArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// The field or column that names a record; '' for none [default: id, else the row number]
    #[arg(long, value_name = "NAME")]
    pub id_field: Option<String>,
    /// A document in text files: each line, or each file [default: line, if there is one file]
    #[arg(long, value_name = "line|file", value_parser = parse::<Per>)]
    pub per: Option<Per>,
}

impl ReadingArgs {
    pub fn documents<'a>(&'a self, input: &'a Input) -> Documents<'a> {
        Documents::files(input).id_field(self.id_field.as_deref()).per(self.per)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Vectors")]
pub struct VectorArgs {
    /// count, binary, tfidf, smooth-tfidf or bm25 [default: smooth-tfidf]
    #[arg(long, value_name = "KIND", value_parser = parse::<Weighting>)]
    weighting: Option<Weighting>,
    /// folded, names, words, sklearn, char-wb, chars, letters, whitespace or sentencepiece:FILE
    /// [default: folded; for match, names; for keywords, words]
    #[arg(long, value_name = "KIND", value_parser = parse_tokens::<Terms>)]
    tokens: Option<Terms>,
    /// Tokens in a term, such as 2 or 1-2 [default: 1 for words, 3 for characters]
    #[arg(long, value_name = "N|MIN-MAX", value_parser = parse::<Ngrams>)]
    ngrams: Option<Ngrams>,
    /// Put the text in lower case first, which is the default
    #[arg(long)]
    lowercase: bool,
    /// Tell upper case from lower
    #[arg(long, conflicts_with = "lowercase")]
    keep_case: bool,
    /// Tell é from e, which the tokens folded and names otherwise do not
    #[arg(long)]
    keep_accents: bool,
    /// Leave out the words in this file
    #[arg(long, value_name = "FILE")]
    pub stop_words: Option<PathBuf>,
    /// Leave out terms in fewer documents than this number, or this share such as 0.01 or 1%
    #[arg(long, value_name = "N|SHARE", value_parser = parse::<Limit>)]
    min_df: Option<Limit>,
    /// Leave out terms in more documents than this number or share
    #[arg(long, value_name = "N|SHARE", value_parser = parse::<Limit>)]
    max_df: Option<Limit>,
}

impl VectorArgs {
    /// Keeps the inputs and the stop words from being written over, or from sharing a pipe.
    pub fn protect(&self, inputs: &[&Input], session: &Session) -> Result<()> {
        let paths = inputs.iter().flat_map(|input| input.paths());
        check_stdin_once(paths.chain(self.stop_words.as_deref()))?;
        session.outputs().protect(&self.stop_words)?;
        inputs.iter().try_for_each(|input| session.reads(input))
    }

    /// The settings that these options make of those that would be used without them.
    pub fn over(
        &self,
        base: Settings,
        reading: &ReadingArgs,
        session: &Session,
    ) -> Result<Settings> {
        let stop_words =
            |path| read_stop_words(path, reading.input.options().encoding, &session.runtime());
        base.with(Choices {
            tokens: self.tokens.clone(),
            ngrams: self.ngrams,
            lowercase: (self.lowercase || self.keep_case).then_some(self.lowercase),
            keeps_accents: self.keep_accents.then_some(true),
            stop_words: self.stop_words.as_deref().map(stop_words).transpose()?,
            weighting: self.weighting,
            min_df: self.min_df,
            max_df: self.max_df,
        })
    }
}
