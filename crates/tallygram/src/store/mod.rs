//! Files that appear whole or not at all.
//!
//! Whatever saves a result takes an [`Output`]. Open it before the work, to find a bad path at once.
//!
//! ```
//! use tallygram::store::Output;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("words.txt");
//! let mut output = Output::create(&path, [])?;
//! output.write(b"cat\n")?;
//! assert!(!path.exists());
//! output.finish()?;
//! assert!(path.exists());
//! # Ok::<(), tallygram::Error>(())
//! ```

// The rest is private: the container of our own formats, and scratch space.

mod array;
mod backlog;
mod bundle;
mod column;
mod container;
mod draft;
mod frames;
mod lineage;
mod map;
mod output;
mod outputs;
mod printable;
mod problem;
mod scatter;
mod scratch;
mod strings;

pub(crate) use array::Array;
pub(crate) use bundle::{Bundle, BundleWriter, Name};
pub(crate) use container::{Container, ContainerWriter, Kind, Section, Tag, container_of, padding};
pub(crate) use draft::StandIn;
pub(crate) use lineage::Lineage;
pub(crate) use map::{Ends, map};
pub use output::Output;
pub use outputs::Outputs;
pub(crate) use outputs::{overlap, resolved};
pub use printable::{printable, printable_lines};
pub use problem::FileProblem;
pub(crate) use scatter::Scatter;
pub(crate) use scratch::{Scratch, Tape, TapeReader};
pub(crate) use strings::{StoredStrings, Strings};

/// What a query panics with, if the file of its model or index has been rewritten in place.
pub const OVERWRITTEN: &str =
    "a model or an index was overwritten while in use. Replace such a file with `mv`, not `cp`";
