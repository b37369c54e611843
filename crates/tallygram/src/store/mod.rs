//! Everything that is written to disk: users' outputs, our file container, and scratch space.

mod array;
mod bundle;
mod column;
mod container;
mod frames;
mod map;
mod output;
mod scatter;
mod scratch;

pub(crate) use array::Array;
pub(crate) use bundle::{Bundle, BundleWriter, Name, Piece};
pub(crate) use container::{Container, ContainerWriter, Kind, Section, Tag};
pub(crate) use map::map;
pub use output::Output;
pub(crate) use scatter::Scatter;
pub(crate) use scratch::{Scratch, Tape, TapeReader};
