//! Files that change under a run, rival writers, flipped bits and sudden death: each gives an error
//! or the right result.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, ended};

fn lines(numbers: std::ops::Range<usize>) -> String {
    String::from_iter(numbers.map(|n| format!("a{} b{} c{n}\n", n % 977, n % 1009)))
}

fn start(folder: &Folder, arguments: &str) -> Child {
    let mut command = folder.command(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30));
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Does `change` while the command waits for the end of a pipe, which is one of its inputs.
fn changed_midway(folder: &Folder, arguments: &str, change: impl FnOnce(), status: i32) -> String {
    let mut child = start(folder, arguments);
    // This is more than a pipe holds, so the command is reading when it returns.
    child.stdin.as_mut().unwrap().write_all(lines(0..10_000).as_bytes()).unwrap();
    change();
    let (stdout, stderr) = ended(child.wait_with_output().unwrap(), status);
    stdout + &stderr
}

#[test]
fn an_input_that_will_be_read_twice_must_stay_as_it_is() {
    let folder = Folder::with_model();
    let (path, new) = (folder.path("a.txt"), lines(0..100).replace('a', "z"));
    let replace = || {
        folder.write("new.txt", &new);
        fs::rename(folder.path("new.txt"), &path).unwrap();
    };
    let rewrite_unseen = || {
        let (time, mut file) = (path.metadata().unwrap().modified(), File::create(&path).unwrap());
        file.write_all(new.as_bytes()).and_then(|()| file.set_modified(time?)).unwrap();
    };
    for job in ["docs dedup --per line", "lm filter m.tgm --keep 50%"] {
        for change in [&replace as &dyn Fn(), &rewrite_unseen] {
            folder.write("a.txt", lines(0..100));
            let message = changed_midway(&folder, &format!("{job} a.txt - -o out.txt"), change, 1);
            assert!(message.contains("a.txt: it changed"), "{job}: {message}");
            assert!(!folder.path("out.txt").exists());
        }
    }
}

#[test]
fn a_file_that_is_read_once_may_be_replaced_but_not_rewritten() {
    let (folder, old) = (Folder::with_model(), lines(0..400_000));
    for (script, status) in [("mv new.txt a.txt", 0), ("cp new.txt a.txt", 1)] {
        folder.write("a.txt", &old);
        folder.write("new.txt", old.replace('a', "z"));
        let mut child = start(&folder, "lm filter m.tgm a.txt --max-perplexity 1e30 --threads 1");
        // It cannot read further until we have taken its first block.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        ended(folder.shell(script), 0);
        let (kept, _) = ended(child.wait_with_output().unwrap(), status);
        assert!(!kept.contains('z'), "{script}");
    }
}

#[test]
fn runs_that_add_to_one_index_lose_nothing() {
    let folder = Folder::new();
    folder.ok("docs index clean.txt -o a.tgi");
    let documents = || folder.json("docs info a.tgi")[0]["documents"].clone();
    folder.write("more.txt", lines(0..2000));
    let rivals = [(); 4].map(|()| start(&folder, "docs index more.txt -o a.tgi --add"));
    rivals.into_iter().for_each(|child| _ = ended(child.wait_with_output().unwrap(), 0));
    assert_eq!(documents(), 8003);

    let overtake = || drop(folder.ok("docs index clean.txt -o a.tgi --add"));
    let message = changed_midway(&folder, "docs index - -o a.tgi --add", overtake, 1);
    assert!(message.contains("a.tgi: another writer"), "{message}");
    assert_eq!(documents(), 8006);
}

#[test]
fn a_flipped_bit_in_a_stored_file_is_an_error() {
    let folder = Folder::new();
    for (name, arguments) in [
        ("ngramlm-1.tgm", "lm score damaged clean.txt"),
        ("ngramlm-1-compact.tgm", "lm next damaged the"),
        ("ngramlm-1-flat.tgm", "query damaged"),
        ("index-1.tgi", "docs search damaged the"),
    ] {
        let file = fs::read(format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for at in (1..20).map(|part| file.len() * part / 20) {
            folder.write("damaged", [&file[..at], &[file[at] ^ 4], &file[at + 1..]].concat());
            folder.fails(arguments, 1, &["the file is damaged"]);
        }
    }
}

#[test]
fn a_flipped_bit_in_a_file_that_we_compressed_never_gives_other_text() {
    let folder = Folder::with_model();
    let copy = |from: &str, to: &str| format!("lm filter m.tgm {from} --keep 100% -o {to}");
    for name in ["a.txt.zst", "a.txt.gz", "a.txt.xz", "a.txt.bz2"] {
        folder.ok(&copy("clean.txt", name));
        let (file, expected) = (folder.read(name), folder.ok(&copy(name, "-")));
        assert!(!expected.is_empty());
        for at in (0..file.len()).step_by(3) {
            folder.write(name, [&file[..at], &[file[at] ^ 2], &file[at + 1..]].concat());
            let run = folder.command(&copy(name, "-")).output().unwrap();
            assert!(
                run.status.code() == Some(1) || run.stdout == expected.as_bytes(),
                "{name} {at}"
            );
        }
    }
}

#[test]
fn overwriting_a_model_in_use_is_harmless_if_it_is_small_and_else_an_error() {
    let folder = Folder::with_model();
    folder.write("large.txt", lines(0..100_000));
    folder.ok("lm train large.txt -o large.tgm");
    let expected = changed_midway(&folder, "lm eval m.tgm -", || {}, 0);
    let overwrite = || folder.write("m.tgm", "");
    assert_eq!(changed_midway(&folder, "lm eval m.tgm -", overwrite, 0), expected);
    let overwrite = || folder.write("large.tgm", "");
    let message = changed_midway(&folder, "lm eval large.tgm - large.txt", overwrite, 1);
    assert!(message.contains("overwritten while in use"), "{message}");
}

#[test]
fn a_killed_run_leaves_no_hidden_folder() {
    let folder = Folder::new();
    (0..2000).for_each(|n| folder.write(&format!("in/{n}.txt"), lines(n..n + 1)));
    let (before, mut child) = (folder.names(), start(&folder, "docs dedup in -o out --threads 1"));
    wait_until(|| folder.names() != before);
    child.kill().and_then(|()| child.wait()).unwrap();
    wait_until(|| folder.names().iter().all(|name| !name.starts_with('.')));
}

#[test]
fn a_closed_pipe_costs_no_other_output() {
    let folder = Folder::with_model();
    folder.write("long.txt", "the cat sat\nzebra yak gnu\n".repeat(40_000));
    let filter = "$T lm filter m.tgm long.txt --max-perplexity 6 --rejected rejected.txt";
    assert!(folder.shell(&format!("{filter} | head -n 1")).status.success());
    assert_eq!(folder.read("rejected.txt"), "zebra yak gnu\n".repeat(40_000).as_bytes());
}
