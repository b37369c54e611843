//! What can be wrong with a file of counts.

use crate::Setting;
use crate::error::{placed, problems};

problems! {
    /// What is wrong with a file of counts.
    CountProblem {
        NoCounts => "holds no counts";
        NotLatin =>
            "much of it is not in the letters a to z, and `letters` would drop that. Count with \
             {} {}",
            Setting::to("tokens", "chars"), Setting::on("lowercase");
        NotACount(cell: String) =>
            "{cell:?} is not a count. Write a number from 0 to 1e100, such as 1250 or 0.5";
        TotalAmongCounts(label: String) =>
            "{label:?} is the sum of the others, not an outcome. Remove it, or rename it";
        MissingLabel(column: String) =>
            "the row has a count but no label. Fill in its column {column:?}";
        UnclearColumns(columns: Vec<String>) =>
            "cannot tell the labels and the counts among the columns {columns:?}. Name them with \
             {}, or name a column of text with {}",
            Setting::any("columns"), Setting::any("field");
        UnclearFrame(columns: Vec<String>) =>
            "cannot tell the labels and the counts among the columns {columns:?}. Select only \
             those, and call the last \"count\". To count the values of a column, pass it alone";
    }
}

placed!(CountProblem);
