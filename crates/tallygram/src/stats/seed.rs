//! Gives each draw a generator of its own, so that threads and batch sizes change nothing.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) type Generator = rand::rngs::Xoshiro256PlusPlus;

/// Names an endless series of draws, and a place in it. A `u64` converts to the start of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seed {
    series: u64,
    position: u64,
}

impl From<u64> for Seed {
    fn from(series: u64) -> Self {
        Self { series, position: 0 }
    }
}

impl Seed {
    /// So many draws further on, to go on where a batch ended.
    pub fn skip(self, draws: u64) -> Self {
        Self { position: self.position.wrapping_add(draws), ..self }
    }

    /// The generator for the draw at this place.
    pub(crate) fn generator(self) -> Generator {
        Generator::seed_from_u64(xxh3_64(bytemuck::bytes_of(&[self.series, self.position])))
    }
}
