use rand::prelude::*;
use tallygram::docs::{Documents, Hit, Index, Query, Settings, Vectors, Weighting};

use crate::naive::{Naive, assert_same, best, collection, dot, settings, unit};
use crate::{borrowed, threads};

fn plain(hits: &[Hit]) -> Vec<(usize, f64)> {
    hits.iter().map(|hit| (hit.document, hit.score)).collect()
}

#[test]
fn vectors_follow_their_formulas() {
    for round in 0..15 {
        // Long texts have counts above a byte, and rows that are too long to sort by ranks.
        let texts =
            collection(&mut StdRng::seed_from_u64(round), 60, 5000, [9, 4000][round as usize % 2]);
        let (texts, settings) = (borrowed(&texts), settings(round as usize));
        let naive = Naive::of(&texts, &settings);
        let vectors = Vectors::of(Documents::texts(&texts), &settings, &threads(3)).unwrap();
        assert!(vectors.terms().is_sorted());
        for (row, text) in texts.iter().enumerate() {
            assert_same(&Vec::from_iter(vectors.row(row)), &Vec::from_iter(naive.vector(text)));
        }
    }
}

#[test]
fn search_equals_brute_force() {
    for round in 0..30 {
        let mut rng = StdRng::seed_from_u64(round as u64);
        let size = [70, 500, 200, 9000][if round % 7 == 1 { 3 } else { round % 3 }];
        let words = *[40, 3000].choose(&mut rng).unwrap();
        let (texts, settings) = (collection(&mut rng, size, words, 12), settings(round));
        let (texts, queries) = (borrowed(&texts), collection(&mut rng, 24, 2 * words, 40));
        let index = Index::build(Documents::texts(&texts), &settings, &threads(2)).unwrap();
        let index = if round % 2 == 0 {
            index
        } else {
            Index::from_bytes(index.to_bytes().unwrap()).unwrap()
        };
        let (naive, is_bm25) =
            (Naive::of(&texts, &settings), settings.weighting == Weighting::Bm25);
        let vector = |text| if is_bm25 { naive.vector(text) } else { unit(naive.vector(text)) };
        let vectors = Vec::from_iter(texts.iter().map(|text| vector(text)));
        let scores = |text| {
            let query = if is_bm25 { naive.counts(text) } else { vector(text) };
            vectors.iter().map(move |document| dot(&query, document))
        };
        let top = *[1, 3, 10, usize::MAX].choose(&mut rng).unwrap();
        let results = index.search_batch(&queries, top, &threads(2)).unwrap();
        assert!(results.iter().any(|hits| !hits.is_empty()));
        for (query, hits) in queries.iter().zip(results) {
            assert_same(&plain(&hits), &best(scores(query), top, 0.0));
            for hit in hits.iter().take(3) {
                let parts = index.explain(&**query, hit.document);
                assert!((parts.iter().map(|part| part.1).sum::<f64>() - hit.score).abs() < 1e-9);
            }
        }
        for row in (0..size).step_by(size / 8) {
            let others = scores(texts[row]).zip(0..).map(|(s, at)| if at == row { 0.0 } else { s });
            assert_same(&plain(&index.search(Query::Like(row), top)), &best(others, top, 0.0));
        }
    }
}

#[test]
fn an_index_has_the_same_bytes_however_it_was_made() {
    for round in 0..6 {
        let texts = collection(&mut StdRng::seed_from_u64(round as u64), 3000, 4000, 20);
        let (texts, settings) = (borrowed(&texts), settings(round));
        let build =
            |texts, n| Index::build(Documents::texts(texts), &settings, &threads(n)).unwrap();
        let first = Index::from_bytes(build(&texts[..round * 400], 1).to_bytes().unwrap()).unwrap();
        let extended =
            first.extended(Documents::texts(&texts[round * 400..]), &threads(2)).unwrap();
        let afresh = build(&texts, 1).to_bytes().unwrap();
        assert!(afresh == extended.to_bytes().unwrap());
        assert!(afresh == build(&texts, 5).to_bytes().unwrap());
    }
}

#[test]
fn damage_is_found_and_never_crashes_a_search() {
    let mut rng = StdRng::seed_from_u64(1);
    let texts = collection(&mut rng, 100, 200, 8);
    let (texts, runtime) = (borrowed(&texts), threads(1));
    let index = Index::build(Documents::texts(&texts), &Settings::default(), &runtime).unwrap();
    let bytes = index.to_bytes().unwrap();
    assert!(Index::from_bytes(bytes[..bytes.len() - 64].to_vec()).is_err());
    for at in (0..bytes.len()).step_by(3) {
        let mut damaged = bytes.clone();
        damaged[at] ^= *[0xff, 0x80, 0x7f, 1].choose(&mut rng).unwrap();
        let Ok(index) = Index::from_bytes(damaged) else { continue };
        for query in [Query::Text("w1 w2 w3 w9 w50 w150 unknown"), Query::Like(at % 100)] {
            for hit in index.search(query, 5) {
                drop((index.explain(query, hit.document), index.records().id(hit.document).text()));
            }
        }
        assert!(index.extended(Documents::texts(&["more"]), &runtime).is_err());
    }
}
