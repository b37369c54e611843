//! What can be wrong with parallel text or links.

/// What is wrong with parallel text or links.
/// Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum AlignProblem {
    #[error("holds no pair with words on both sides")]
    NoPairs,
    #[error(
        "expected `source ||| target`, or a tab between the two. \
         If the translations are in another file, name it with --target"
    )]
    NotAPair,
    #[error(
        "expected {0} between two sides. Correct the line; or, for a table whose cells hold line \
         breaks, give its header's names to --columns"
    )]
    NoSeparator(&'static str),
    #[error("the line has {0} fields. Choose the two sides with --columns, or use --skip-invalid")]
    UnclearSides(usize),
    #[error("the line has only {0} fields. Correct --columns, or use --skip-invalid")]
    TooFewColumns(usize),
    #[error("both files hold whole pairs, where each should hold one side. Join them into one")]
    PairsInBothFiles,
    #[error("name the source's and the target's field with --columns, as two of {0:?}")]
    UnnamedSides(Vec<String>),
    #[error(
        "most pairs look like no translations, so they are too few to learn from, or out of step. \
         Give a --model that was trained on others with --tokens words, or a --min-score to go on"
    )]
    TooFewToJudge,
    #[error(
        "has {lines} lines, but {other} has {other_lines}. Each line must go with one of the other"
    )]
    LengthsDiffer { lines: u64, other: String, other_lines: u64 },
    #[error(
        "a side has more than the limit of {0} tokens. Cut it into sentences, or use --skip-invalid"
    )]
    SentenceTooLong(usize),
    #[error(
        "{0:?} is not a link. Write i-j or i?j from 0 up, or `sentence i j S|P` from 1 up on every line"
    )]
    NotALink(String),
    #[error("sentence {sentence} is too high a number for a file of {links} links")]
    SentenceNumber { sentence: usize, links: usize },
    #[error("holds no links")]
    NoLinks,
    #[error(
        "the link {}-{} of its pair {own}, counted from 0, lies outside line {line} of the text, \
         which has {} and {} tokens. Give the --tokens that the links were made with. \
         Links for only some pairs describe the last ones, unless --gold-first is given",
        link.0, link.1, lengths[0], lengths[1]
    )]
    LinkOutside { link: (u16, u16), own: usize, line: usize, lengths: [usize; 2] },
    #[error(
        "it was taken to start at line {taken} of the links, but matches far better from line \
         {better}. It must describe the last pairs, or with --gold-first the first ones"
    )]
    GoldMisplaced { taken: usize, better: usize },
    #[error("no link has a position 0, so they seem to count from 1. Make them count from 0")]
    GoldFromOne,
    #[error(
        "describes {gold} pairs, but only {pairs} were aligned. Append the gold text to the corpus"
    )]
    TooMuchGold { gold: usize, pairs: usize },
    #[error("expected a word, its translation and the natural log of its probability")]
    NotAParameter,
}

crate::error::placed!(AlignProblem);
