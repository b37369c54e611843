//! Folders of shards, and runs that resume.

use crate::filter::{crawl, naive};
use crate::support::{Folder, ended};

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
    let journal = folder.text("out/.tallygram-shards");
    folder.write("out/.tallygram-shards", String::from_iter(journal.split_inclusive('\n').take(3)));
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
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    // A stalled machine may let the run end first.
    let note = format!("note: an earlier run had finished {} of 3 shards\n", finished());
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
