//! Every way that an operation can fail. A message names the place, the cause and the remedy.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use crate::{Message, message};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation stopped.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The operating system or a decompressor refused.
    Io {
        /// What was being done, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The underlying failure.
        source: io::Error,
    },
    /// Something is wrong with the contents of an input.
    Data {
        /// Where it is.
        place: Place,
        /// What it is.
        problem: Problem,
    },
    /// Counts, probabilities or a prior that a calculation cannot use.
    #[cfg(feature = "stats")]
    Value(crate::stats::Invalid),
    /// A setting makes no sense, whatever the input.
    InvalidOption {
        /// The setting's name.
        option: &'static str,
        /// What is wrong with its value.
        reason: Message,
    },
    /// [`Progress::interrupted`](crate::Progress::interrupted) asked to stop.
    Interrupted,
}

impl Error {
    /// What `Display` says, with the settings that it names still to be spelled.
    pub fn message(&self) -> Message {
        match self {
            Self::Data { place, problem } => message!("{place}: ").followed_by(&problem.message()),
            Self::InvalidOption { option, reason } => {
                message!("invalid {option}: ").followed_by(reason)
            }
            #[cfg(feature = "stats")]
            Self::Value(invalid) => invalid.message(),
            Self::Io { action, path, source } => {
                let problem = source.get_ref().and_then(|cause| cause.downcast_ref());
                let cause = problem.map_or_else(|| without_number(source).into(), Problem::message);
                message!("cannot {action} {}: ", path.display()).followed_by(&cause)
            }
            Self::Interrupted => "interrupted".into(),
        }
    }

    /// For `map_err`: turns an I/O failure into an error that names the action and the path.
    pub fn io<'a>(action: &'static str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        // A reader that is interrupted can say so only within an I/O error.
        move |source| {
            source.downcast().unwrap_or_else(|source| Self::Io {
                action,
                path: path.into(),
                source,
            })
        }
    }

    /// The error for a setting with a value that makes no sense.
    pub fn option(option: &'static str, reason: impl Into<Message>) -> Self {
        Self::InvalidOption { option, reason: reason.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Io { source, .. } = self { Some(source) } else { None }
    }
}

#[cfg(feature = "stats")]
impl From<crate::stats::Invalid> for Error {
    fn from(invalid: crate::stats::Invalid) -> Self {
        Self::Value(invalid)
    }
}

/// The system's words for an error, less the `(os error 2)` that Rust adds.
pub(crate) fn without_number(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error ").map_or(&*text, |(words, _)| words).to_owned()
}

/// A file, and a line of it where that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file, or a description such as `standard input`.
    pub path: PathBuf,
    /// The line, or a Parquet file's row, counted from 1.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}

macro_rules! areas {
    ($($(#[$condition:meta])? $variant:ident($problem:ty),)+) => {
        /// What is wrong with an input, by the area that found it.
        #[derive(Debug)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Problem {
            $($(#[$condition])? $variant($problem),)+
        }

        impl Problem {
            /// The cause and the remedy.
            pub fn message(&self) -> Message {
                match self {
                    $($(#[$condition])? Self::$variant(problem) => problem.message(),)+
                }
            }
        }

        $($(#[$condition])? impl From<$problem> for Problem {
            fn from(problem: $problem) -> Self {
                Self::$variant(problem)
            }
        })+
    };
}

areas! {
    Input(crate::input::InputProblem),
    Tokens(crate::text::TokenProblem),
    File(crate::store::FileProblem),
    Records(crate::records::RecordProblem),
    #[cfg(feature = "stats")]
    Counts(crate::stats::CountProblem),
    #[cfg(feature = "lm")]
    Model(crate::lm::ModelProblem),
    #[cfg(feature = "docs")]
    Documents(crate::docs::DocumentProblem),
    #[cfg(feature = "align")]
    Align(crate::align::AlignProblem),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Problem {}

/// Declares an area's error type. Each variant is followed by the arguments of its [`message!`].
macro_rules! problems {
    ($(#[$attribute:meta])* $name:ident {$(
        $variant:ident $(($($unnamed:ident: $unnamed_type:ty),+))? $({$($field:ident: $type:ty),+})?
            => $format:literal $(, $argument:expr)*;
    )+}) => {
        $(#[$attribute])*
        #[derive(Debug)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum $name {
            $($variant $(($($unnamed_type),+))? $({$($field: $type),+})?),+
        }

        impl $name {
            /// The cause and the remedy.
            pub fn message(&self) -> $crate::Message {
                match self {$(
                    Self::$variant $(($($unnamed),+))? $({$($field),+})? => {
                        $crate::message!($format $(, $argument)*)
                    }
                )+}
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.message().fmt(f)
            }
        }

        impl std::error::Error for $name {}
    };
}
pub(crate) use problems;

/// Lets a kind of problem become an error at a place.
macro_rules! placed {
    ($problem:ty) => {
        impl $problem {
            /// The error for this problem in a file as a whole.
            pub fn in_file(self, path: &std::path::Path) -> $crate::Error {
                let place = $crate::Place { path: path.to_owned(), line: None };
                $crate::Error::Data { place, problem: self.into() }
            }

            /// The error for this problem at a line of a file.
            pub fn at(self, path: &std::path::Path, line: u64) -> $crate::Error {
                let place = $crate::Place { path: path.to_owned(), line: Some(line) };
                $crate::Error::Data { place, problem: self.into() }
            }
        }
    };
}
pub(crate) use placed;

placed!(Problem);
