//! Duplicates by their wording.

use std::collections::HashSet;

use rand::prelude::*;
use tallygram::docs::{Choices, Documents, Duplicates, Index, Pair, Settings};

use crate::{borrowed, threads};

fn among(texts: &[&str], threshold: f64) -> Duplicates {
    let settings = Settings::for_duplicates();
    Duplicates::among(Documents::texts(texts), &settings, threshold, &threads(2)).unwrap()
}

/// Each duplicate's kept row and its own.
fn found(texts: &[&str]) -> Vec<(usize, usize)> {
    let pairs = among(texts, 0.8).find(&threads(2)).unwrap();
    pairs.iter().map(|pair| (pair.left, pair.right)).collect()
}

fn words(rng: &mut StdRng, length: usize, vocabulary: u32) -> Vec<String> {
    (0..length).map(|_| format!("word{}", rng.random_range(0..vocabulary))).collect()
}

#[test]
fn short_records_that_say_something_else_are_kept() {
    for texts in [
        "balance -500|balance +500|balance 500",
        "€5|$5|5|-€5|5%|.5|C++ guide|C# guide|C guide|👍|👎|great :)|great :(|A-|A|A+",
        "Galaxy S21|Galaxy S21+|Galaxy S21 Ultra|iPhone SE|iPhone|The Batman|Batman",
        "Siemens AG|Siemens GmbH|Siemens|Bauer GmbH|Bauer GmbH & Co. KG",
        "x - y|y - x|x/y|Paris - Rome|Rome - Paris|Dog bites man|Man bites dog|会社|社会",
        "the drug is safe|the drug is not safe|má|ma|n/a|n/a|-|-",
        "Payment received for invoice AB1234|Payment not received for invoice AB1234",
        "Cola Soft Drink - 1500ml|Cola Zero Sugar Soft Drink - 1500ml|school day|day school",
        "Sony Digital Camera DSCW150|Sony Digital Camera Case DSCW150|balance (500)|balance 500",
        "Acme Ltd|iPhone SE|iPhone|Mrs John Smith|John Smith|Rice 5 kg|Rice 5|ls --all|ls all",
        "London To Paris|Paris To London|English-French Dictionary|French-English Dictionary",
        "Your refund of 50 euros for the parcel that we sent last week from Berlin has now been approved|\
         Your refund of 50 euros for the parcel that we sent last week from Berlin has now been refused",
        "Sony Red Digital Camera - DSCW150|Sony Black Digital Camera - DSCW150",
    ] {
        assert_eq!(found(&Vec::from_iter(texts.split('|'))), [], "{texts}");
    }
}

#[test]
fn the_ways_of_writing_a_name_are_one() {
    for texts in [
        "Acme Widgets Ltd|ACME WIDGETS, LTD.|Acme Widgets Limited|The Acme Widgets|widgets acme",
        "Siemens AG|Siemens A.G.|SIEMENS A. G.",
        "John A. Smith|Smith, John A|Smith A John",
        "O'Brien & Sons|O’Brien and Sons|OBrien & Sons",
        "Linksys Black Media Extender - DMA2100|Linksys Media Extender - DMA-2100",
        "山田 太郎|太郎 山田|山田太郎",
        "???|???",
    ] {
        let texts = Vec::from_iter(texts.split('|'));
        assert_eq!(
            found(&texts),
            Vec::from_iter((1..texts.len()).map(|row| (0, row))),
            "{texts:?}"
        );
    }
    let variants = ["Acme Ltd", "Acme", "acme ltd"];
    let similarities = |least| among(&variants, least).find(&threads(1)).unwrap();
    assert_eq!(Vec::from_iter(similarities(0.8).iter().map(|pair| pair.similarity)), [0.9, 1.0]);
    assert_eq!(similarities(1.0), [Pair { left: 0, right: 2, similarity: 1.0 }]);
}

#[test]
fn pairs_are_those_of_brute_force() {
    let mut rng = StdRng::seed_from_u64(7);
    for threshold in [0.2, 0.5, 0.8, 0.95, 1.0] {
        let mut all = Vec::<Vec<String>>::new();
        for _ in 0..300 {
            let length = rng.random_range(40..400);
            let mut text = words(&mut rng, length, 40);
            if let Some(earlier) = all.choose(&mut rng).filter(|_| rng.random_bool(0.7)) {
                text = earlier[..earlier.len() - rng.random_range(0..2)].to_vec();
                for word in words(&mut rng, length % 7, 40) {
                    *text.choose_mut(&mut rng).unwrap() = word;
                }
            }
            all.push(text);
        }
        let marked = |words: &Vec<String>| format!("< < {} > >", words.join(" "));
        let marked = Vec::from_iter(all.iter().map(marked));
        let marked = Vec::from_iter(marked.iter().map(|text| Vec::from_iter(text.split(' '))));
        // Each repeat of a shingle is a further item.
        let sets = Vec::from_iter(marked.iter().map(|text| {
            let mut items = HashSet::new();
            for shingle in text.windows(3) {
                (0..).find(|&repeat| items.insert((shingle, repeat)));
            }
            items
        }));
        let mut expected = Vec::new();
        for (right, b) in sets.iter().enumerate() {
            for (left, a) in sets[..right].iter().enumerate() {
                let shared = a.intersection(b).count();
                let share = shared as f64 / (a.len() + b.len() - shared) as f64;
                let similarity = (share * 1e12).round() / 1e12;
                expected.extend((share >= threshold).then_some(Pair { left, right, similarity }));
            }
        }
        let (texts, mut pairs) =
            (Vec::from_iter(all.iter().map(|text| text.join(" "))), Vec::new());
        let take = |some: &[Pair]| {
            pairs.extend_from_slice(some);
            Ok(())
        };
        among(&borrowed(&texts), threshold).pairs(&threads(2), take).unwrap();
        assert!(expected.len() > 5);
        assert_eq!(pairs, expected);
    }
}

#[test]
fn long_texts_of_the_same_few_words_are_no_copies() {
    let mut rng = StdRng::seed_from_u64(8);
    for vocabulary in [2, 4, 20] {
        let mut texts =
            Vec::from_iter((0..4).map(|_| words(&mut rng, 30_000, vocabulary).join(" ")));
        texts.push(format!("{} and so on", texts[1]));
        assert_eq!(found(&borrowed(&texts)), [(1, 4)]);
        let by_cosine = Choices { weighting: "count".parse().ok(), ..Choices::default() };
        let (settings, texts) =
            (Settings::for_duplicates().with(by_cosine).unwrap(), borrowed(&texts));
        let topics = Duplicates::among(Documents::texts(&texts), &settings, 0.8, &threads(2));
        assert_eq!(topics.unwrap().find(&threads(2)).unwrap().len(), 4);
    }
}

#[test]
fn texts_that_repeat_themselves_are_told_by_their_passages() {
    let log = String::from_iter((0..400).map(|n| format!("GET /index.html okay user{}\n", n % 7)));
    assert_eq!(found(&[&log, &log.replacen("okay", "fail", 4)]), [(0, 1)]);
    let mut rng = StdRng::seed_from_u64(10);
    let padded = [(); 2].map(|()| words(&mut rng, 60, 1000).join(" ") + &" filler".repeat(2000));
    assert_eq!(found(&borrowed(&padded)), []);
}

/// Comparing every pair would take minutes.
#[test]
fn forms_with_other_numbers_are_kept_and_a_crowd_is_dropped() {
    let form = words(&mut StdRng::seed_from_u64(9), 50, 1000).join(" ");
    let texts = Vec::from_iter((0..20_000).map(|number| format!("{form} {number}")));
    assert_eq!(found(&borrowed(&texts)), []);
    let texts = Vec::from_iter((0..20_000).map(|number| format!("{form} user{number}")));
    assert!(found(&borrowed(&texts)).into_iter().eq((1..20_000).map(|row| (0, row))));
}

/// There is enough for every stage to share its work out.
#[test]
fn threads_change_nothing() {
    let (mut rng, mut texts) = (StdRng::seed_from_u64(3), Vec::<String>::new());
    for _ in 0..9000 {
        let (length, vocabulary) = (rng.random_range(1..40), 1 << rng.random_range(5..15));
        let own = words(&mut rng, length, vocabulary).join(" ");
        let earlier = texts.choose(&mut rng).filter(|text| text.len() < 400 && length < 12);
        texts.push(earlier.map_or(own.clone(), |text| format!("{text} {own}")));
    }
    let texts = borrowed(&texts);
    let results = [1, 2, 32, 256].map(threads).map(|runtime| {
        let (documents, by_cosine) = (Documents::texts(&texts), Settings::default());
        let found = [&Settings::for_duplicates(), &by_cosine].map(|settings| {
            Duplicates::among(documents, settings, 0.8, &runtime).unwrap().find(&runtime).unwrap()
        });
        (Index::build(documents, &by_cosine, &runtime).unwrap().to_bytes().unwrap(), found)
    });
    assert!(results[0].1.iter().all(|found| found.len() > 100));
    assert!(results.iter().all(|result| *result == results[0]));
}
