//! What can be wrong with parallel text or links.

use crate::Setting;
use crate::error::{placed, problems};

problems! {
    /// What is wrong with parallel text or links.
    AlignProblem {
        NoPairs => "holds no pair with words on both sides";
        NotAPair =>
            "expected `source ||| target`, or a tab between the two. If the translations are in \
             another file, name it with {}",
            Setting::any("target");
        NoSeparator(separator: &'static str) =>
            "expected {separator} between two sides. Correct the line; or, for a table whose \
             cells hold line breaks, give its header's names to {}",
            Setting::any("columns");
        UnclearSides(fields: usize) =>
            "the line has {fields} fields. Choose the two sides with {}, or use {}",
            Setting::any("columns"), Setting::on("skip_invalid");
        TooFewColumns(fields: usize) =>
            "the line has only {fields} fields. Correct {}, or use {}",
            Setting::any("columns"), Setting::on("skip_invalid");
        PairsInBothFiles =>
            "both files hold whole pairs, where each should hold one side. Join them into one";
        UnnamedSides(fields: Vec<String>) =>
            "name the source's and the target's field with {}, as two of {fields:?}",
            Setting::any("columns");
        UnclearHeader(fields: Vec<String>) =>
            "if {fields:?} is a header, name the source's and the target's column with {}. If it \
             is the first pair, use {}",
            Setting::any("columns"), Setting::off("header");
        TooFewToJudge =>
            "most pairs look like no translations, so they are too few to learn from, or out of \
             step. Give a {} that was trained on others with {}, or a {} to go on",
            Setting::any("model"), Setting::to("tokens", "words"), Setting::any("min_score");
        LengthsDiffer { lines: u64, other: String, other_lines: u64 } =>
            "has {lines} lines, but {other} has {other_lines}. Each line must go with one of the \
             other";
        SentenceTooLong(limit: usize) =>
            "a side has more than the limit of {limit} tokens. Cut it into sentences, or use {}",
            Setting::on("skip_invalid");
        NotALink(text: String) =>
            "{text:?} is not a link. Write i-j or i?j from 0 up, or `sentence i j S|P` from 1 up \
             on every line";
        SentenceNumber { sentence: usize, links: usize } =>
            "sentence {sentence} is too high a number for a file of {links} links";
        NoLinks => "holds no links";
        LinkOutside { link: (u16, u16), own: usize, line: usize, lengths: [usize; 2] } =>
            "the link {}-{} of its pair {own}, counted from 0, lies outside line {line} of the \
             text, which has {} and {} tokens. Give the {} that the links were made with. Links \
             for only some pairs describe the last ones, unless {} is given",
            link.0, link.1, lengths[0], lengths[1],
            Setting::any("tokens"),
            Setting::on("gold_first");
        GoldMisplaced { taken: usize, better: usize } =>
            "it was taken to start at line {taken} of the links, but matches far better from line \
             {better}. It must describe the last pairs, or with {} the first ones",
            Setting::on("gold_first");
        GoldHasZero => "has a position 0, so its links do not count from 1. Leave out {}", Setting::any("gold_from");
        TooMuchGold { gold: usize, pairs: usize } =>
            "describes {gold} pairs, but only {pairs} were aligned. Append the gold text to the \
             corpus";
        NotAParameter => "expected a word, its translation and the natural log of its probability";
    }
}

placed!(AlignProblem);
