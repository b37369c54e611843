use rand::prelude::*;
use tallygram::docs::{Analyzer, Ngrams, Terms};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

fn random_texts() -> impl Iterator<Item = String> {
    let alphabet = Vec::from_iter("aZ1_  .',:;-\"\n\t\x0b\x1c<>éΣİЖ’猫カ\u{301}\u{a0}٣".chars());
    let mut rng = StdRng::seed_from_u64(1);
    (0..20_000).map(move |round| {
        let some = &alphabet[..if round % 2 == 0 { 19 } else { alphabet.len() }];
        let length = if round % 1000 < 2 { 20_000 } else { rng.random_range(0..14) };
        (0..length).map(|_| *some.choose(&mut rng).unwrap()).collect()
    })
}

#[test]
fn words_are_those_of_unicode() {
    for (text, lowercase) in random_texts().zip([true, true, false].into_iter().cycle()) {
        let analyzer = Analyzer { lowercase, ..Analyzer::of(Terms::Words) };
        let composed = String::from_iter(text.nfc());
        let cased = if lowercase { composed.to_lowercase() } else { composed };
        let words = cased.split_ascii_whitespace().flat_map(str::unicode_words);
        assert_eq!(analyzer.terms_of(&text).unwrap(), Vec::from_iter(words), "{text:?}");
    }
}

#[test]
fn character_ngrams_are_windows() {
    let windows = |text: &str, n: usize| -> Vec<String> {
        Vec::from_iter(text.chars()).windows(n).map(String::from_iter).collect()
    };
    for (text, n) in random_texts().zip([3, 3, 1, 3, 5].into_iter().cycle()) {
        let cut = |terms| Analyzer { ngrams: Ngrams(n, n), ..Analyzer::of(terms) }.terms_of(&text);
        let lowered = String::from_iter(text.nfc()).to_lowercase().replace('\x1c', " ");
        let words = Vec::from_iter(lowered.split_whitespace());
        assert_eq!(cut(Terms::Chars).unwrap(), windows(&words.join(" "), n));
        let within = |word: &&str| windows(&format!(" {word} "), n.min(word.chars().count() + 2));
        assert_eq!(
            cut(Terms::CharsInWords).unwrap(),
            Vec::from_iter(words.iter().flat_map(within))
        );
    }
}

#[test]
fn stop_words_go_before_ngrams_are_made() {
    let mut words = Analyzer { ngrams: Ngrams(1, 2), ..Analyzer::of(Terms::Words) };
    words.stop_at(["The", "of, a"]).unwrap();
    assert_eq!(words.terms_of("The Isle of Man").unwrap(), ["isle", "man", "isle man"]);
    let names = Analyzer { stop_words: vec!["ltd".into()], ..Analyzer::of(Terms::CharsInWords) };
    assert_eq!(names.terms_of("BP Ltd").unwrap(), [" bp", "bp "]);
    let letters = Analyzer::of("letters".parse().unwrap());
    assert_eq!(letters.terms_of("Ça, va").unwrap(), ["ca▁", "a▁v", "▁va"]);
    assert!(Analyzer { stop_words: vec!["a".into()], ..letters }.terms_of("").is_err());
}
