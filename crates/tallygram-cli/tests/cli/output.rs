//! Nothing is lost, whatever happens to a run.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::support::{Folder, TEXT, ended};

fn large_text() -> String {
    (0..200_000).map(|n| format!("a{} b{} c\n", n % 977, n % 1009)).collect()
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let folder = Folder::with_model();
    std::os::unix::fs::symlink("clean.txt", folder.path("link.arpa")).unwrap();
    for arguments in [
        "train clean.txt -o link.arpa",
        "train . -o m.tgm",
        "convert m.tgm -o ./m.tgm",
        "score m.tgm clean.txt -o m.tgm",
    ] {
        folder.fails(&format!("lm {arguments}"), 2, &["is also an input"]);
    }
    ended(folder.shell("$T lm train - -o link.arpa <clean.txt"), 2);
    ended(folder.shell("$T lm score m.tgm clean.txt >>clean.txt"), 2);
    assert_eq!(folder.read("clean.txt"), TEXT.as_bytes());
}

#[test]
fn two_outputs_cannot_share_a_name() {
    let arguments = "lm filter m.tgm clean.txt --keep 50% -o a.svg --plot ./a.svg";
    Folder::with_model().fails(arguments, 2, &["named twice"]);
}

#[test]
fn a_run_that_fails_at_one_output_leaves_the_others_as_they_were() {
    let folder = Folder::with_model();
    folder.write("pairs.txt", "a b ||| c d\na ||| a\n");
    folder.write("side.txt", "a b\nc\n");
    folder.write("twice.txt", "a b c d e f\na b c d e f\ng\n");
    for full in ["full.txt", "full.svg"] {
        std::os::unix::fs::symlink("/dev/full", folder.path(full)).unwrap();
    }
    let olds = ["old.txt", "old.svg", "old.npz"];
    olds.iter().for_each(|name| folder.write(name, "older"));
    let names = folder.names();
    for arguments in [
        "stats zipf clean.txt --plot old.svg -o full.txt",
        "lm filter m.tgm clean.txt --keep 50% -o old.txt --plot full.svg",
        "lm filter m.tgm clean.txt --keep 50% -o old.txt --rejected full.txt",
        "docs dedup twice.txt --per line -o old.txt --report full.txt",
        "docs vectorize clean.txt -o old.npz --vocabulary old.txt --ids full.txt",
        "align filter side.txt --target side.txt -o /dev/null -o /dev/null --rejected old.txt \
         --rejected full.txt",
        "align train pairs.txt -o old.txt >full.txt",
    ] {
        let (_, message) = ended(folder.shell(&format!("$T {arguments}")), 1);
        assert!(message.contains("No space left"), "{arguments}: {message}");
        assert!(olds.iter().all(|name| folder.read(name) == b"older"), "{arguments}");
        assert_eq!(folder.names(), names, "{arguments}");
    }
}

#[test]
fn users_text_stays_text_in_a_sheet_and_on_a_terminal() {
    let folder = Folder::with_model();
    folder.write("odd\x1b[2J.txt", "=1+1 \x1b[2Jx @a,b\n");
    let score = "lm score m.tgm odd\x1b[2J.txt --per-token";
    folder.ok(&format!("{score} -o x.tsv"));
    let sheet = String::from_utf8(folder.read("x.tsv")).unwrap();
    assert!(sheet.contains("\t'=1+1 ") && sheet.contains("\t\"'@a,b "), "{sheet}");
    for (arguments, status) in [
        (score, 0),
        ("docs keywords odd\x1b[2J.txt clean.txt --per file", 0),
        ("lm info odd\x1b[2J.txt", 1),
        ("stats zipf clean.txt -o absent/odd\x1b[2J.txt", 1),
    ] {
        let shown = <[String; 2]>::from(folder.run(arguments, status)).concat();
        assert!(shown.contains("\\u{1b}[2J") && !shown.contains('\x1b'), "{shown:?}");
    }
}

#[test]
fn records_of_any_format_become_a_table_of_all_their_fields() {
    let folder = Folder::with_model();
    let lines =
        [r#"{"text":"=a, b","n":NaN}"#, r#"{"id":12345678901234567890,"text":"c","of":{"x":[1]}}"#];
    folder.write("in.jsonl", lines.join("\n"));
    let keep =
        |from, to| folder.ok(&format!("lm filter m.tgm {from} --keep 100% --allow all -o {to}"));
    let read = |name| String::from_utf8(folder.read(name)).unwrap();
    keep("in.jsonl", "out.csv");
    let second = r#"c,,12345678901234567890,"{""x"":[1]}""#;
    assert_eq!(read("out.csv"), format!("text,n,id,of\n\"'=a, b\",,,\n{second}\n"));
    keep("in.jsonl", "out.xlsx");
    keep("out.xlsx", "back.csv");
    assert_eq!(read("back.csv"), format!("\u{feff}{}", read("out.csv")));
    keep("out.xlsx", "shards/");
    assert!(folder.read("shards/out.xlsx").starts_with(b"PK"));
    folder.ok("lm score m.tgm in.jsonl -o scored.csv");
    assert!(read("scored.csv").starts_with("text,n,id,of,log10_prob,tokens,oov,perplexity\n"));
    folder.ok("lm score m.tgm clean.txt -o scored.csv");
    assert!(read("scored.csv").starts_with("log10_prob,tokens,oov,perplexity\n-"));
    folder.fails("lm score m.tgm in.jsonl -o out.ods", 2, &[".xlsx"]);
}

#[test]
fn the_sentencepiece_file_is_an_input_too() {
    let folder = Folder::new();
    // A model with the one piece `a`, and default settings.
    folder.write("sp.model", b"\x0a\x03\x0a\x01a\x12\0\x1a\0");
    let train = "lm train clean.txt --tokens sentencepiece:sp.model --to tgm -o";
    folder.ok(&format!("{train} m.tgm"));
    folder.fails(&format!("{train} ./sp.model"), 2, &["sp.model is also an input"]);
}

#[test]
fn a_name_may_be_as_long_as_the_system_allows() {
    let (folder, name) = (Folder::with_model(), "n".repeat(251) + ".tgm");
    folder.write(&name, "older");
    let before = folder.names();
    folder.ok(&format!("lm train clean.txt -o {name} --order 3"));
    assert!((folder.read(&name), folder.names()) == (folder.read("m.tgm"), before));
    folder.fails(&format!("lm train clean.txt -o n{name}"), 1, &["name too long"]);
}

#[test]
fn a_full_disk_leaves_the_older_file() {
    let folder = Folder::with_model();
    folder.write("large.txt", large_text());
    let before = (folder.read("m.tgm"), folder.names());
    for (options, expected) in [("", "cannot write m.tgm"), ("--memory 1M", "--temp-dir")] {
        let script =
            format!("trap '' XFSZ; ulimit -f 100; $T lm train large.txt -o m.tgm {options}");
        let (_, message) = ended(folder.shell(&script), 1);
        assert!(message.contains(expected), "{message}");
        assert!((folder.read("m.tgm"), folder.names()) == before);
    }
    folder.fails("lm train clean.txt -o /dev/full --to arpa", 1, &["No space left"]);
}

#[test]
fn an_interrupted_or_killed_run_leaves_the_older_file() {
    let folder = Folder::with_model();
    let before = (folder.read("m.tgm"), folder.names());
    for signal in ["INT", "KILL"] {
        // Tests that run in the background inherit an ignored SIGINT.
        let mut command = Command::new("env");
        command
            .args(["--default-signal=INT", env!("CARGO_BIN_EXE_tallygram")])
            .current_dir(folder.path(""));
        let mut child = command
            .args("lm train - -o m.tgm --memory 1M".split(' '))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(large_text().as_bytes()).unwrap();
        ended(folder.shell(&format!("kill -{signal} {}", child.id())), 0);
        assert_eq!(child.wait().unwrap().code(), (signal == "INT").then_some(130));
        assert!((folder.read("m.tgm"), folder.names()) == before);
    }
}

#[test]
fn pipes_devices_and_links_are_written_through() {
    let folder = Folder::with_model();
    let script = "mkfifo pipe.tgm && ln -s real.tgm link.tgm && echo first >log
        cat pipe.tgm >piped & for out in pipe.tgm link.tgm /dev/null; do $T lm train clean.txt --order 3 --to tgm -o $out; done
        wait; $T lm convert m.tgm -o /dev/stdout --to arpa >>log
        test -p pipe.tgm -a -L link.tgm -a -c /dev/null && cmp piped m.tgm && cmp real.tgm m.tgm && cat piped | $T lm info -";
    ended(folder.shell(script), 0);
    assert!(folder.read("log").starts_with(b"first\n\\data\\\n"));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::with_model();
    folder.write("large.txt", large_text());
    let (first, message) = ended(folder.shell("$T lm score m.tgm large.txt | head -1"), 0);
    assert_eq!((first.lines().count(), &*message), (1, ""));
}

#[test]
fn a_pipe_is_answered_line_by_line() {
    let folder = Folder::with_model();
    let mut child = folder
        .command("lm score m.tgm -")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    folder.write("short.txt", format!("a\n{TEXT}"));
    for (line, expected) in
        ["a"].into_iter().chain(TEXT.lines()).zip(folder.ok("lm score m.tgm short.txt").lines())
    {
        writeln!(child.stdin.as_ref().unwrap(), "{line}").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), expected);
    }
    let mut still_open = child.stdin.take().unwrap();
    still_open.write_all(b"\xff\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_small_corpus_needs_little_address_space() {
    ended(
        Folder::new().shell(
            "ulimit -v 2000000; $T lm train clean.txt -o m.tgm --test clean.txt --threads 64",
        ),
        0,
    );
}
