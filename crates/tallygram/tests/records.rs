//! Copying records by their numbers.

use std::fs;

use tallygram::input::{Input, InputOptions};
use tallygram::records::{Destination, Field, Kind, OutputOptions, Value};
use tallygram::{Result, Runtime};

#[test]
fn numbers_run_through_all_files_whatever_the_output() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let line = |id: u64, more: &str| format!("{{\"text\":\"{id}\"{more}}}\n");
    fs::create_dir(path("in")).unwrap();
    for (name, ids) in [("in/a.jsonl", 0..20_000), ("in/b.jsonl", 20_000..30_000)] {
        fs::write(path(name), String::from_iter(ids.map(|id| line(id, "") + "\n"))).unwrap();
    }
    let (input, runtime) =
        (Input::files([path("in")], InputOptions::default())?, Runtime::default());
    let create = |name| Destination::create(&input, &[path(name)], &[], OutputOptions::default());
    let read = |name| fs::read_to_string(path(name)).unwrap();

    create("some.jsonl")?.copy(|number| (number % 7 == 0).then_some(0), &runtime)?;
    assert!(read("some.jsonl") == String::from_iter((0..30_000).step_by(7).map(|id| line(id, ""))));
    let fields = [Field::new("n", Kind::Count)];
    create("out")?.copy_with(&fields, |number, put| put(0, &[Value::Count(number)]), &runtime)?;
    let numbered = (20_000..30_000).map(|id| line(id, &format!(",\"n\":{id}")));
    assert!(read("out/b.jsonl") == String::from_iter(numbered));
    Ok(())
}
