//! Folders of shards, and runs that resume.

use std::time::{Duration, UNIX_EPOCH};

use crate::filter::{crawl, naive};
use crate::support::{Folder, ended};
use crate::threads::{gzip, xz};

const SHARDS: [&str; 3] = ["a.jsonl", "b/a.jsonl", "c.jsonl"];

fn with_crawl(records: usize) -> Folder {
    let folder = Folder::with_model();
    for (index, name) in SHARDS.iter().enumerate() {
        folder.write(&format!("in/{name}"), crawl(records * index..records * (index + 1)));
    }
    folder
}

fn joined(folder: &Folder, name: &str) -> String {
    SHARDS.map(|shard| folder.text(&format!("{name}/{shard}"))).concat()
}

fn journal_line(shard: &str, settings: &str, input: &str, outputs: &str, tally: &str) -> String {
    let skipped = r#""skipped":{"invalid":0,"without_text":0}"#;
    format!(
        r#"{{"shard":"{shard}","settings":"{settings}","input":{input},"outputs":[{outputs}],{skipped},"tally":{tally}}}"#
    ) + "\n"
}

#[test]
fn only_shards_of_the_same_settings_and_inputs_are_reused() {
    let folder = with_crawl(100);
    let resumed = |rule: &str| folder.summary(&format!("in -o out {rule}"))["resumed"].clone();
    let mut first = folder.summary("in -o out --keep 50% --rejected rest --threads 9");
    assert_eq!([joined(&folder, "out"), joined(&folder, "rest")], naive(&crawl(0..300), 150));
    first["resumed"] = 3.into();
    assert_eq!(folder.summary("in -o out --keep 50% --rejected rest"), first);
    folder.write("rest/c.jsonl", "");
    assert_eq!(resumed("--keep 50% --rejected rest"), 2);

    assert_eq!(resumed("--keep 60%"), 0);
    assert_eq!(resumed("--keep 60% --rejected rest.jsonl"), 3);
    assert_eq!([joined(&folder, "out"), folder.text("rest.jsonl")], naive(&crawl(0..300), 180));
    // A share depends on every input, and a limit only on the shard's own.
    folder.write("in/c.jsonl", crawl(0..5));
    assert_eq!(resumed("--keep 60%"), 0);
    assert_eq!(resumed("--max-perplexity 3"), 0);
    folder.write("in/c.jsonl", crawl(0..6));
    assert_eq!(resumed("--max-perplexity 3"), 2);
    folder.ok("lm train clean.txt -o m.tgm --order 2");
    assert_eq!(resumed("--max-perplexity 3"), 0);
    assert_eq!(resumed("--max-perplexity 3 --lowercase"), 0);

    std::fs::remove_file(folder.path("in/c.jsonl")).unwrap();
    let arguments = "lm filter m.tgm in/a.jsonl in/b -o out --keep 10%";
    folder.fails(arguments, 1, &["out/c.jsonl: ", "other settings"]);
}

#[test]
fn the_shard_of_an_input_that_has_gone_stops_a_run_over_its_folder() {
    let (folder, options) = (with_crawl(10), "-o out --rejected rest --max-perplexity 3");
    let fails = |input: &str, shard: &str, gone: &str| {
        folder.fails(
            &format!("lm filter m.tgm {input} {options}"),
            1,
            &[shard, gone, "To keep it"],
        );
    };
    let shell = |script| ended(folder.shell(script), 0);
    folder.summary(&format!("in {options}"));
    shell("mv in/c.jsonl in/d.jsonl");
    fails("in", "out/c.jsonl: ", "in/c.jsonl");
    fails("in/a.jsonl in/d.jsonl", "out/c.jsonl: ", "in/c.jsonl");
    shell("rm out/c.jsonl");
    fails("./in/", "rest/c.jsonl: ", "in/c.jsonl");
    shell("rm rest/c.jsonl");
    assert_eq!(folder.summary(&format!("in {options}"))["resumed"], 2);

    // The inputs are followed when their folder moves.
    shell("mv in moved");
    assert_eq!(folder.summary(&format!("moved {options}"))["resumed"], 3);
    shell("rm -r moved/b moved/d.jsonl");
    fails("moved", "out/b/a.jsonl: ", "1 more");

    // A folder still grows, from files that are named and from other folders.
    folder.write("moved/e.jsonl", crawl(0..5));
    folder.write("later/f.jsonl", crawl(0..7));
    folder.summary(&format!("moved/e.jsonl {options}"));
    folder.summary(&format!("later {options}"));
    assert!(["d", "e", "f"].iter().all(|name| folder.path(&format!("out/{name}.jsonl")).exists()));
}

#[test]
fn an_input_that_has_gone_is_missed_after_everything_has_moved() {
    let folder = with_crawl(10);
    ended(folder.shell("mkdir old && mv in old"), 0);
    folder.summary("old/in -o old/out --max-perplexity 3");
    ended(folder.shell("cp -a old new && rm -r old new/in/c.jsonl"), 0);
    let arguments = "lm filter m.tgm new/in -o new/out --max-perplexity 3";
    folder.fails(arguments, 1, &["new/out/c.jsonl: ", "old/in/c.jsonl, which is gone"]);
    ended(folder.shell("rm new/out/c.jsonl"), 0);
    assert_eq!(folder.summary("new/in -o new/out --max-perplexity 3")["resumed"], 2);
}

/// The settings and tallies are those that version 0.1.0 wrote for these jobs.
#[test]
fn a_folder_of_an_earlier_release_resumes() {
    let counts = r#"{"classes":[0,1,0],"without_words":0,"flawed":[0,0,0,0],"in_sample":0,"histogram":{"225":1},"cuts":"#;
    let (limited, ranked) =
        (format!("{counts}[]}}"), format!("{counts}[null,[13846033176646696290,[0,0]]]}}"));
    for (job, settings, tally) in [
        ("score m.tgm", "2d70d290b69c4b916aa403b584c6cf5d", "null"),
        ("score m.tgm --per-token --prefix x", "321178bc237071dc4ec905f2d4963d15", "null"),
        ("classify --model a=m.tgm --model b=m.tgm", "67f60f2f4d86dcd20975657c973cfaa3", "null"),
        (
            "filter m.tgm --max-perplexity 3 --add-scores",
            "3e3b6f00ad1d6367cd88577b5d223d20",
            &limited,
        ),
        (
            "filter m.tgm --buckets --encoding windows-1252",
            "a02e8e2cf39a3788a7996abdc24a4f63",
            &ranked,
        ),
    ] {
        let folder = Folder::new();
        folder.write("m.tgm", include_bytes!("../stored/ngramlm-1.tgm"));
        for name in ["in/a.jsonl", "out/a.jsonl"] {
            folder.write(name, "{\"text\":\"the cat\"}\n");
            let file = std::fs::File::options().write(true).open(folder.path(name)).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(1_700_000_000)).unwrap();
        }
        let stamp = "[19,1700000000000000000]";
        folder
            .write("out/.tallygram-shards", journal_line("a.jsonl", settings, stamp, stamp, tally));
        let (_, notes) = folder.run(&format!("lm {job} -o out in"), 0);
        assert!(notes.contains("had finished 1 of 1 shard"), "{job}: {notes}");
    }
}

#[test]
fn a_cut_shard_is_named_and_passed_over_if_that_is_allowed() {
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let text = crawl(0..9000);
    for (name, bytes, has_records) in [
        ("b.jsonl.gz", cut(gzip(&text)), true),
        ("b.jsonl.xz", cut(xz(&text)), true),
        ("b.jsonl.zst", cut(zstd::encode_all(text.as_bytes(), 0).unwrap()), true),
        ("b.jsonl.bz2", b"BZh91AY&SY".to_vec(), false),
        ("b.parquet", b"PAR1\x15\x04".to_vec(), false),
    ] {
        let folder = Folder::with_model();
        folder.write("in/a.jsonl", crawl(0..10));
        folder.write(&format!("in/{name}"), bytes);
        folder.write("in/c.jsonl", "{\"id\":1,\"text\":\"a b c d e f g\"}\n");
        folder.fails("lm train in -o x.tgm", 1, &[name]);
        let scores = folder.ok("lm score m.tgm in --skip-invalid");
        assert_eq!(scores.lines().count() > 11, has_records, "{name}");
        assert!(scores.ends_with(&folder.ok("lm score m.tgm in/c.jsonl")));
        // The second of these runs resumes, and says the same.
        let filter = "lm filter m.tgm in --keep 50% -o out";
        for job in ["lm train in -o x.tgm", "docs index in -o x.tgi", filter, filter] {
            let (_, notes) = folder.run(&format!("{job} --skip-invalid"), 0);
            assert_eq!(
                notes.matches(&format!("the rest of in/{name}")).count(),
                1,
                "{job}: {notes}"
            );
        }
    }
}

#[test]
fn a_compressed_shard_of_json_lines_without_records_has_no_file() {
    let folder = Folder::with_model();
    folder.write("in/a.jsonl.gz", gzip("{\"text\":\"zebra opens\"}\n"));
    for (limit, is_there, resumed) in [(1000, true, 0), (2, false, 0), (2, false, 1)] {
        let summary = folder.summary(&format!("in -o out --allow all --max-perplexity {limit}"));
        assert_eq!(folder.path("out/a.jsonl.gz").exists(), is_there);
        assert_eq!(summary["resumed"], resumed);
    }
}

#[test]
fn a_shard_never_replaces_a_file_of_the_user() {
    let folder = with_crawl(10);
    folder.write("mine/c.jsonl", "precious");
    for outputs in ["-o mine", "-o out --rejected mine"] {
        let arguments = format!("lm filter m.tgm in --keep 50% {outputs}");
        folder.fails(&arguments, 1, &["mine/c.jsonl: ", "no earlier run"]);
    }
    assert_eq!(folder.path("mine").read_dir().unwrap().count(), 1);
    folder.summary("in/a.jsonl --keep 50% -o mine");
    folder.fails("lm score m.tgm in -o mine --prefix lm_", 1, &["mine/c.jsonl: "]);
    assert_eq!(folder.text("mine/c.jsonl"), "precious");

    // As if it were killed after it wrote its shards, and before it listed any as finished.
    folder.summary("in --keep 50% -o out");
    std::fs::remove_dir_all(folder.path("out/.tallygram-done")).unwrap();
    let claim = |shard| journal_line(shard, "", "null", "", "null");
    folder.write("out/.tallygram-shards", SHARDS.map(claim).concat());
    assert_eq!(folder.summary("in --keep 50% -o out")["resumed"], 0);
}

#[test]
fn rejected_shards_of_other_settings_are_not_left_among_new_ones() {
    let folder = with_crawl(10);
    folder.summary("in -o one --rejected rest --max-perplexity 3");
    folder.summary("in -o one --rejected rest --max-perplexity 4");
    folder.summary("in/a.jsonl -o one --rejected rest --max-perplexity 4");
    let arguments = "lm filter m.tgm in/a.jsonl -o two/ --rejected rest --max-perplexity 3";
    folder.fails(arguments, 1, &["rest/b/a.jsonl: ", "other settings"]);
}

#[test]
fn a_failed_run_keeps_the_scores_that_it_had() {
    let folder = with_crawl(100);
    folder.write("in/c.jsonl", "not json");
    folder.fails("lm filter m.tgm in -o out --keep 50% --threads 2", 1, &["c.jsonl, line 1"]);
    // Were this file scored again, with its size and time unchanged, its first record would go.
    let (path, expected) = (folder.path("in/a.jsonl"), naive(&crawl(0..300), 150));
    let (changed, spoil) = (path.metadata().unwrap().modified().unwrap(), |s: &str| {
        s.replacen("the cat", "zzz zzz", 1)
    });
    folder.write("in/a.jsonl", spoil(&crawl(0..100)));
    std::fs::File::options().write(true).open(path).unwrap().set_modified(changed).unwrap();
    folder.write("in/c.jsonl", crawl(200..300));
    folder.summary("in -o out --keep 50%");
    assert_eq!(joined(&folder, "out"), spoil(&expected[0]));
    assert!(!folder.path("out/.tallygram-scores").exists());
}

#[test]
fn a_killed_run_resumes() {
    let folder = with_crawl(10);
    folder.write("in/c.jsonl", crawl(0..1000).repeat(600));
    let arguments = "lm score m.tgm in -o out --prefix lm_ --threads 1";
    let mut child = folder.command(arguments).spawn().unwrap();
    let journal = || std::fs::read_to_string(folder.path("out/.tallygram-shards"));
    let finished = || journal().unwrap_or_default().matches("\"outputs\":[[").count();
    while finished() < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    // A stalled machine may let the run end first, which empties that file.
    let finished = if finished() == 0 { 3 } else { finished() };
    let note = format!("note: an earlier run had finished {finished} of 3 shards\n");
    assert_eq!(folder.run(arguments, 0).1, note);
    assert!(joined(&folder, "out") == folder.ok("lm score m.tgm in --prefix lm_ --json"));
}

#[test]
fn each_shard_keeps_its_format() {
    let folder = Folder::with_model();
    folder.write("in/a.txt", "the cat\n");
    folder.write("in/b.tsv", "text\tn\nthe cat\t1\n");
    folder.write("in/_SUCCESS", "");
    folder.ok("lm filter m.tgm in/a.txt --keep 1 -o in/c.txt.zst");
    let answer = folder.ok("lm score m.tgm in/a.txt");
    folder.ok("lm score m.tgm in -o out");
    assert_eq!(folder.text("out/a.txt"), answer);
    let header = "text\tn\tlog10_prob\ttokens\toov\tperplexity";
    assert_eq!(folder.text("out/b.tsv"), format!("{header}\nthe cat\t1\t{answer}"));
    assert_eq!(zstd::decode_all(&*folder.read("out/c.txt.zst")).unwrap(), answer.as_bytes());
    folder.ok("lm score m.tgm in -o json --json");
    assert!(folder.text("json/a.jsonl").starts_with("{\"log10_prob\":"));
    assert!(folder.path("json/c.jsonl.zst").exists());
}

#[test]
fn the_shard_of_an_array_is_named_as_lines() {
    let folder = Folder::with_model();
    folder.write("in/array.json", "[{\"text\": \"cat\"}]");
    folder.write("in/lines.json", "{\"text\": \"cat\"}");
    folder.ok("lm score m.tgm in -o out");
    assert_eq!(folder.read("out/array.jsonl"), folder.read("out/lines.json"));
}

#[test]
fn an_earlier_shard_of_what_is_not_data_stops_no_run() {
    let folder = Folder::with_model();
    folder.write("in/_SUCCESS", "");
    folder.write("in/part-0.txt", "cat");
    folder.ok("lm score m.tgm in/_SUCCESS in/part-0.txt -o out/");
    assert!(folder.path("out/_SUCCESS").exists());
    assert!(folder.run("lm score m.tgm in -o out/", 0).1.contains("finished 1 of 1"));
}

#[test]
fn a_note_names_the_column_that_merged_partitions_lose() {
    let folder = Folder::with_model();
    folder.write("in/lang=en/year=1/a.csv", "text,year\ncat,1\n");
    let notes = |output| folder.run(&format!("lm score m.tgm in -o {output}"), 0).1;
    assert!(notes("a.csv").contains("\"lang\"") && !notes("b.csv").contains("\"year\""));
    assert!(!notes("out/").contains("lang"));
}
