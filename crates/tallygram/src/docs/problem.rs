//! What can be wrong with a collection of documents.

use crate::Setting;
use crate::error::{placed, problems};

problems! {
    /// What is wrong with a collection of documents.
    DocumentProblem {
        NoDocuments => "holds no documents";
        TooManyDocuments(limit: usize) => "more than the limit of {limit} documents";
        MissingIds { field: String, missing: u64, all: u64, setting: &'static str } =>
            "{missing} of the {all} documents have no {field:?}. Name a field that all have with \
             {}, or give it an empty name to number them",
            Setting::any(setting);
        UnclearId { id: String, found: usize } =>
            "{found} documents have the id {id:?}, and there must be one";
        RepeatedId(id: String) =>
            "the index already has a document with the id {id:?}. Leave it out, or build the \
             index afresh";
        NotATrecName(name: String) =>
            "{name:?} cannot be a name in a TREC run, whose fields lie between spaces";
        NoTermsWithinLimits =>
            "no term is within the limits. Lower {}, or raise {}",
            Setting::any("min_df"), Setting::any("max_df");
    }
}

placed!(DocumentProblem);
