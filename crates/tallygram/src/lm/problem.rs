//! What can be wrong with a language model, or with what it is made from.

/// What is wrong with a language model, or with what it is made from.
/// Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ModelProblem {
    #[error("neither a tallygram model nor ARPA (there is no \\data\\ line) nor a KenLM binary")]
    NotAModel,
    #[error(
        "this KenLM binary is damaged, or is not in format 5 of a little-endian machine. \
         Build it again from its ARPA file"
    )]
    KenlmVersion,
    #[error(
        "a probing binary keeps only the hashes of its n-grams, so it can score text but cannot \
         list them. Give the ARPA file that it was built from, or a trie"
    )]
    KenlmProbing,
    #[error(
        "this binary keeps only the hashes of its words, so it can score text but cannot spell \
         them. Give the ARPA file, or a binary that was built without -v"
    )]
    KenlmWithoutWords,
    #[error(
        "a KenLM binary has no checksums to verify. Compare it with the file that it was copied from"
    )]
    KenlmUnverifiable,
    #[error("{0} is not among the 1-grams. Add it there, or pass -s to take it as <unk>")]
    MissingMarker(&'static str),
    #[error(
        "this is IRSTLM's iARPA, whose values are not ARPA's. \
         Convert it with IRSTLM's `compile-lm --text=yes`"
    )]
    IrstlmArpa,
    #[error("expected {expected}, found {found:?}")]
    ArpaSyntax { expected: String, found: String },
    #[error(
        "the header announces {announced} {order}-grams, but {found} follow. \
         If the file was edited on purpose, correct its header"
    )]
    ArpaCount { order: usize, announced: u64, found: u64 },
    #[error("the word {0:?} is not among the 1-grams. Add it there")]
    ArpaUnknownWord(String),
    #[error("this model has no exact ARPA form: {0}. Save it as .tgm")]
    NoArpaForm(&'static str),
    #[error("stupid-backoff gives scores, not probabilities. Use `lm score`, or another smoothing")]
    NotProbabilities,
    #[error("expected an n-gram and then its count, a whole number")]
    NotAnNgramCount,
    #[error("<s> can only open an n-gram, and </s> can only end one")]
    CountAcrossSentences,
    #[error(
        "these are not all the {0}-gram counts of a text with <s> and </s>. \
         Check --order, and that no counts were cut off"
    )]
    IncompleteCounts(usize),
    #[error(
        "the counts have <unk>, as those of a limited vocabulary do. Give that vocabulary again, \
         or pass --count-unknown to take <unk> for a word, which lets misspellings beat rare words"
    )]
    UnknownInCounts,
    #[error("the counts add up to more than 2^63")]
    CountsTooLarge,
    #[error(
        "more than the limit of {0} distinct n-grams of one order share a shard. \
         Lower the order or the vocabulary's size"
    )]
    ShardTooLarge(usize),
    #[error("{word:?} is not a token under {tokenizer}. Give the options that `lm count` had")]
    NotAToken { word: String, tokenizer: String },
    #[error(
        "the vocabulary has only {percent:.1}% of its words, because they differ in case: it has \
         {seen:?} where the vocabulary has {listed:?}. Give --lowercase, or change the case of one"
    )]
    VocabularyCase { percent: f64, seen: String, listed: String },
    #[error(
        "the vocabulary has only {percent:.1}% of its words, and is mostly of words that it never \
         uses. It has {seen:?} where the vocabulary has {listed:?}. Give a list in its language \
         and spelling, or --tokens that cut it into the list's words"
    )]
    VocabularyMisfit { percent: f64, seen: Vec<String>, listed: Vec<String> },
    #[error("one distinct sentence is too little to tune on. Give a second text with --dev")]
    TooLittleToTune,
    #[error("cannot be set beside {first}: {difference}")]
    Incomparable { first: String, difference: String },
    #[error("pruning needs a back-off model, and this one gives every unseen word the same share")]
    NotPrunable,
    #[error("its words alone take {0} bytes. Choose a larger size, or train with fewer words")]
    SizeTooSmall(u64),
}

crate::error::placed!(ModelProblem);
