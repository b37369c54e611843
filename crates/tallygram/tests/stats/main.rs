//! The `stats` and `plot` modules, through their public names.

mod fitting;
mod plots;
mod properties;
mod reference;
mod refusals;
mod sampling;
mod tables;
mod worked;

use tallygram::Runtime;

fn threads(count: usize) -> Runtime {
    Runtime { threads: count.try_into().ok(), ..Runtime::default() }
}

/// The error as a share of max(1, |expected|).
fn error(found: f64, expected: f64) -> f64 {
    if found == expected { 0.0 } else { (found - expected).abs() / expected.abs().max(1.0) }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = found.iter().zip(expected).all(|(&a, &b)| error(a, b) <= tolerance);
    assert!(is_close && found.len() == expected.len(), "found {found:?}, expected {expected:?}");
}

/// Every way to share `trials` among three outcomes.
fn count_vectors(trials: u64) -> Vec<[u64; 3]> {
    (0..=trials).flat_map(|a| (0..=trials - a).map(move |b| [a, b, trials - a - b])).collect()
}
