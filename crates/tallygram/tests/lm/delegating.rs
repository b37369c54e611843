//! Shards that are filtered by tasks, against the same job in one process.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use rand::prelude::*;
use tallygram::input::{Input, InputOptions};
use tallygram::lm::{Filter, Rule};
use tallygram::records::{Destination, OutputOptions, Workers, run_shard_task};
use tallygram::{Error, Result, Runtime};

use crate::support::*;

/// Runs tasks backwards and twice each, and fails once it has made `most_shards`.
struct Unreliable {
    filter: Arc<Filter>,
    most_shards: usize,
}

impl Workers for Unreliable {
    fn run(
        &self,
        stage: &'static str,
        tasks: Vec<String>,
        done: &mut dyn FnMut(usize, &str) -> Result<()>,
    ) -> Result<()> {
        let job = |shard| self.filter.filter_records(shard, true, &Runtime::default()).map(drop);
        for (made, (index, task)) in tasks.iter().enumerate().rev().enumerate() {
            if stage != "Scoring" && made == self.most_shards {
                return Err(Error::Interrupted);
            }
            run_shard_task(task, job)?;
            done(index, &run_shard_task(task, job)?)?;
        }
        Ok(())
    }
}

#[test]
fn tasks_make_the_same_shards_and_a_stopped_run_resumes() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::default());
    let text = corpus(&mut StdRng::seed_from_u64(1), 3000, 50, 6);
    let record = |line| format!("{{\"body\":\"{line}\"}}\n");
    let names = ["0.jsonl", "1.jsonl", "2.jsonl", "3.jsonl"];
    // Every record has a twin in each other file, so that each cut falls among ties.
    for name in names {
        fs::write(folder.path().join(name), String::from_iter(text.lines().take(101).map(record)))
            .unwrap();
    }
    let reading = InputOptions { field: "body".to_owned(), ..InputOptions::default() };
    let input = Input::files(names.map(|name| folder.path().join(name)), reading).unwrap();
    let limit =
        Rule::Range { min_perplexity: None, max_perplexity: Some(9.0), max_difference: None };

    for rule in [limit, Rule::Keep("30%".parse().unwrap()), Rule::CCNET_BUCKETS] {
        let filter = Arc::new(Filter::new(model(&text, 2), None, rule).unwrap());
        let (own, theirs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let to = |out: &Path| Destination::create(&input, &[out], &[], OutputOptions::default());
        let delegated = |most_shards| {
            let workers = Unreliable { filter: filter.clone(), most_shards };
            filter.filter_records(to(theirs.path())?.delegated_to(workers)?, true, &runtime)
        };
        let mut expected = filter.filter_records(to(own.path()).unwrap(), true, &runtime).unwrap();
        assert!(expected.kept > 0);
        assert!(matches!(delegated(1), Err(Error::Interrupted)));
        expected.resumed = 1;
        assert_eq!(delegated(3).unwrap(), expected);
        for name in names {
            let [own, theirs] = [&own, &theirs].map(|out| fs::read(out.path().join(name)).unwrap());
            assert!(own == theirs, "{name} by {:?}", filter.rule());
        }
    }
}
