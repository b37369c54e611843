//! The stated limits, under caps on memory and time.

use crate::support::{Folder, ended};

/// Runs a script with so many MB of address space, and 20 seconds of CPU for each process.
#[track_caller]
fn capped(folder: &Folder, megabytes: u32, script: &str, status: i32) -> (String, String) {
    ended(folder.shell(&format!("ulimit -v {} -t 20; {script}", megabytes << 10)), status)
}

#[test]
fn running_out_of_memory_is_one_message_and_leaves_nothing() {
    let folder = Folder::with_model();
    let before = (folder.read("m.tgm"), folder.names());
    let (_, message) = capped(&folder, 200, "$T lm train /dev/zero -o m.tgm", 1);
    assert!(
        message.starts_with("error: out of memory") && message.lines().count() == 1,
        "{message}"
    );
    assert!((folder.read("m.tgm"), folder.names()) == before);
}

#[test]
fn threads_leave_room_for_the_work() {
    capped(&Folder::with_model(), 300, "seq 200000 | $T lm eval m.tgm - --threads 1000", 0);
}

#[test]
fn the_highest_order_works_and_the_next_is_refused() {
    let folder = Folder::new();
    let script = "seq -s ' ' 40 | $T lm train - -o m.tgm --order 32 --threads 2 --json";
    let summary: serde_json::Value =
        serde_json::from_str(&capped(&folder, 500, script, 0).0).unwrap();
    assert_eq!(summary["ngrams"][31], 11);
    folder.fails("lm train clean.txt -o m.tgm --order 33", 2, &["1 to 32"]);
}

#[test]
fn json_may_be_nested_to_any_depth() {
    let folder = Folder::with_model();
    let deep = "{\"a\":[".repeat(500_000) + &"]}".repeat(500_000);
    folder.write("a.jsonl", format!("{{\"deep\":{deep},\"text\":\"the cat\"}}\n"));
    let (row, _) = capped(&folder, 500, "$T lm score m.tgm a.jsonl --json --threads 2", 0);
    assert!(row.contains(&deep) && row.contains("\"tokens\":3,"));
}

#[test]
fn a_huge_line_is_read_whole_among_others() {
    let folder = Folder::with_model();
    folder.write("a.txt", format!("the\n{}\nthe cat\n", "the café ".repeat(600_000)));
    let (rows, _) = capped(&folder, 500, "$T lm score m.tgm a.txt --threads 2 | cut -f2,3", 0);
    assert_eq!(rows, "2\t0\n1200001\t0\n3\t0\n");
}
