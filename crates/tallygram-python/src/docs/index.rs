use std::num::NonZero;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyList;
use tallygram::docs::{Hit, Id, Index, Query, Settings};
use tallygram::internal::docs::{index_with_lineage, lineage_of};
use tallygram::store::Output;

use super::source::{Given, Read, job, job_with, value_of};
use crate::arguments::{Keywords, Object, positive};
use crate::error::OrRaise;
use crate::job::Job;
use crate::report::{Dict, dictionary};

/// What `tallygram.Index` wraps.
#[pyclass(frozen, module = "tallygram._native")]
pub struct DocumentIndex(Index);

/// Ids with their scores.
type Hits<'py> = Vec<(Object<'py>, f64)>;

#[pymethods]
impl DocumentIndex {
    #[staticmethod]
    #[pyo3(signature = (documents, **options))]
    fn build<'py>(
        py: Python<'py>,
        documents: Given,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        let (job, settings) = job_with(py, Settings::default(), options)?;
        documents.lend(&settings.analyzer, Default::default(), |source| {
            let build = |runtime: &_| Index::build(source.documents, &settings, runtime);
            job.run_sized(source.size(), build).map(Self)
        })
    }

    #[pyo3(signature = (documents, **options))]
    fn extended<'py>(
        &self,
        py: Python<'py>,
        documents: Given,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        let job = job(py, Keywords::new(options)?)?;
        documents.lend(&self.0.settings().analyzer, Default::default(), |source| {
            job.run(|runtime| self.0.extended(source.documents, runtime)).map(Self)
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, verify: bool) -> PyResult<Self> {
        let index = py.detach(|| Index::open_unverified(path)).or_raise()?;
        if verify {
            Job::of(py, None)?.run(|runtime| index.verify(runtime))?;
        }
        Ok(Self(index))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Job::of(py, None)?.run(|runtime| self.0.save(Output::create(&path, [])?, runtime))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8], lineage: Option<&[u8]>) -> PyResult<Self> {
        index_with_lineage(bytes.to_vec(), lineage).or_raise().map(Self)
    }

    /// Its file's bytes, and what it knows of the files that it came from.
    fn to_bytes(&self, py: Python) -> PyResult<(Vec<u8>, Vec<u8>)> {
        Ok((py.detach(|| self.0.to_bytes()).or_raise()?, lineage_of(&self.0)))
    }

    fn __len__(&self) -> usize {
        self.0.records().documents() as usize
    }

    /// The number that one more document would get, unless the documents have ids.
    fn next_number(&self) -> Option<u64> {
        let records = self.0.records();
        if let Id::Row(number) = records.id(records.len()) { Some(number) } else { None }
    }

    /// The fields that held the texts and the ids, where they were named.
    fn fields(&self) -> (Option<&str>, Option<&str>) {
        (self.0.records().field(), self.0.records().id_field())
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dictionary(py, &self.0.summary())
    }

    /// For a text, or else for the document with that id.
    fn search<'py>(
        &self,
        py: Python<'py>,
        query: &str,
        is_id: bool,
        #[pyo3(from_py_with = positive)] top: NonZero<usize>,
    ) -> PyResult<Hits<'py>> {
        let query =
            if is_id { Query::Like(self.0.row_called(query).or_raise()?) } else { query.into() };
        let hits = py.detach(|| self.0.search(query, top.get()));
        self.listed(py, &hits)
    }

    /// What was read of the queries, and their results.
    #[pyo3(signature = (queries, top, **options))]
    fn search_batch<'py>(
        &self,
        py: Python<'py>,
        queries: Given,
        #[pyo3(from_py_with = positive)] top: NonZero<usize>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<(Read<'py>, Bound<'py, PyList>)> {
        let (job, index, top) = (job(py, Keywords::new(options)?)?, &self.0, top.get());
        let (read, results) =
            queries.lend(&index.settings().analyzer, Default::default(), |source| {
                if let Some(texts) = source.texts {
                    // A query takes about as long as counting a kilobyte does.
                    let size = source.size() + (texts.len() << 10);
                    return Ok((
                        None,
                        job.run_sized(size, |runtime| index.search_batch(texts, top, runtime))?,
                    ));
                }
                let (records, results) = job.run(|runtime| {
                    let (texts, records) = source.documents.load(runtime)?;
                    Ok((records, index.search_batch(&texts, top, runtime)?))
                })?;
                Ok((source.read(py, &records)?, results))
            })?;
        let lists = PyList::empty(py);
        results.iter().try_for_each(|hits| lists.append(self.listed(py, hits)?))?;
        Ok((read, lists))
    }

    fn explain(&self, query: &str, id: &str) -> PyResult<Vec<(&str, f64)>> {
        Ok(self.0.explain(query, self.0.row_called(id).or_raise()?))
    }
}

impl DocumentIndex {
    fn listed<'py>(&self, py: Python<'py>, hits: &[Hit]) -> PyResult<Hits<'py>> {
        let id = |hit: &Hit| value_of(py, self.0.records().id(hit.document));
        hits.iter().map(|hit| Ok((id(hit)?, hit.score))).collect()
    }
}
