use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::*;

const ARPA: &[u8] = b"\\data\\\nngram 1=5\nngram 2=2\n\n\\1-grams:\n-2\tcaf\xe9\n-1\t</s>\n\
    -4\t<unk>\n-0.5\ta\t-0.25\n-99\t<s>\t-1\n\n\\2-grams:\n-0.125\t<s> a\n-0.75\ta caf\xe9\n\n\\end\\\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("m.arpa", ARPA);
    folder
}

#[test]
fn query_prints_kenlms_report_and_passes_bytes_through() {
    let folder = folder();
    folder.write("text", b"a caf\xe9\n\n\xff");
    assert_eq!(folder.run("build_binary -S 10% -T x -w mmap m.arpa m.bin", 0).1, "SUCCESS\n");
    let expected = b"a=3 2 -0.125\tcaf\xe9=1 2 -0.75\t</s>=2 1 -1\tTotal: -1.875 OOV: 0\n\
        </s>=2 1 -2\tTotal: -2 OOV: 0\n\xff=0 1 -5\t</s>=2 1 -1\tTotal: -6 OOV: 1\n";
    for model in ["m.arpa", "m.bin", "<(gzip <m.bin)"] {
        let answer = folder.shell(&format!("gzip <text | $T query -v word -v sentence {model}"));
        assert_eq!(answer.stdout, expected, "{model}");
    }
    let summary = ended(folder.shell("echo 'z caf' | $T query -n -v 0 m.bin"), 0);
    let expected = "Perplexity including OOVs:\t10000\nPerplexity excluding OOVs:\tNaN\n\
                    OOVs:\t2\nTokens:\t2\n";
    assert_eq!(
        summary,
        (expected.into(), "This binary file contains probing hash tables.\n".into())
    );
}

#[test]
fn query_answers_a_line_before_it_has_the_next() {
    let folder = folder();
    let mut command = folder.command("query -b -v sentence m.arpa");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (line, answer) in [("a\n", "Total: -1.375 OOV: 0"), ("\n", "Total: -2 OOV: 0")] {
        child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), answer);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_other_commands_take_binaries() {
    let folder = Folder::with_model();
    assert_eq!(folder.run("build_binary -a 255 -q 8 --quiet trie m.tgm trie.bin", 0).1, "");
    folder.ok("build_binary -v m.tgm probing.bin");
    folder.ok("lm convert trie.bin -o back.arpa");
    for model in ["trie.bin", "probing.bin", "back.arpa"] {
        let score = |model| folder.ok(&format!("lm score {model} clean.txt --per-token"));
        assert_eq!(score(model), score("m.tgm"));
    }
    for command in [
        "next {} the",
        "prune {} --threshold 0.01 -o - --to arpa",
        "mix {} m.tgm --weights 0.5,0.5 -o - --to arpa",
    ] {
        let with = |model| format!("lm {}", command.replace("{}", model));
        let lines = |model| BTreeSet::from_iter(folder.ok(&with(model)).lines().map(str::to_owned));
        assert_eq!(lines("trie.bin"), lines("back.arpa"));
        folder.fails(&with("probing.bin"), 1, &["probing.bin", "hashes of its n-grams"]);
    }
    let classify = |model| format!("lm classify --model a={model} --model b=m.tgm clean.txt");
    assert_eq!(folder.ok(&classify("trie.bin")), folder.ok(&classify("m.tgm")));
    folder.fails(&classify("probing.bin"), 1, &["without -v"]);
    let info = &folder.json("lm info probing.bin")[0];
    assert_eq!((&info["format"], &info["order"]), (&"kenlm".into(), &3.into()));
    folder.fails("lm convert probing.bin -o no.arpa", 1, &["probing.bin", "hashes of its n-grams"]);
    folder.fails("lm info probing.bin --vocabulary", 1, &["without -v"]);
    folder.fails("lm info trie.bin --verify", 1, &["no checksums"]);
}

#[test]
fn flags_that_cannot_be_honoured_are_refused() {
    let folder = folder();
    folder.ok("lm train clean.txt --order 1 -o unigram.tgm");
    let before = folder.names();
    for (arguments, reason) in [
        ("-q 8 m.arpa", "only a trie"),
        ("-b 8 trie m.arpa", "-q"),
        ("-q 26 trie m.arpa", "1 to 25"),
        ("-q 1 trie m.arpa", "2 to 25"),
        ("-p 1 m.arpa", "more than 1"),
        ("-p 1e30 m.arpa", "too large"),
        ("-u 1 m.arpa", "at most 0"),
        ("-r lower.arpa m.arpa", "rest costs"),
        ("--json m.arpa", "--json"),
        ("tree m.arpa", "probing or trie"),
        ("unigram.tgm", "bigrams"),
    ] {
        folder.fails(&format!("build_binary {arguments} m.bin"), 2, &[reason]);
    }
    folder.fails("build_binary m.arpa m.arpa", 2, &["also an input"]);
    assert!(folder.run("build_binary m.arpa", 0).1.starts_with("Memory estimate"));
    assert_eq!(folder.names(), before);
}
