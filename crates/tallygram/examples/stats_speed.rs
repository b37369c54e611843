//! Times the distributions for `bench/suites/stats.py`.
//!
//! `stats_speed FOLDER TRIALS` reads the arrays `alpha`, `p`, `counts` and `thetas` there, as raw
//! numbers. It prints each job's name and seconds, and leaves the job's result in a file of that name.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use bytemuck::Pod;
use tallygram::Runtime;
use tallygram::stats::{Dirichlet, Multinomial, Polya, Rows};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const REPEATS: usize = 3;

struct Bench {
    folder: PathBuf,
    calls: u64,
}

impl Bench {
    fn read<T: Pod>(&self, name: &str) -> Outcome<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(&std::fs::read(self.folder.join(name))?))
    }

    /// The time includes building the distribution and allocating the result.
    fn time<T: Pod>(
        &self,
        name: &str,
        length: usize,
        job: impl Fn(&mut [T]) -> tallygram::Result<()>,
    ) -> Outcome {
        let (mut best, mut result) = (f64::INFINITY, Vec::new());
        for _ in 0..REPEATS {
            let start = Instant::now();
            for _ in 0..self.calls {
                result = bytemuck::zeroed_vec(length);
                job(black_box(&mut result))?;
            }
            best = best.min(start.elapsed().as_secs_f64() / self.calls as f64);
        }
        println!("{name} {best}");
        Ok(std::fs::write(self.folder.join(name), bytemuck::cast_slice(&result))?)
    }
}

fn main() -> Outcome {
    let [_, folder, trials] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: stats_speed FOLDER TRIALS".into());
    };
    let (mut bench, trials) = (Bench { folder: folder.into(), calls: 1 }, trials.parse()?);
    let (alpha, p) = (&bench.read::<f64>("alpha")?[..], &bench.read::<f64>("p")?[..]);
    let (counts, thetas) = (bench.read::<i64>("counts")?, bench.read::<f64>("thetas")?);
    let (rows, runtime) = (Rows::dense(&counts, p.len())?, &Runtime::default());
    if rows.len() == 1 {
        bench.calls = 20_000;
    }
    bench.time("multinomial-log", rows.len(), |out| {
        Multinomial::new(p)?.log_prob_batch(rows, out, runtime)
    })?;
    bench.time("dirichlet-log", rows.len(), |out| {
        Dirichlet::new(alpha)?.log_prob_batch(&thetas, out, runtime)
    })?;
    bench.time("polya-log", rows.len(), |out| {
        Polya::new(alpha)?.log_prob_batch(rows, out, runtime)
    })?;
    bench.time("multinomial-draws", counts.len(), |out| {
        Multinomial::new(p)?.sample(trials, 1, out, runtime)
    })?;
    bench
        .time("dirichlet-draws", counts.len(), |out| Dirichlet::new(alpha)?.sample(1, out, runtime))
}
