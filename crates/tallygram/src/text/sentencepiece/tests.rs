//! Small models that are written here. `checks/` compares real ones with Google's library.

use rand::prelude::*;

use super::*;
use crate::text::{Normalize, Tokenizer, Tokens};

const BPE: &[u8] = &[3 << 3, 2];
const BYTE_FALLBACK: &[u8] = &[0x98, 2, 1];
const NORMAL: u8 = 1;
const USER_DEFINED: u8 = 4;
const UNUSED: u8 = 5;

fn file(pieces: &[(&str, f32, u8)], training: &[u8]) -> Vec<u8> {
    let field = |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
    let listed = pieces.iter().flat_map(|&(text, score, role)| {
        let rest = [&[2 << 3 | 5][..], &score.to_le_bytes(), &[3 << 3, role]].concat();
        field(1, &[field(1, text.as_bytes()), rest].concat())
    });
    listed.chain(field(2, training)).chain(field(3, &[])).collect()
}

fn tokenizer(file: Vec<u8>) -> Result<Tokenizer> {
    let tokens = Tokens::SentencePiece(SentencePiece::from_bytes(file)?);
    Ok(Tokenizer { tokens, ..Tokenizer::default() })
}

fn pieces(role_of_ab: u8) -> [(&'static str, f32, u8); 8] {
    let n = NORMAL;
    [
        ("▁", -3.0, n),
        ("a", -3.0, n),
        ("b", -3.0, n),
        ("c", -9.0, n),
        ("ab", -1.0, role_of_ab),
        ("bc", -2.0, n),
        ("▁ab", -5.0, n),
        ("<x>", 0.0, USER_DEFINED),
    ]
}

#[test]
fn worked_cuts() {
    let cut = |role, training, text| {
        tokenizer(file(&pieces(role), training)).unwrap().tokenize(text).join(" ")
    };
    assert_eq!(cut(NORMAL, &[], "  abc  猫犬<x>ab "), "▁ a bc ▁ 猫犬 <x> ab");
    assert_eq!(cut(NORMAL, BPE, "  abc  猫犬<x>ab "), "▁ab c ▁ 猫犬 <x> ab");
    assert_eq!(cut(UNUSED, BPE, "abab"), "▁ab a b");
    assert_eq!(cut(NORMAL, BYTE_FALLBACK, "é!a"), "▁ <0xC3> <0xA9> <0x21> a");
    assert_eq!(cut(NORMAL, &[], "  "), "");
}

/// A piece with a space inside, which no text here holds, makes a model cut whole lines.
#[test]
fn remembered_words_are_cut_as_whole_lines_are() {
    let mut rng = StdRng::seed_from_u64(4);
    let texts = ["▁", "a", "b", "aa", "ab", "ba", "aaa", "▁a", "▁▁", "bb"];
    for training in [&[], BPE] {
        let mut pieces = Vec::from(texts.map(|text| (text, rng.random_range(-12.0..-6.0), NORMAL)));
        let by_word = tokenizer(file(&pieces, training)).unwrap();
        pieces.push(("q▁q", -6.0, NORMAL));
        let by_line = tokenizer(file(&pieces, training)).unwrap();
        for length in [10, 1000, 60_000, 300, 5000] {
            let line = String::from_iter(
                (0..length)
                    .map(|_| *['a', 'a', 'a', 'b', ' ', ' ', 'é', '▁'].choose(&mut rng).unwrap()),
            );
            assert!(by_word.tokenize(&line) == by_line.tokenize(&line));
        }
    }
}

#[test]
fn a_record_holds_the_whole_model() {
    let tokenizer = Tokenizer {
        normalize: Some(Normalize::Ccnet),
        ..tokenizer(file(&pieces(NORMAL), BPE)).unwrap()
    };
    assert_eq!(Tokenizer::from_record(&tokenizer.to_record()).unwrap(), tokenizer);
    let json = serde_json::to_string(&tokenizer).unwrap();
    assert_eq!(serde_json::from_str::<Tokenizer>(&json).unwrap(), tokenizer);
    let error = Tokenizer::from_record("--tokens sentencepiece:file").unwrap_err();
    assert!(error.to_string().contains("not the record"));
}

#[test]
fn a_damaged_file_is_refused_or_still_cuts_all_the_text() {
    let (mut rng, sound) = (StdRng::seed_from_u64(5), file(&pieces(NORMAL), &[]));
    assert!((0..sound.len()).all(|length| tokenizer(sound[..length].to_vec()).is_err()));
    for _ in 0..3000 {
        let mut damaged = sound.clone();
        *damaged.choose_mut(&mut rng).unwrap() = rng.random();
        if let Ok(tokenizer) = tokenizer(damaged) {
            assert_eq!(tokenizer.tokenize("abc é<x>").concat(), "▁abc▁é<x>");
        }
    }
}
