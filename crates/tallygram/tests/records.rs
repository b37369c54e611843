//! Copying records, writing rows, and putting outputs in place.

use std::fs;

use rand::prelude::*;
use tallygram::input::{Input, InputOptions};
use tallygram::records::{Cell, Column, Destination, Field, Kind, Listing, OutputOptions};
use tallygram::store::Outputs;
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
    create("out")?.copy_with(&fields, |number, put| put(0, &[Cell::Count(number)]), &runtime)?;
    let numbered = (20_000..30_000).map(|id| line(id, &format!(",\"n\":{id}")));
    assert!(read("out/b.jsonl") == String::from_iter(numbered));
    Ok(())
}

#[test]
fn rows_are_the_same_bytes_on_any_number_of_threads_and_read_back_whole() -> Result<()> {
    const PIECES: [&str; 9] = ["a", "é", ",", ";", "\t", "\"", "\n", " ", "\\"];
    let folder = tempfile::tempdir().unwrap();
    let mut rng = StdRng::seed_from_u64(1);
    let mut text = |_| format!("x{}", PIECES.sample(&mut rng, 3).copied().collect::<String>());
    let texts = Vec::from_iter((0..70_000).map(&mut text));
    let listing =
        Listing::new([Column::count("n"), Column::text("text")], texts.len(), |n, rows| {
            rows.push([Cell::Count(n as u64), Cell::Text(&texts[n])]);
        });
    for name in ["r.csv", "r.tsv.gz", "r.jsonl.zst", "r.parquet", "r.txt"] {
        let path = folder.path().join(name);
        let [one, many] = [1, 32].map(|threads| {
            let runtime = Runtime { threads: threads.try_into().ok(), ..Runtime::default() };
            listing.save(&path, &runtime).map(|()| fs::read(&path).unwrap())
        });
        let bytes = one?;
        assert!(bytes == many?, "{name}");
        if name == "r.txt" {
            assert!(bytes == listing.to_string().into_bytes());
            continue;
        }
        let (input, json) =
            (Input::files([&path], InputOptions::default())?, path.with_file_name("all.jsonl"));
        Destination::create(&input, &[&json], &[], OutputOptions::default())?
            .copy(|_| Some(0), &Runtime::default())?;
        let lines = fs::read_to_string(json).unwrap();
        let read = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["text"].take();
        assert!(Vec::from_iter(lines.lines().map(read)) == texts, "{name}");
    }
    Ok(())
}

#[test]
fn outputs_are_taken_back_if_a_later_one_cannot_have_its_name() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [older, new, blocked] = ["older", "new", "blocked"].map(|name| folder.path().join(name));
    fs::write(&older, "as it was").unwrap();
    let outputs = Outputs::default();
    [&older, &new, &blocked].iter().try_for_each(|path| outputs.create(path)?.finish())?;
    fs::create_dir(&blocked).unwrap();
    assert!(outputs.protect([&older]).is_err() && outputs.commit().is_err());
    assert_eq!(fs::read_to_string(older).unwrap(), "as it was");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    Ok(())
}
