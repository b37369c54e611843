//! Flaws, planted in a made-up language pair.

use rand::prelude::*;
use tallygram::Runtime;
use tallygram::align::{Flaw, Judge, Judgement, Pairs, Standards};
use tallygram::text::{Tokenizer, Tokens};

use crate::support::{Parallel, threads, train};

fn judged_by(judge: Judge, parallel: &Parallel, runtime: &Runtime) -> Vec<Judgement> {
    let filtered = judge.run(&parallel.pairs(), &Standards::default(), runtime).unwrap();
    filtered.judgements.into_iter().map(Option::unwrap).collect()
}

fn judged(parallel: &Parallel, runtime: &Runtime) -> Vec<Judgement> {
    judged_by(Judge::Corpus(&Judge::tokenizer()), parallel, runtime)
}

fn flaws(parallel: &Parallel) -> Vec<Option<Flaw>> {
    judged(parallel, &threads(2)).iter().map(|judgement| judgement.flaw).collect()
}

#[test]
fn each_flaw_is_found_and_good_pairs_have_none() {
    let mut parallel = Parallel::new(11, (0..600).map(|pair| 20 + pair % 9));
    let flaws = [Flaw::Empty, Flaw::Copied, Flaw::Unrelated, Flaw::Partial, Flaw::Shuffled];
    let other = Parallel::new(12, [24; 25]).texts;
    for (pair, [source, target]) in parallel.texts.iter_mut().take(25).enumerate() {
        let mut words = Vec::from_iter(target.split(' '));
        match flaws[pair % 5] {
            Flaw::Empty => words.clear(),
            Flaw::Copied => words = vec![source],
            Flaw::Unrelated => words = vec![&other[pair][1]],
            Flaw::Partial => words.truncate(words.len() * 3 / 5),
            _ => words.shuffle(&mut StdRng::seed_from_u64(pair as u64)),
        }
        *target = words.join(" ");
    }
    parallel.texts.push(parallel.texts[99].clone());
    let (pairs, runtime) = (parallel.pairs(), Runtime::default());
    let judgements =
        judged_by(Judge::Model(&train(&pairs, Default::default())), &parallel, &runtime);
    let found = Vec::from_iter(judgements.iter().map(|judgement| judgement.flaw));
    assert!(found[..25].chunks(5).all(|five| five[..4] == flaws.map(Some)[..4]), "{found:?}");
    // Frequent words come several times in a pair, and some order can be found among them.
    assert!(found[..25].iter().filter(|&&flaw| flaw == Some(Flaw::Shuffled)).count() >= 2);
    assert!(found[25..600].iter().flatten().count() <= 3, "{found:?}");
    assert_eq!(found[600], Some(Flaw::Repeated));
}

#[test]
fn flaws_that_leave_the_sides_alike_are_found() {
    let mut parallel = Parallel::new(13, (0..800).map(|pair| 12 + pair % 9));
    let kinds = [
        Flaw::Garbled,
        Flaw::Copied,
        Flaw::Swapped,
        Flaw::Language,
        Flaw::Unrelated,
        Flaw::Numbers,
    ];
    let other = Parallel::new(14, [8; 90]).texts;
    let listed = |text: &str| format!("<ul><li><p><em><strong>{text}</strong></em></p></li></ul>");
    for (pair, [source, target]) in parallel.texts.iter_mut().take(90).enumerate() {
        let greek = |c: char| char::from_u32(u32::from(c).saturating_sub(0x7f)).filter(|_| c > 'z');
        match kinds[pair % 6] {
            Flaw::Garbled => target.push_str(" cafÃ©"),
            Flaw::Copied => *target = source.split_once(' ').unwrap().1.to_owned(),
            Flaw::Swapped => std::mem::swap(source, target),
            Flaw::Language => *target = target.chars().map(|c| greek(c).unwrap_or(c)).collect(),
            Flaw::Unrelated => (*source, *target) = (listed(source), listed(&other[pair][1])),
            _ => (*source, *target) = (format!("{source} 1987"), format!("{target} 1978")),
        }
    }
    for [source, target] in &mut parallel.texts[90..150] {
        (*source, *target) =
            (listed(&format!("{source} 1,500")), listed(&format!("{target} 1500")));
    }
    let found = flaws(&parallel);
    for (at, kind) in kinds.into_iter().enumerate() {
        let caught = found[at..90].iter().step_by(6).filter(|&&flaw| flaw == Some(kind)).count();
        assert!(caught >= 14, "{kind}: {found:?}");
    }
    assert!(found[90..].iter().flatten().count() <= 4, "{found:?}");
    assert_eq!(judged(&parallel, &threads(1)), judged(&parallel, &threads(3)));
}

#[test]
fn a_sign_makes_another_pair() {
    let mut parallel = Parallel::new(15, [12; 200]);
    let sides = parallel.texts[0].clone();
    parallel
        .texts
        .extend(["€5", "$5", "$5"].map(|price| sides.clone().map(|side| side + " " + price)));
    assert_eq!(flaws(&parallel)[200..], [None, None, Some(Flaw::Repeated)]);
}

#[test]
fn a_model_of_the_same_pairs_judges_as_the_corpus_does() {
    let (mut parallel, runtime) = (Parallel::of_size(16, 300), Runtime::default());
    for [source, target] in &mut parallel.texts {
        (*source, *target) = (format!("<b>{source}</b>."), target.replace(' ', ","));
    }
    for tokens in [Tokens::Whitespace, Tokens::Words] {
        let texts = parallel.texts.iter().map(|[source, target]| (&**source, &**target));
        let pairs = Pairs::of_texts(texts, &Tokenizer { tokens, ..Tokenizer::default() }).unwrap();
        let found =
            judged_by(Judge::Model(&train(&pairs, Default::default())), &parallel, &runtime);
        assert_eq!(found, judged(&parallel, &runtime));
    }
}
