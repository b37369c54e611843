use rand::prelude::*;
use tallygram::Runtime;
use tallygram::align::{AlignOptions, Aligner, Alignments, Decoding, Link, Links, Pairs};

pub type Cell = (u16, u16);

/// A made-up language pair: each word has one translation, some words change places, and the
/// target has a particle that translates nothing.
pub struct Parallel {
    pub texts: Vec<[String; 2]>,
    pub truth: Links,
}

impl Parallel {
    pub fn new(seed: u64, lengths: impl IntoIterator<Item = usize>) -> Self {
        let spell = |word: u64, first: char| {
            let mut rng = StdRng::seed_from_u64(word ^ u64::from(first) << 32);
            String::from_iter(
                (0..6).filter_map(|_| char::from_u32(u32::from(first) + rng.random_range(0..20))),
            )
        };
        let (mut rng, mut parallel) =
            (StdRng::seed_from_u64(seed), Self { texts: Vec::new(), truth: Links::default() });
        for length in lengths {
            let words = Vec::from_iter((0..length).map(|_| 300f64.powf(rng.random()) as u64));
            let mut order = Vec::from_iter(0..length);
            order.chunks_mut(2).filter(|_| rng.random_bool(0.2)).for_each(<[usize]>::reverse);
            order.rotate_left(if rng.random_bool(0.1) { length / 3 } else { 0 });
            let (mut target, mut links) = (Vec::new(), Vec::new());
            for position in order {
                links.push(Link::new(position as u16, target.len() as u16));
                target.push(spell(words[position], 'а'));
                target.extend(rng.random_bool(0.1).then(|| "的".to_owned()));
            }
            let source = Vec::from_iter(words.iter().map(|&word| spell(word, 'a')));
            parallel.texts.push([source.join(" "), target.join(" ")]);
            parallel.truth.push(&mut links);
        }
        parallel
    }

    pub fn of_size(seed: u64, pairs: usize) -> Self {
        Self::new(seed, (0..pairs).map(|pair| 1 + pair * 7 % 23))
    }

    pub fn pairs(&self) -> Pairs {
        Pairs::of_texts(
            self.texts.iter().map(|[source, target]| (&**source, &**target)),
            &Default::default(),
        )
        .unwrap()
    }
}

pub fn threads(count: usize) -> Runtime {
    Runtime { threads: count.try_into().ok(), ..Runtime::default() }
}

pub fn train(pairs: &Pairs, options: AlignOptions) -> Aligner {
    Aligner::train(pairs, &options, &Runtime::default()).unwrap()
}

pub fn align(aligner: &Aligner, pairs: &Pairs) -> Alignments {
    aligner
        .align(pairs, &Decoding { scores: true, ..Decoding::default() }, &Runtime::default())
        .unwrap()
}

pub fn cells(links: &[Link]) -> Vec<Cell> {
    links.iter().map(Link::cell).collect()
}

pub fn links_of(pairs: impl IntoIterator<Item: IntoIterator<Item = Cell>>) -> Links {
    let mut links = Links::default();
    for pair in pairs {
        links.push(
            &mut pair.into_iter().map(|(source, target)| Link::new(source, target)).collect(),
        );
    }
    links
}
