use tallygram::docs::{Documents, Index, Join, Settings, Vectors, Weighting, cosine};

use crate::threads;

const TEXTS: [&str; 3] = ["the cat sat on the mat", "the dog sat", "the cat chased the cat"];

fn under(weighting: Weighting) -> Settings {
    Settings { weighting, ..Settings::default() }
}

fn cosines(texts: &[&str], weighting: Weighting) -> Vec<String> {
    let vectors = Vectors::of(Documents::texts(texts), &under(weighting), &threads(1)).unwrap();
    let mut cosines = vec![0.0; texts.len().pow(2)];
    vectors.cosines(0..texts.len(), 0..texts.len(), &mut cosines, &threads(1)).unwrap();
    cosines.iter().map(|cosine| format!("{cosine:.6}")).collect()
}

#[test]
fn three_sentences_under_tfidf() {
    let vectors = Vectors::of(Documents::texts(&TEXTS), &under(Weighting::Tfidf), &threads(1));
    let vectors = vectors.unwrap();
    let first =
        vectors.keywords(0, 9).into_iter().map(|(term, weight)| format!("{term} {weight:.6}"));
    assert!(first.eq(["mat 0.549306", "on 0.549306", "cat 0.202733", "sat 0.202733"]));
    let cosines = cosines(&TEXTS, Weighting::Tfidf);
    assert_eq!([&cosines[1], &cosines[2], &cosines[5]], ["0.084770", "0.145398", "0.000000"]);
}

#[test]
fn two_identical_texts_weigh_nothing_under_tfidf_but_still_match() {
    let twins = ["a b", "a b"];
    assert_eq!(cosines(&twins, Weighting::Tfidf), ["0.000000"; 4]);
    assert_eq!(cosines(&twins, Weighting::SmoothTfidf), ["1.000000"; 4]);
    let join = Join::within(Documents::texts(&twins), &under(Weighting::Tfidf), &threads(1));
    assert_eq!(join.unwrap().duplicates(1.0, &threads(1)).unwrap()[0].similarity, 1.0);
}

#[test]
fn an_unknown_word_counts_in_the_norm_of_a_query() {
    let index =
        Index::build(Documents::texts(&["cat"]), &Settings::default(), &threads(1)).unwrap();
    let expected = 1.0 / 1f64.hypot(1.0 + 2f64.ln());
    assert!((index.search("cat unicorn", 1)[0].score - expected).abs() < 1e-12);
}

#[test]
fn no_record_is_dropped_through_a_chain() {
    let (texts, runtime) = (["a b c d e", "b c d e f", "c d e f g"], threads(1));
    let join = Join::within(Documents::texts(&texts), &under(Weighting::Count), &runtime).unwrap();
    let found = join.duplicates(0.8, &runtime).unwrap();
    assert!(found.iter().map(|pair| (pair.left, pair.right, pair.similarity)).eq([(0, 1, 0.8)]));
}

#[test]
fn the_cosine_of_numbers_survives_their_size() {
    assert_eq!(cosine(&[3e200, 4e200], &[-4e-200, -3e-200]).unwrap(), -0.96);
    assert_eq!(cosine(&[0.0], &[1.0]).unwrap(), 0.0);
    assert!(cosine(&[1.0], &[1.0, 2.0]).is_err());
}
