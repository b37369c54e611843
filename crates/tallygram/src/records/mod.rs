//! Writes rows and records, in any format.
//!
//! The rows of a result are a [`Listing`], which a [`RowWriter`] writes. An input's records are written
//! out again, perhaps with added fields, to a [`Destination`]. That is one or more files, or folders with a shard for each file of the input.
//!
//! ```
//! use tallygram::Runtime;
//! use tallygram::input::{Input, InputOptions};
//! use tallygram::records::{Destination, OutputOptions};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = |name| folder.path().join(name);
//! # std::fs::write(path("crawl.csv"), "id,text\n0,a\n1,b\n2,c\n").unwrap();
//! let input = Input::files([path("crawl.csv")], InputOptions::default())?;
//! let outputs = [path("even.csv"), path("odd.csv")];
//! let destination = Destination::create(&input, &outputs, &[], OutputOptions::default())?;
//! destination.copy(|record| Some(record as usize % 2), &Runtime::default())?;
//! assert_eq!(std::fs::read(path("odd.csv")).unwrap(), b"id,text\n1,b\n");
//! # Ok::<(), tallygram::Error>(())
//! ```

#[cfg_attr(not(feature = "parquet"), path = "without_arrow.rs")]
mod arrow;
mod cell;
mod converted;
mod copy;
mod destination;
mod field;
mod folded;
mod journal;
mod layout;
mod origin;
mod problem;
mod remote;
mod rows;
mod run;
mod table;
mod writer;

pub use cell::Cell;
pub use destination::{Destination, OutputOptions};
pub use field::{Field, Kind};
pub(crate) use journal::{fingerprint, stamp};
pub use problem::RecordProblem;
pub use remote::{Workers, run_shard_task};
pub(crate) use rows::Rows;
pub use run::Written;
pub(crate) use run::{Job, Tally};
pub use table::{Batch, Column, Listing, RowFormat, RowWriter, Style};
