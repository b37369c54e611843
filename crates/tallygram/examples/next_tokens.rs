//! Predicts the ten most probable tokens after every prefix of every line, twice, and prints the
//! mean and the longest time of a call in the second round, in seconds.
//!
//! `cargo run --release --example next_tokens MODEL TEXT`

use std::error::Error;
use std::time::Instant;

use tallygram::Runtime;
use tallygram::lm::{Model, Predictor};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, text] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: next_tokens MODEL TEXT".into());
    };
    let predictor = Predictor::new(&Model::open(model)?, 1.0, &Runtime::default())?;
    let text = std::fs::read_to_string(text)?;
    let contexts =
        || text.lines().flat_map(|line| line.match_indices(' ').map(|(end, _)| &line[..end]));
    let timed = |context| {
        let start = Instant::now();
        predictor.next_tokens(context, 10).map(|_| start.elapsed().as_secs_f64())
    };
    contexts().try_for_each(|context| timed(context).map(drop))?;
    let times = contexts().map(timed).collect::<Result<Vec<_>, _>>()?;
    println!(
        "{} {}",
        times.iter().sum::<f64>() / times.len() as f64,
        times.iter().copied().fold(0.0, f64::max)
    );
    Ok(())
}
