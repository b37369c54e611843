//! What can be wrong with a language model, or with what it is made from.

use crate::Setting;
use crate::error::{placed, problems};

problems! {
    /// What is wrong with a language model, or with what it is made from.
    ModelProblem {
        NotAModel =>
            "neither a tallygram model nor ARPA (there is no \\data\\ line) nor a KenLM binary";
        KenlmVersion =>
            "this KenLM binary is damaged, or is not in format 5 of a little-endian machine. \
             Build it again from its ARPA file";
        KenlmProbing =>
            "a probing binary keeps only the hashes of its n-grams, so it can score text but \
             cannot list them. Give the ARPA file that it was built from, or a trie";
        KenlmWithoutWords =>
            "this binary keeps only the hashes of its words, so it can score text but cannot \
             spell them. Give the ARPA file, or a binary that was built without -v";
        KenlmUnverifiable =>
            "a KenLM binary has no checksums to verify. Compare it with the file that it was \
             copied from";
        MissingMarker(marker: &'static str) =>
            "{marker} is not among the 1-grams. Add it there, or pass -s to take it as <unk>";
        IrstlmArpa =>
            "this is IRSTLM's iARPA, whose values are not ARPA's. Convert it with IRSTLM's \
             `compile-lm --text=yes`";
        ArpaSyntax { expected: String, found: String } => "expected {expected}, found {found:?}";
        ArpaCount { order: usize, announced: u64, found: u64 } =>
            "the header announces {announced} {order}-grams, but {found} follow. If the file was \
             edited on purpose, correct its header";
        ArpaUnknownWord(word: String) => "the word {word:?} is not among the 1-grams. Add it there";
        NoArpaForm(cause: &'static str) =>
            "this model has no exact ARPA form: {cause}. Save it as .tgm";
        NotProbabilities =>
            "stupid-backoff gives scores, not probabilities. Score each text instead, or use another \
             smoothing";
        NotAnNgramCount => "expected an n-gram and then its count, a whole number";
        CountAcrossSentences => "<s> can only open an n-gram, and </s> can only end one";
        IncompleteCounts(order: usize) =>
            "these are not all the {order}-gram counts of a text with <s> and </s>. Check {}, and \
             that no counts were cut off",
            Setting::any("order");
        UnknownInCounts =>
            "the counts have <unk>, as those of a limited vocabulary do. Give that vocabulary \
             again, or pass {} to take <unk> for a word, which lets misspellings beat rare words",
            Setting::on("count_unknown");
        CountsTooLarge => "the counts add up to more than 2^63";
        ShardTooLarge(limit: usize) =>
            "more than the limit of {limit} distinct n-grams of one order share a shard. Lower \
             the order or the vocabulary's size";
        NotAToken { word: String, tokenizer: String } =>
            "{word:?} is not a token under {tokenizer}. Give the options that the counts were made with";
        VocabularyCase { percent: f64, seen: String, listed: String } =>
            "the vocabulary has only {percent:.1}% of its words, because they differ in case: it \
             has {seen:?} where the vocabulary has {listed:?}. Give {}, or change the case of one",
            Setting::on("lowercase");
        VocabularyMisfit { percent: f64, seen: Vec<String>, listed: Vec<String> } =>
            "the vocabulary has only {percent:.1}% of its words, and is mostly of words that it \
             never uses. It has {seen:?} where the vocabulary has {listed:?}. Give a list in its \
             language and spelling, or {} that cut it into the list's words",
            Setting::any("tokens");
        TooLittleToTune =>
            "one distinct sentence is too little to tune on. Give a second text with {}",
            Setting::any("dev");
        Incomparable { first: String, difference: String } =>
            "cannot be set beside {first}: {difference}";
        NotPrunable =>
            "pruning needs a back-off model, and this one gives every unseen word the same share";
        SizeTooSmall(bytes: u64) =>
            "its words alone take {bytes} bytes. Choose a larger size, or train with fewer words";
    }
}

placed!(ModelProblem);
