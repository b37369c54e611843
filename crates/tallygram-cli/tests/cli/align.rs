//! `tallygram align` and `tallygram fast_align`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::Folder;

const PAIRS: &str = "the house ||| la maison\nthe , flower ||| la , fleur\n ||| rien\n\
    a \" house ||| une \" maison\n\na red flower ||| une fleur rouge\nred ||| rouge\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("pairs.txt", PAIRS);
    folder
}

#[test]
fn every_form_of_input_gives_the_same_lines() {
    let folder = folder();
    let expected = folder.ok("align train pairs.txt -o m.tga");
    assert!(
        expected.starts_with("0-0 1-1\n0-0 1-1 2-2\n\n0-0 1-1 2-2\n\n")
            && expected.lines().count() == 7,
        "{expected}"
    );
    let sides =
        Vec::from_iter(PAIRS.lines().map(|line| line.split_once(" ||| ").unwrap_or_default()));
    let lines = |line: &dyn Fn(&str, &str) -> String| {
        String::from_iter(sides.iter().map(|(a, b)| line(a, b)))
    };
    let quoted = |text: &str| {
        if text.contains(['"', ',']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text.into()
        }
    };
    folder.write("source", lines(&|source, _| format!("{source}\n")));
    folder.write("target", lines(&|_, target| format!("{target}\r\n")) + "\r\n");
    folder.write("plain.tsv", lines(&|source, target| format!("{source}\t{target}\t\n")));
    folder.write("wide.tsv", lines(&|source, target| format!("a ||| b\t{target}\t{source}\n")));
    let saved = format!(
        "\u{feff}{}",
        lines(&|source, target| format!("{}\t{}\r\n", quoted(source), quoted(target)))
    );
    folder.write("excel.txt", Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes)));
    let rows = lines(&|source, target| format!("1;{};{}\r\n", quoted(target), quoted(source)));
    folder.write("sheet.csv", format!("Our corpus\r\nid;FR;EN\r\n{rows}"));
    let record = |source: &str, target: &str| {
        let source = Some(source).filter(|source| !source.is_empty());
        format!("{}\n", serde_json::json!({"translation": {"en": source, "fr": target}}))
    };
    folder.write("set.jsonl", lines(&record));
    folder.write("glued.txt", lines(&|source, target| format!("{source}|||{target}\n")));
    folder.write(
        "bare.csv",
        lines(&|source, target| format!("{},{}\n", quoted(source), quoted(target))),
    );
    folder.write("wide.csv", &rows);
    let unit = |source: &str, target: &str| {
        let side = |language, text| format!("<tuv xml:lang='{language}'><seg>{text}</seg></tuv>");
        format!("<tu>{}{}</tu>\n", side("en-US", source), side("fr", target))
    };
    folder.write("memory.tmx", format!("<tmx><header/><body>{}</body></tmx>", lines(&unit)));
    for input in [
        "glued.txt",
        "bare.csv --no-header",
        "wide.csv --no-header --columns 3,2",
        "memory.tmx",
        "memory.tmx --columns en,fr",
        "set.jsonl",
        "pairs.txt",
        "source --target target",
        "plain.tsv",
        "wide.tsv --columns 3,2",
        "excel.txt",
        "sheet.csv --columns en,fr",
        "set.jsonl --columns translation.en,translation.fr",
    ] {
        assert_eq!(folder.ok(&format!("align train {input} -o again.tga")), expected, "{input}");
        assert!(folder.read("again.tga") == folder.read("m.tga"), "{input}");
        assert_eq!(folder.ok(&format!("align apply m.tga {input}")), expected, "{input}");
    }
}

#[test]
fn the_first_line_says_what_separates_the_sides() {
    let folder = folder();
    folder.write("crawl", "a\tb\nc ||| d e\tf\n");
    folder.write("links", "0-0\n3-0\n");
    assert_eq!(folder.json("align show crawl links --line 2")[0]["target"][0], "f");
    folder.write("mixed", "a ||| b\nc\td\n");
    folder.fails("align train mixed", 1, &["line 2", "expected ` ||| `"]);
}

#[test]
fn bad_input_is_named_and_leaves_no_model() {
    let folder = folder();
    folder.write("bad.txt", b"a ||| b\nno separator\nc ||| d ||| e\n\xff ||| f\na ||| b\n");
    folder.write("three.txt", "a ||| b ||| c\n");
    folder.write("two.txt", "x\ny\n");
    folder.write("pairs.csv", "a,b\n");
    folder.write("empty.txt", "a |||\n");
    for (arguments, status, expected) in [
        ("two.txt", 1, &["two.txt, line 1", "--target"][..]),
        ("bad.txt", 1, &["line 4", "--encoding"]),
        ("three.txt", 1, &["3 fields", "--columns"]),
        ("three.txt --columns 1,4", 1, &["only 3 fields"]),
        ("clean.txt --target two.txt", 1, &["has 3 lines", "two.txt has 2"]),
        ("two.txt --target clean.txt", 1, &["has 2 lines", "clean.txt has 3"]),
        ("pairs.txt --target pairs.txt", 1, &["whole pairs"]),
        ("pairs.csv", 1, &["--columns", r#"["a", "b"]"#, "--no-header"]),
        ("pairs.csv --columns a,c", 1, &["no column \"c\"", "--columns"]),
        ("pairs.txt --columns a,b", 2, &["--format"]),
        ("empty.txt", 1, &["no pair"]),
        ("pairs.txt --alpha 0.1", 2, &["model1 and diagonal"]),
        ("pairs.txt --algorithm model1 --alpha 0", 2, &["alpha"]),
        ("pairs.txt --algorithm diagonal --threshold 0.5", 2, &["threshold"]),
        ("pairs.txt --direction forward --method union", 2, &["method"]),
    ] {
        folder.fails(&format!("align train {arguments} -o m.tga"), status, expected);
    }
    assert!(!folder.path("m.tga").exists());
    folder.fails("align train pairs.txt -o pairs.txt", 2, &["also an input"]);
    folder.fails("align apply pairs.txt pairs.txt", 1, &["not a tallygram alignment model"]);
    folder.shell("seq 9999 >whole; gzip <whole | head -c 9000 >cut.gz");
    folder.fails("align train cut.gz --target whole --skip-invalid", 1, &["cannot read cut.gz"]);
    let (links, notes) = folder.run("align train bad.txt --skip-invalid", 0);
    assert_eq!(links, "0-0\n\n\n\n0-0\n");
    assert!(notes.contains("1 invalid line in bad.txt") && notes.contains("2 lines in bad.txt"));
}

#[test]
fn json_has_the_same_links_with_probabilities_and_a_score() {
    let folder = folder();
    for algorithm in ["hmm", "diagonal", "model1"] {
        let command = format!("align train pairs.txt --algorithm {algorithm}");
        for (line, row) in folder.ok(&command).lines().zip(folder.json(&command)) {
            let [links, probabilities] =
                ["links", "probabilities"].map(|key| row[key].as_array().unwrap());
            assert_eq!(
                Vec::from_iter(links.iter().map(|link| format!("{}-{}", link[0], link[1])))
                    .join(" "),
                line
            );
            assert!(probabilities.len() == links.len() && row["score"].is_number());
            assert!(
                probabilities.iter().all(|share| (0.1..=1.0).contains(&share.as_f64().unwrap()))
            );
        }
    }
}

#[test]
fn links_are_written_and_read_back_in_every_format() {
    let folder = folder();
    let expected = folder.ok("align train pairs.txt -o m.tga");
    for kind in ["txt", "txt.gz", "csv", "tsv", "jsonl", "parquet", "xlsx"] {
        folder.ok(&format!("align train pairs.txt --links a.{kind}"));
        folder.ok(&format!("align apply m.tga pairs.txt -o b.{kind}"));
        folder.ok(&format!("align symmetrize a.{kind} b.{kind} -o c.{kind}"));
        assert_eq!(folder.ok(&format!("align symmetrize c.{kind} a.{kind}")), expected, "{kind}");
    }
    assert!(folder.read("a.csv").starts_with(b"links,probabilities,score\n0-0 1-1,"));
}

#[test]
#[cfg(target_os = "linux")]
fn no_output_appears_if_a_later_one_fails() {
    let folder = folder();
    folder.write("en", "a b\na c\n");
    folder.write("fr", "x y\nx z\n");
    folder.write("first", "as it was");
    for arguments in [
        "align train pairs.txt -o first --links /dev/full",
        "align filter en --target fr --min-score -99 -o first -o /dev/full",
    ] {
        folder.fails(arguments, 1, &["/dev/full"]);
        assert_eq!(folder.read("first"), b"as it was", "{arguments}");
    }
    assert!(!folder.shell("$T fast_align -i pairs.txt -p first >/dev/full").status.success());
    assert_eq!(folder.read("first"), b"as it was");
}

#[test]
fn apply_answers_each_line_of_a_pipe_at_once() {
    let folder = folder();
    folder.ok("align train pairs.txt -o m.tga");
    let mut child = folder
        .command("align apply m.tga -")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (pair, links) in [("The tulip ||| La tulipe", "0-0 1-1"), ("house |||", "")] {
        writeln!(input, "{pair}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), links);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn fast_align_and_symmetrize_make_the_diagonal_model() {
    let folder = folder();
    for (name, flag) in [("forward", ""), ("reverse", " -r")] {
        let (links, log) =
            folder.run(&format!("fast_align -i pairs.txt -dov -q 0.08 -t -1000 -p table{flag}"), 0);
        folder.write(name, &links);
        let last_word = |start| {
            log.lines().find(|line| line.contains(start)).unwrap().rsplit(' ').next().unwrap()
        };
        let (tension, ratio) = (last_word("final tension"), last_word("expected target length"));
        let forced =
            folder.ok(&format!("fast_align -i pairs.txt -T {tension} -m {ratio} -f table{flag}"));
        let scored = folder.ok(&format!("fast_align -i pairs.txt -d -o -v -s{flag}"));
        for ((forced, scored), links) in forced.lines().zip(scored.lines()).zip(links.lines()) {
            let [forced, scored] =
                [forced, scored].map(|line| Vec::from_iter(line.rsplit("|||").map(str::trim)));
            assert_eq!([forced[1], scored[1]], [links; 2]);
            let [forced, scored] =
                [forced[0], scored[0]].map(|score| score.parse::<f64>().unwrap());
            assert!(forced == scored || (forced - scored).abs() < 1e-3);
            assert_eq!(links.is_empty(), scored == f64::NEG_INFINITY);
        }
    }
    for method in ["grow-diag-final-and", "intersect"] {
        let direct =
            folder.ok(&format!("align train pairs.txt --algorithm diagonal --method {method}"));
        assert_eq!(
            folder.ok(&format!("align symmetrize forward reverse --method {method}")),
            direct
        );
    }
    assert!(folder.ok("fast_align -i pairs.txt -o -T 0").starts_with("0-0"));
    folder.write("short", "0-0\n");
    folder.fails("align symmetrize forward short", 1, &["has 7 lines", "short has 1"]);
}

#[test]
fn forcing_gives_the_links_of_training_or_says_what_the_table_lacks() {
    let folder = Folder::new();
    folder.write("pairs", include_str!("../../../../examples/harbour.pairs"));
    let force = |flags: &str| {
        let (lines, notes) =
            folder.run(format!("fast_align -i pairs -f table {flags}").trim_end(), 0);
        let links =
            lines.lines().map(|line| format!("{}\n", line.split("|||").nth(2).unwrap().trim()));
        (String::from_iter(links), notes)
    };
    for flags in ["-dov", "-dov -r", "-dov -T 2", "-dov -q 0.4"] {
        let trained = folder.ok(&format!("fast_align -i pairs {flags} -p table"));
        let (links, notes) = force(flags);
        assert!(links == trained && !notes.contains("lack"), "{flags}: {notes}");
        assert_eq!(force("").0, trained, "{flags}");
    }
    folder.ok("fast_align -i pairs -dov -t -1 -p table");
    assert!(force("-d").1.contains("rows that the links of training rest on"));
    folder.write("table", "the\tle\t-0.1\n");
    assert!(force("-d").1.contains("lacks the tension"));
    assert!(force("-d").1.contains("as --diagonal-tension"));
    assert!(!force("--diagonal-tension 3").1.contains("lacks the tension"));
}

#[test]
fn links_are_measured_drawn_and_counted() {
    let folder = folder();
    folder.write("links", "0-0\n\n\n1-1\n\n0-0 1-1 1-2\n0-0\n");
    folder.write("gold", "0-0 1?2 2-1 2?2\n0-0\n");
    let measured = &folder.json("align eval links gold --by-frequency pairs.txt")[0];
    assert_eq!(
        ["precision", "recall"].map(|key| measured[key].as_f64().unwrap()),
        [0.75, 2.0 / 3.0]
    );
    assert_eq!(measured["by_frequency"][0]["links_per_occurrence"], 1.0);
    folder.write("from1", "1-1 2?3 3-2 3?3\n1-1\n");
    assert_eq!(
        folder.ok("align eval links from1 --gold-from 1"),
        folder.ok("align eval links gold")
    );
    assert!(folder.run("align eval links from1", 0).1.contains("--gold-from"));
    folder.write("rows", folder.ok("align train pairs.txt --json"));
    folder.write("lines", folder.ok("align train pairs.txt"));
    assert_eq!(folder.json("align eval rows lines")[0]["aer"], 0.0);
    let grid = folder.ok("align show pairs.txt links --gold gold --plot grid.svg");
    assert!(grid.starts_with("line 6\n       ┌ une\n       │ ┌ fleur\n       │ │ ┌ rouge\n     a ● · ·\n   red · × ◐\nflower · ○ ∘\n"), "{grid}");
    assert!(String::from_utf8(folder.read("grid.svg")).unwrap().contains(">rouge<"));
    let lexicon = folder.ok("align lexicon pairs.txt --links links --top 1");
    assert!(
        lexicon.contains("red\trouge\t0.666667\t2\n") && !lexicon.contains("fleur"),
        "{lexicon}"
    );
    folder.ok("align lexicon pairs.txt --links links -o words.csv");
    assert!(
        String::from_utf8(folder.read("words.csv")).unwrap().contains("\n\"\"\"\",\"\"\"\",1.0,1")
    );
    let alone = &folder.json("align show pairs.txt links --line 4")[0];
    assert_eq!((&alone["line"], &alone["source"][2]), (&4.into(), &"house".into()));
    assert_eq!(alone["links"], serde_json::json!([[1, 1]]));
    let rows = folder.json("align sweep pairs.txt --gold gold --alpha 0.1,1 --plot sweep.svg");
    assert!(rows.iter().map(|row| row["alpha"].as_f64()).eq([None, Some(0.1), Some(1.0)]));

    folder.fails(
        "align sweep pairs.txt --gold gold --gold-first",
        1,
        &["gold: the link 1-2 of its pair 1", "outside line 1 of"],
    );
    folder.fails("align eval links gold --lowercase", 2, &["--by-frequency"]);
    folder.fails("align eval /dev/null gold", 1, &["/dev/null: holds no links"]);
    folder.fails("align eval gold links", 1, &["7 pairs, but only 2"]);
    folder.fails("align eval links pairs.txt", 1, &["line 1", "\"the\" is not a link"]);
    folder.fails("align show pairs.txt links --line 8", 2, &["lines 1 to 7"]);
}
