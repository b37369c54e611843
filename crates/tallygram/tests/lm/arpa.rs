use std::fmt::Write;

use rand::prelude::*;
use tallygram::Runtime;
use tallygram::input::Compression;
use tallygram::lm::{ModelFormat, TrainOptions};
use tallygram::text::{Tokenizer, Tokens};

use crate::naive::Table;
use crate::support::*;

const CLEAN: &str = "\\data\\\nngram 1=5\nngram 2=2\n\n\\1-grams:\n-1\t<unk>\t-0.25\n-99\t<s>\t-0.5\n-0.7\t</s>\n\
    -0.4\ta\t-0.3\n-0.9\tb\n\n\\2-grams:\n0\t<s> a\n-0.2\t<unk> b\n\n\\end\\\n";

/// A trained model with some lines and some back-off weights struck out at random.
pub fn with_gaps(rng: &mut StdRng, text: &str, order: usize) -> String {
    let whole = arpa_of(&train(text, &of_order(order)));
    let (mut header, mut body) = ("\\data\\\n".to_owned(), String::new());
    for (section, n) in whole.split("-grams:\n").skip(1).zip(1..) {
        let lines = section.lines().filter(|line| line.contains('\t'));
        let mut lines: Vec<_> = lines.filter(|_| n == 1 || rng.random_bool(0.6)).collect();
        lines.shuffle(rng);
        writeln!(header, "ngram {n}={}", lines.len()).unwrap();
        writeln!(body, "\n\\{n}-grams:").unwrap();
        for line in lines {
            let fields = if rng.random_bool(0.3) { 2 } else { 3 };
            writeln!(body, "{}", Vec::from_iter(line.split('\t').take(fields)).join("\t")).unwrap();
        }
    }
    header + &body + "\n\\end\\\n"
}

#[test]
fn missing_prefixes_and_suffixes_follow_the_back_off_rule() {
    for seed in 0..40 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (order, tokens) = if seed == 0 { (5, 500_000) } else { (2 + seed as usize % 9, 600) };
        let text = corpus(rng, tokens, tokens / 50, 12);
        let (arpa, sample) = (with_gaps(rng, &text, order), &text[..text.len().min(100_000)]);
        let (ngrams, what) = (read(&arpa).unwrap(), format!("seed {seed}"));
        let (table, model) =
            (Table::parse(&arpa), ngrams.clone().into_model(&Runtime::default()).unwrap());
        table.assert_scores(&model, sample, &what);

        // What we write has no gaps, and scores the same.
        let rewritten = read(arpa_of(&ngrams)).unwrap();
        assert!(rewritten.description().gaps.iter().all(|&gaps| gaps == 0), "{what}");
        let again = rewritten.into_model(&Runtime::default()).unwrap().score(sample);
        assert!((again.log10_prob / model.score(sample).log10_prob - 1.0).abs() < 1e-6, "{what}");
        if seed == 0 {
            let little = limited(3, 1 << 20);
            let bytes =
                saved(&read_with(&arpa, &little).unwrap(), ModelFormat::Tgm, &little).unwrap();
            assert!(bytes == saved(&ngrams, ModelFormat::Tgm, &limited(1, 1 << 32)).unwrap());
        }
    }
}

#[test]
fn a_model_survives_every_conversion() {
    let text = corpus(&mut StdRng::seed_from_u64(1), 300_000, 900, 15);
    for (order, length) in [(1, 9999), (4, text.len()), (32, 9999)] {
        let trained = train(&text[..length], &of_order(order));
        let (arpa, runtime) = (arpa_of(&trained), Runtime::default());
        for source in [trained, read(&arpa).unwrap()] {
            let tgm = saved(&source, ModelFormat::Tgm, &runtime).unwrap();
            assert!(
                sorted_lines(&arpa_of(&read(tgm).unwrap())) == sorted_lines(&arpa),
                "order {order}"
            );
        }
    }
}

#[test]
fn compressed_files_are_known_by_their_content() {
    let tokenizer = Tokenizer { tokens: Tokens::Chars, lowercase: true, normalize: None };
    let trained =
        train("The cat\nthe hat", &TrainOptions { tokenizer: tokenizer.clone(), ..of_order(3) });
    let expected = trained.clone().into_model(&Runtime::default()).unwrap().score("THE rat");
    assert!(arpa_of(&trained).starts_with("# tallygram --tokens chars --lowercase\n\\data\\\n"));
    for compression in [
        Compression::None,
        Compression::Gzip,
        Compression::Zstd,
        Compression::Xz,
        Compression::Bzip2,
    ] {
        let model =
            open(saved(&trained, ModelFormat::Arpa(compression), &Runtime::default()).unwrap())
                .unwrap();
        assert_eq!(
            (&model.description().tokenizer, model.score("THE rat")),
            (&tokenizer, expected)
        );
    }
}

#[test]
fn untidy_files_score_as_the_clean_one() {
    let scores = |arpa: &[u8]| open(arpa).unwrap().score_tokens("a b x b\nx a");
    let utf16 =
        Vec::from_iter(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes));
    let untidy = [
        format!("Made by hand.\nThe mark is: \\data\\\n\\1-grams:\n{CLEAN}and a footer"),
        format!("\u{feff}{}", CLEAN.replace('\n', " \r\n\r\n")),
        CLEAN.replace('\t', "  ").replace("ngram ", "ngram   ").replace('=', " =\t"),
        CLEAN.replace("<unk>", "<UNK>"),
        // Of repeats the first counts, but of the lines for `<unk>` the last.
        CLEAN.replace("1=5", "1=6").replace("-1\t<unk>", "-3\t<unk>\t0\n-1\t<UNK>"),
        CLEAN.replace("1=5", "1=6").replace("-0.9\tb", "-0.9\tb\n0\t</s>\t-0.5"),
        CLEAN.replace("2=2", "2=3").replace("<unk> b", "<UNK> b\n-2\t<unk> b"),
        CLEAN.replace("\n0\t<s> a", "\n+1e-7\t<s> a\t0"),
        CLEAN.replace("2=2\n", "2=2\nngram 3=0\n").replace("\\end", "\\3-grams:\n\n\\end"),
        CLEAN.replace("2=2\n", "2=2\nngram 3=0\n").trim_end().to_owned(),
    ];
    for arpa in untidy.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(scores(&arpa), scores(CLEAN.as_bytes()), "{}", String::from_utf8_lossy(&arpa));
    }
}

#[test]
fn words_are_bytes_and_unk_is_optional() {
    let model =
        open(b"\\data\\\nngram 1=4\n\\1-grams:\n-1 caf\xe9\n-2 \x0c\n-3 \\end\\\n-4 </s>\n\\end\\")
            .unwrap();
    let prob = |word: &[u8]| model.step::<0>(&Default::default(), model.word_id(word)).0.log10_prob;
    assert_eq!(
        [&b"caf\xe9"[..], b"\x0c", b"\\end\\", b"other"].map(prob),
        [-1.0, -2.0, -3.0, -100.0]
    );
}

#[test]
fn broken_files_are_refused_with_the_cause() {
    for (arpa, expected) in [
        (format!("iARPA\n\n{CLEAN}"), "compile-lm"),
        ("just some text\n".to_owned(), "no \\data\\ line"),
        (String::new(), "no \\data\\ line"),
        (CLEAN.replace("\\end\\\n", ""), "cut short"),
        (
            CLEAN.replace("2=2", "2=99999999999999999"),
            "announces 99999999999999999 2-grams, but 2 follow",
        ),
        (CLEAN.replace("ngram 2", "ngram 3"), "line 3: expected \"ngram 2=COUNT\""),
        (CLEAN.replace("\\2-grams", "\\3-grams"), "line 12: expected \\2-grams:"),
        (CLEAN.replace("<unk> b", "<unk> c"), "line 14: the word \"c\""),
        (CLEAN.replace("<unk> b", "b"), "line 14: expected a probability, 2 word(s)"),
        (CLEAN.replace("-0.9", "nan"), "line 10: expected a log10 probability"),
        (CLEAN.replace("-0.9", "0.9"), "line 10: expected a log10 probability"),
    ] {
        let message = read(&arpa).err().expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn mangled_files_never_panic() {
    let rng = &mut StdRng::seed_from_u64(7);
    let clean = arpa_of(&train("a b c\nb c a a", &of_order(3))).into_bytes();
    let mut loaded = 0;
    for _ in 0..600 {
        let mut bytes = clean.clone();
        let at = rng.random_range(0..bytes.len());
        let insert =
            *["", "\n", " ", "\\", "9", "-inf", "e9", "\\end\\\n", "a"].choose(rng).unwrap();
        bytes.splice(at..bytes.len().min(at + rng.random_range(0..4)), insert.bytes());
        loaded += open(bytes).map_or(0, |model| model.score("a b c x").tokens / 5);
    }
    assert!((20..580).contains(&loaded), "{loaded}");
}
