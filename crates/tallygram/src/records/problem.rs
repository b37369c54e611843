//! What can be wrong with the records that a run writes.

use std::path::PathBuf;

use crate::error::{placed, problems};

problems! {
    /// What is wrong with the records that a run writes.
    RecordProblem {
        OtherColumns(other: String) =>
            "its columns differ from those of {other}, so the two cannot share a file. Write to a \
             folder, or to .jsonl";
        Unwritable(cause: String) =>
            "the records cannot be written in this format: {cause}. Write them to .jsonl";
        OrphanedShard { input: PathBuf, others: usize } =>
            "this shard was made from {}, which is gone or has another name now{}. Remove the \
             shard. To keep it, move it to another folder",
            input.display(), if *others > 0 { format!(", as with {others} more here") } else { String::new() };
        StaleShard =>
            "this shard was made under other settings or from other inputs, and this run would \
             not replace it. Remove it, or choose another folder";
        NotAShard =>
            "a shard would replace this file, which no earlier run made here. Remove it, or \
             choose another folder";
    }
}

placed!(RecordProblem);
