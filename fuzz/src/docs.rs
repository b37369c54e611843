//! Indexes of documents.

use tallygram::Result;
use tallygram::docs::{Documents, Index, Query};

use crate::{TEXTS, choice, runtime};

pub fn index(bytes: &[u8]) -> Result<()> {
    let index = Index::from_bytes(bytes.to_vec())?;
    let queries = TEXTS.map(Query::Text).into_iter().chain(index.row_called("1").map(Query::Like));
    for (query, top) in queries.zip([1, 3, 1, 1000, 10, 2]) {
        for hit in index.search(query, top).iter().take(3) {
            index.records().id(hit.document).text();
            index.explain(query, hit.document);
        }
    }
    index.vocabulary().words().for_each(drop);
    match choice(bytes, 4) {
        0 => index.extended(Documents::texts(&TEXTS), &runtime())?.to_bytes().map(drop),
        _ => index.search_batch(&TEXTS[..2], 5, &runtime()).map(drop),
    }
}
