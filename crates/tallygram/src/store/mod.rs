//! Everything that is written to disk: users' outputs, our file container, and scratch space.

mod column;
mod container;
mod frames;
mod output;
mod scatter;
mod scratch;

pub(crate) use container::{Container, ContainerWriter, Kind, Section, Tag};
pub use output::Output;
pub(crate) use scatter::Scatter;
pub(crate) use scratch::{Scratch, Tape, TapeReader};
