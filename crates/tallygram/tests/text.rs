//! The tokenisers against Unicode's libraries, used in the plain way.

use rand::prelude::*;
use tallygram::text::{Tokenizer, Tokens};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

/// Something of each class that the rules for words and for case tell apart.
const PIECES: &str = "a|Z|é|Я|ß|İ|Σ|ǅ|𐐀|Ⓜ|ﬁ|1|٣|²|א|ア|ー|゛|あ|猫|ก|ั|ा|\u{301}|\u{200d}|\u{ad}|\u{feff}|\
    .|,|:|;|'|\"|’|_|!|-|。|<|😀|🏽|🇫|\u{a0}|\u{3000}|\u{202f}|\u{2028}|\0| | | |\t|\r|<s>|<unk>|\
    слово-слово-слово-слово-слово-слово-слово";

fn naive(text: &str, tokens: &Tokens, lowercase: bool) -> Vec<String> {
    let text = if lowercase { text.to_lowercase() } else { text.to_owned() };
    let chunks =
        text.split([' ', '\t', '\r', '\x0b', '\x0c', '\n']).filter(|chunk| !chunk.is_empty());
    let cut = |chunk: &str| match (chunk, tokens) {
        ("<s>" | "</s>" | "<unk>", _) | (_, Tokens::Whitespace) => vec![chunk.to_owned()],
        _ => chunk.unicode_words().map(str::to_owned).collect(),
    };
    chunks.flat_map(cut).collect()
}

fn naive_letters(text: &str) -> String {
    let plain = String::from_iter(text.nfkd().filter(|&c| !is_combining_mark(c)));
    let runs = plain.split(|c: char| !c.is_ascii_alphabetic()).filter(|run| !run.is_empty());
    Vec::from_iter(runs).join("▁").to_ascii_lowercase()
}

#[test]
fn tokens_are_those_of_the_plain_rules() {
    let (mut rng, pieces) = (StdRng::seed_from_u64(1), Vec::from_iter(PIECES.split('|')));
    for _ in 0..30_000 {
        let mut text = String::new();
        for _ in 0..rng.random_range(0..10) {
            if rng.random_bool(0.1) {
                text.push(rng.random_range('\u{80}'..'\u{20000}'));
            } else {
                text.push_str(pieces.choose(&mut rng).unwrap());
            }
        }
        let lowercase = rng.random();
        let cut = |tokens| Tokenizer { tokens, lowercase, normalize: None }.tokenize(&text);
        for tokens in [Tokens::Whitespace, Tokens::Words] {
            assert_eq!(naive(&text, &tokens, lowercase), cut(tokens), "{text:?}");
        }
        if !text.contains('<') && !lowercase {
            assert_eq!(naive_letters(&text), cut(Tokens::Letters).concat(), "{text:?}");
        }
    }
}
