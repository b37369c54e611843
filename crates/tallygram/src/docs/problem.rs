//! What can be wrong with a collection of documents.

/// What is wrong with a collection of documents.
/// Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DocumentProblem {
    #[error("holds no documents")]
    NoDocuments,
    #[error("more than the limit of {0} documents")]
    TooManyDocuments(usize),
    #[error(
        "{missing} of the {all} documents have no {field:?}. \
         Name a field that all have with --id-field, or give it an empty name to number them"
    )]
    MissingIds { field: String, missing: u64, all: u64 },
    #[error("{found} documents have the id {id:?}, and there must be one")]
    UnclearId { id: String, found: usize },
    #[error(
        "the index already has a document with the id {0:?}. Leave it out, or build the index afresh"
    )]
    RepeatedId(String),
    #[error("a workbook holds at most {0}. Write .csv instead")]
    TooMuchForWorkbook(&'static str),
    #[error("{0:?} cannot be a name in a TREC run, whose fields lie between spaces")]
    NotATrecName(String),
    #[error("no term is within the limits. Lower --min-df, or raise --max-df")]
    NoTermsWithinLimits,
}

crate::error::placed!(DocumentProblem);
