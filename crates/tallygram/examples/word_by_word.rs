//! Scores a text one word at a time, as a decoder would, and prints its perplexity.
//!
//! `cargo run --release --example word_by_word MODEL TEXT [BEAM]`
//!
//! With `BEAM`, that many sentences move forward together, as the hypotheses of a beam do.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};

use tallygram::lm::{Model, State};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [model, text, beam @ ..] = &arguments[..] else {
        return Err("usage: word_by_word MODEL TEXT [BEAM]".into());
    };
    let model = Model::open(model)?;
    let start: State = model.start()?;
    let mut sentences = BufReader::new(File::open(text)?)
        .lines()
        .map(|line| line.map(|line| model.word_ids(&line)));
    let (mut log10_prob, mut tokens) = (0.0, 0u64);
    let mut advance = |state: &mut State, word| {
        log10_prob += f64::from(model.advance(state, word).log10_prob);
        tokens += 1;
    };

    if let Some(width) = beam.first() {
        let (width, mut beam): (usize, _) = (width.parse()?, Vec::new());
        loop {
            for words in sentences.by_ref().take(width - beam.len()) {
                beam.push((start, words?.into_iter()));
            }
            if beam.is_empty() {
                break;
            }
            for (state, words) in &beam {
                words.as_slice().first().inspect(|&&word| model.prefetch(state, word));
            }
            beam.retain_mut(|(state, words)| {
                words.next().map(|word| advance(state, word)).is_some()
            });
        }
    } else {
        for words in sentences {
            let mut state = start;
            words?.into_iter().for_each(|word| advance(&mut state, word));
        }
    }
    println!("{}", 10f64.powf(-log10_prob / tokens as f64));
    Ok(())
}
