//! `lm filter`, and records that are written out again.

use serde_json::{Value, json};

use crate::support::{Folder, ended};

/// From the most probable to the least, under the folder's model.
pub const RANKED: [&str; 3] = ["the cat sat", "the cat", "opens zebra a"];

/// Enough records for many blocks, most of which tie.
pub fn crawl(ids: std::ops::Range<usize>) -> String {
    let text = |id: usize| RANKED[id * id % 7 % 3];
    ids.map(|id| format!("{{\"id\": {id}, \"perplexity\": 1.50, \"text\": \"{}\"}}\n", text(id)))
        .collect()
}

impl Folder {
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn summary(&self, arguments: &str) -> Value {
        self.json(&format!("lm filter m.tgm {arguments}")).remove(0)
    }
}

/// The best so many lines and the others, by a stable sort.
pub fn naive(lines: &str, count: usize) -> [String; 2] {
    let rank = |line: &str| RANKED.iter().position(|text| line.contains(&format!("\"{text}\"")));
    let mut ranked = Vec::from_iter(lines.split_inclusive('\n').enumerate());
    ranked.sort_by_cached_key(|(_, line)| rank(line));
    let (kept, rest) = ranked.split_at_mut(count);
    [kept, rest].map(|lines| {
        lines.sort();
        lines.iter().map(|(_, line)| *line).collect()
    })
}

#[test]
fn a_share_is_of_all_inputs_with_ties_in_order() {
    let folder = Folder::with_model();
    folder.write("a.jsonl", crawl(0..9000));
    folder.write("b.jsonl", crawl(9000..20_000).replace('\n', "\n\n"));
    let [kept, rest] = naive(&crawl(0..20_000), 13_000);
    for threads in [1, 5] {
        let arguments = "a.jsonl b.jsonl --keep 65% -o k.jsonl --rejected r.jsonl --plot p.svg";
        let summary = folder.summary(&format!("{arguments} --threads {threads}"));
        assert_eq!(
            [&summary["records"], &summary["kept"], &summary["rejected"]],
            [20_000, 13_000, 7000]
        );
        assert!(folder.text("k.jsonl") == kept && folder.text("r.jsonl") == rest);
        let cut = format!("cut at {:.1}", summary["cuts"][0].as_f64().unwrap());
        assert!(folder.text("p.svg").contains(&cut));
    }
    let names = folder.names();
    let piped = "cat b.jsonl | $T lm filter m.tgm a.jsonl - --format jsonl --keep 0.65";
    let (stdout, stderr) = ended(folder.shell(piped), 0);
    assert!(stdout == kept && stderr.contains("13,000 (65.0%)"), "{stderr}");
    assert_eq!(folder.names(), names);
}

#[test]
fn limits_include_their_ends() {
    let folder = Folder::with_model();
    folder.write("a.txt", RANKED.join("\n"));
    let limit = &folder.json("lm score m.tgm a.txt")[1]["perplexity"];
    let kept = |limits: String| folder.ok(&format!("lm filter m.tgm a.txt {limits}"));
    assert_eq!(kept(format!("--max-perplexity {limit}")), "the cat sat\nthe cat\n");
    assert_eq!(kept(format!("--min-perplexity {limit}")), "the cat\nopens zebra a\n");
    folder.write("general.txt", RANKED[2]);
    folder.ok("lm train general.txt -o g.tgm --order 2");
    assert_eq!(kept("--against g.tgm".into()), "the cat sat\nthe cat\n");
    assert_eq!(kept(format!("--against g.tgm --min-perplexity {limit}")), "the cat\n");
    assert_eq!(kept("--against g.tgm --max-difference -99".into()), "");
}

#[test]
fn the_counts_add_up() {
    let folder = Folder::with_model();
    let unscored = "{\"text\":null}\n{}\n{\"text\":\" \"}\n";
    folder.write("a.jsonl", format!("{}{unscored}not json\n", crawl(0..10)));
    let summary =
        folder.summary("a.jsonl --skip-invalid --keep 100% -o k.jsonl.gz --rejected r.jsonl");
    let keys = ["records", "kept", "rejected", "records_without_text", "empty", "skipped_invalid"];
    assert_eq!(keys.map(|key| summary[key].as_u64().unwrap()), [14, 10, 3, 2, 1, 1]);
    assert_eq!(folder.text("r.jsonl"), unscored);
    assert_eq!(folder.ok("lm filter m.tgm k.jsonl.gz --keep 1"), crawl(0..10));

    let summary = folder.summary("a.jsonl --skip-invalid --buckets -o b.jsonl");
    assert_eq!(["kept", "head", "middle", "tail"].map(|key| &summary[key]), [13, 3, 3, 4]);
    let labelled = folder.text("b.jsonl");
    assert!(labelled.contains("1.50, \"text\": \"the cat sat\",\"bucket\":\"head\"}\n"));
    assert!(labelled.contains("\n{\"bucket\":null}\n"));
    folder.fails("lm filter m.tgm b.jsonl --buckets", 1, &["\"bucket\"", "--prefix"]);
    folder.fails("lm filter m.tgm b.jsonl --keep 1 --add-scores", 1, &["\"perplexity\""]);
}

#[test]
fn flawed_records_are_rejected_and_count_towards_a_share() {
    let folder = Folder::with_model();
    let junk = ["12 3.5 | 678", "*** == ★", &"the cat sat ".repeat(9), &"猫が座った".repeat(20)];
    folder.write("a.txt", [&junk[..], &RANKED, &["It cost $1,250 in 1999."]].concat().join("\n"));
    let summary = folder.summary("a.txt --keep 25% -o k.txt --rejected r.jsonl --add-scores");
    let keys = ["kept", "numbers", "symbols", "repetition"];
    assert_eq!(keys.map(|key| &summary[key]), [2, 1, 1, 2]);
    assert!(folder.text("r.jsonl").lines().next().unwrap().ends_with("\"flaw\":\"numbers\"}"));
    let kept =
        |options| folder.summary(&format!("a.txt --keep 1 -o k.txt{options}"))["kept"].take();
    assert_eq!(["", " --allow numbers,symbols", " --allow all"].map(kept), [4, 6, 8]);
}

#[test]
fn flaws_go_by_the_models_own_text() {
    let folder = Folder::with_model();
    let mut state = 1u64;
    let mut draw = |below: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % below
    };
    for (tokens, length) in [("chars", 5000), ("whitespace", 50)] {
        let mut token = |_| match tokens {
            "chars" => ["A", "C", "G", "T"][draw(4) as usize].to_owned(),
            _ => format!("{:.1} ", draw(500) as f64 / 10.0),
        };
        let lines = Vec::from_iter((0..20).map(|_| String::from_iter((0..length).map(&mut token))));
        folder.write("own.txt", lines[..10].join("\n"));
        folder.write(
            "a.txt",
            format!("{}\n{}\n#-#-#", lines[10..].join("\n"), lines[0][..40].repeat(9)),
        );
        folder.ok(&format!("lm train own.txt --order 3 --tokens {tokens} -o m.tgm"));
        folder.ok("build_binary m.tgm m.bin");
        folder.ok("build_binary -v m.tgm hashes.bin");
        for model in ["m.tgm", "m.bin", "hashes.bin"] {
            let command = format!("lm filter {model} a.txt --tokens {tokens} --keep 1 -o k.txt");
            let summary = &folder.json(&command)[0];
            assert_eq!(["kept", "repetition", "symbols"].map(|key| &summary[key]), [10, 1, 1]);
        }
    }
}

#[test]
fn tables_keep_their_rows_as_written() {
    let folder = Folder::with_model();
    let rows = [
        "\u{feff}id;Text;note",
        "007;\"the cat\r\nsat\";\"a \"\"b\"\"\"",
        "8;zebra",
        "9;the cat sat;x;;",
    ];
    folder.write("a.csv", rows.join("\r\n").replace("id;", "A title\r\nid;"));
    folder.summary("a.csv a.csv --keep 100% -o all.csv");
    assert_eq!(folder.text("all.csv"), [&rows[..], &rows[1..], &[""]].concat().join("\r\n"));
    folder.summary("a.csv --keep 0% -o none.csv");
    assert_eq!(folder.ok("lm filter m.tgm none.csv --keep 50%"), "\u{feff}id;Text;note\r\n");

    folder.summary("a.csv --buckets=34%,67% -o b.csv");
    let labelled = format!(
        "{};bucket\r\n{};middle\r\n8;zebra;;tail\r\n9;the cat sat;x;head\r\n",
        rows[0], rows[1]
    );
    assert_eq!(folder.text("b.csv"), labelled);
    folder.ok("lm score m.tgm a.csv --per-token -o s.csv");
    let row = &folder.json("lm score m.tgm s.csv --prefix again_")[1];
    assert_eq!((&row["tokens"], &row["again_tokens"]), (&json!("2"), &json!(2)));
    assert!(row["per_token"].as_str().unwrap().starts_with("[{\"token\":\"zebra\""));
    folder.fails(
        "lm filter m.tgm a.csv b.csv --keep 1 -o x.csv",
        1,
        &["b.csv: its columns differ"],
    );
}

#[test]
fn text_becomes_json_by_the_outputs_name() {
    let folder = Folder::with_model();
    folder.write("a.txt", "say \"cat\"\r\n");
    folder.summary("a.txt --keep 1 -o a.jsonl");
    assert_eq!(folder.text("a.jsonl"), "{\"text\":\"say \\\"cat\\\"\"}\n");
    assert_eq!(folder.ok("lm filter m.tgm a.txt --buckets"), "say \"cat\"\tmiddle\r\n");
}

#[test]
fn mistakes_are_found_before_any_work() {
    let folder = Folder::with_model();
    folder.write("in/a.jsonl", crawl(0..3));
    let names = folder.names();
    for (arguments, expected) in [
        ("in", "required"),
        ("in --keep 30", "30% or 0.3"),
        ("in --keep 30% --max-perplexity 9", "cannot be used with"),
        ("in --buckets --max-perplexity 9", "cannot be used with"),
        ("in --buckets --rejected r.jsonl", "cannot be used with"),
        ("in --buckets=60%,30%", "rising"),
        ("in --min-perplexity 9 --max-perplexity 3", "above the highest"),
        ("in --keep 1 -o k.txt", "records keep their format"),
        ("in clean.txt --keep 1", "clean.txt is not in that of"),
        ("in --keep 1 -o k.jsonl --rejected ./k.jsonl", "named twice"),
        ("in --keep 1 -o in/kept", "overlaps the input"),
        ("in/a.jsonl --keep 1 -o in", "is also an input"),
        ("in --keep 1 --rejected in/a.jsonl", "is also an input"),
        ("in --keep 1 -o s3://bucket/kept/", "is a URL"),
        ("in in --keep 1 -o out", "two inputs"),
        ("- --keep 1 -o out/", "a pipe"),
    ] {
        folder.fails(&format!("lm filter m.tgm {arguments}"), 2, &[expected]);
    }
    assert_eq!((folder.names(), folder.text("in/a.jsonl")), (names, crawl(0..3)));
}

#[test]
fn blank_lines_between_documents_can_be_kept() {
    let folder = Folder::with_model();
    folder
        .write("documents.txt", "the cat sat\nsat zebra the the\n\n \nzebra on on\nthe cat sat\n");
    let filter = "lm filter m.tgm documents.txt --keep 50% -o kept.txt --rejected others.txt";
    let summary = &folder.json(&format!("{filter} --keep-blank"))[0];
    assert_eq!([&summary["kept"], &summary["rejected"], &summary["empty"]], [4, 2, 2]);
    assert_eq!(folder.read("kept.txt"), b"the cat sat\n\n \nthe cat sat\n");
    assert_eq!(folder.read("others.txt"), b"sat zebra the the\nzebra on on\n");
    folder.ok(filter);
    assert_eq!(folder.read("kept.txt"), b"the cat sat\nthe cat sat\n");
}
