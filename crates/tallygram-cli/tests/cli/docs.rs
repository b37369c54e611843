//! `tallygram docs`

use serde_json::{Value, json};

use crate::support::{Folder, ended};

const THREE: &str = "the cat sat on the mat\nthe dog sat\nthe cat chased the cat\n";
const FIRMS: &str = "id,name,city\n7,Acme Ltd,\"Leeds, UK\"\n8,Globex,=1+1\n9,ACME Ltd,York\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("three.txt", THREE);
    folder.write("firms.csv", FIRMS);
    THREE
        .lines()
        .zip(["a", "b", "c"])
        .for_each(|(line, name)| folder.write(&format!("in/{name}.txt"), line));
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

#[test]
fn the_worked_values() {
    let folder = folder();
    let table = folder.ok("docs similarity three.txt --weighting tfidf --plot cosines.svg");
    assert!(table.contains("1  1.000000  0.084770  0.145398"), "{table}");
    assert!(text(&folder, "cosines.svg").contains("cosine"));
    let pairs = folder.json("docs similarity in --weighting tfidf");
    assert_eq!(pairs[2], json!({"left": "in/b.txt", "right": "in/c.txt", "similarity": 0.0}));
    let keywords = folder.ok("docs keywords three.txt --weighting tfidf --top 1");
    assert!(keywords.starts_with("id\trank\tterm\tweight\n1\t1\tmat\t0.549306\n"), "{keywords}");
}

#[test]
fn a_matrix_comes_with_its_terms_and_ids() {
    let folder = folder();
    folder.write("stop.txt", "# articles\nThe\n");
    let summary =
        folder.ok("docs vectorize in -o m.mtx --weighting count --min-df 2 --stop-words stop.txt");
    assert!(summary.contains("3, one a file"), "{summary}");
    assert!(
        text(&folder, "m.mtx").ends_with("general\n3 2 4\n1 1 1.0\n1 2 1.0\n2 2 1.0\n3 1 2.0\n")
    );
    assert_eq!(text(&folder, "m.mtx.vocab"), "cat\nsat\n");
    assert_eq!(text(&folder, "m.mtx.ids"), "in/a.txt\nin/b.txt\nin/c.txt\n");
    folder.fails("docs vectorize in -o m.mtx --min-df 4", 1, &["no term", "--min-df"]);
    folder.fails("docs vectorize in -o m.mtx --ids ./m.mtx", 2, &["named twice"]);
    folder.write("empty.txt", "\n");
    folder.fails("docs vectorize empty.txt -o m.mtx", 1, &["holds no documents"]);
    folder.fails("docs vectorize in -o m.bin", 2, &[".npz or .mtx"]);
    folder.fails("docs vectorize in -o m.npz --ngrams 3-2", 2, &["ngrams"]);
}

#[test]
fn blank_lines_keep_their_numbers_and_change_no_score() {
    let folder = folder();
    folder.write("gaps.txt", format!("\u{feff}\r\n{}\r\n", THREE.replace('\n', " \r\n")));
    let [clean, gaps] =
        ["three", "gaps"].map(|name| folder.json(&format!("docs similarity {name}.txt")));
    assert_eq!(column(&clean, "similarity"), column(&gaps, "similarity"));
    assert_eq!(column(&gaps, "right"), json!([3, 4, 4]));
}

#[test]
fn search_explains_and_writes_runs() {
    let folder = folder();
    folder.ok("docs index three.txt -o i.tgi --weighting bm25");
    let hits = folder.json("docs search i.tgi dog,sat --explain");
    assert_eq!((column(&hits, "id"), column(&hits, "rank")), (json!([2, 1]), json!([1, 2])));
    let dog = (1.0f64 + 2.5 / 1.5).ln() / (1.0 + 1.5 * (0.25 + 0.75 * 3.0 / (14.0 / 3.0)));
    assert!((hits[0]["terms"]["dog"].as_f64().unwrap() - dog).abs() < 1e-11);
    assert_eq!(column(&folder.json("docs search i.tgi --like 3 --top 1"), "id"), json!([1]));
    folder.write("q.jsonl", "{\"id\":\"q1\",\"text\":\"dog\"}\n{\"id\":\"q2\",\"text\":\"emu\"}\n");
    let run = folder.ok("docs search i.tgi --queries q.jsonl --trec=ours");
    assert_eq!(run, format!("q1 Q0 2 1 {dog:.12} ours\n"));
    folder.write("q.jsonl", "{\"id\":\"q 1\",\"text\":\"dog\"}\n");
    folder.fails("docs search i.tgi --queries q.jsonl --trec", 1, &["\"q 1\"", "TREC"]);
    folder.fails("docs search i.tgi --like 4", 1, &["0 documents have the id"]);
    folder.fails("docs search three.txt dog", 1, &["not a tallygram index"]);
}

#[test]
fn adding_gives_the_index_that_building_does() {
    let folder = folder();
    folder.ok("docs index in -o whole.tgi --ngrams 1-2 --min-df 2");
    folder.ok("docs index in/a.txt in/b.txt -o grown.tgi --ngrams 1-2 --min-df 2");
    folder.fails("docs index in/c.txt -o grown.tgi --add --keep-case", 2, &["other settings"]);
    folder.ok("docs index in/c.txt -o grown.tgi --add");
    assert!(folder.read("whole.tgi") == folder.read("grown.tgi"));
    assert_eq!(folder.json("docs info grown.tgi --verify")[0]["documents"], 3);
    folder.fails("docs index in -o absent.tgi --add", 1, &["absent.tgi"]);
}

#[test]
fn an_index_remembers_its_fields_and_refuses_a_known_id() {
    let folder = folder();
    folder.write("a.csv", "sku,name,text\nA1,Acme,x\n");
    folder.write("b.csv", "sku,name,text\nB2,Globex,y\n");
    folder.write("c.csv", "sku,name,text\nC3,Initech,z\n");
    folder.ok("docs index a.csv b.csv -o whole.tgi --field name --id-field sku");
    folder.ok("docs index a.csv -o grown.tgi --field name --id-field sku");
    folder.ok("docs index b.csv -o grown.tgi --add");
    folder.fails("docs index b.csv -o grown.tgi --add", 1, &["b.csv", "already", "\"B2\""]);
    assert!(folder.read("whole.tgi") == folder.read("grown.tgi"));
    folder.ok("docs index c.csv -o grown.tgi --add --field text");
    assert_eq!(column(&folder.json("docs search grown.tgi z"), "id"), json!(["C3"]));
}

#[test]
fn bad_files_are_bad_input() {
    let folder = folder();
    folder.write("empty.txt", "");
    folder.fails("docs match empty.txt three.txt", 1, &["empty.txt", "holds no documents"]);
    folder.fails("docs match three.txt empty.txt", 1, &["empty.txt", "holds no documents"]);
    folder.fails("docs dedup three.txt --tokens sentencepiece:missing", 1, &["missing"]);
}

#[test]
fn a_report_has_a_byte_order_mark_if_its_table_needed_one() {
    let folder = folder();
    folder.write("marked.csv", format!("\u{feff}{FIRMS}"));
    for (name, start) in [("firms", "left,"), ("marked", "\u{feff}left,")] {
        folder.ok(&format!("docs match firms.csv {name}.csv --field name -o out.csv"));
        assert!(text(&folder, "out.csv").starts_with(start));
    }
    folder.ok("docs similarity marked.csv --field name -o out.csv");
    assert!(text(&folder, "out.csv").starts_with("\u{feff}id,7,8,9\n7,1.0,0.0,1.0\n"));
}

/// Anything quadratic would take minutes.
#[test]
fn a_match_keeps_very_many_columns_of_one_name() {
    let folder = folder();
    folder.write("wide.jsonl", format!("{{\"text\":\"cat\"{}}}", ",\"x\":1".repeat(200_000)));
    let joined = folder.ok("docs match wide.jsonl three.txt");
    assert!(
        joined.contains("\tleft_x\tleft_x.1\t") && joined.contains("left_x.199999\tright_text")
    );
}

#[test]
fn a_match_keeps_the_other_columns() {
    let folder = folder();
    folder.write(
        "new.jsonl",
        "{\"firm\":\"Globex\",\"vat\":123456789012345678901}\n{\"firm\":\"Zzz\"}\n",
    );
    let line = "docs match new.jsonl firms.csv --field firm --right-field name --unmatched";
    let json = folder.ok(&format!("{line} --json"));
    assert!(json.starts_with(r#"{"left":1,"right":"8","similarity":1.0,"left_firm":"Globex","left_vat":123456789012345678901,"#));
    folder.ok(&format!("{line} -o out.csv"));
    assert_eq!(
        text(&folder, "out.csv"),
        "left,right,similarity,left_firm,left_vat,right_name,right_city\n\
         1,8,1.0,Globex,123456789012345678901,Globex,'=1+1\n2,,,Zzz,,,\n"
    );
    folder.fails("docs match firms.csv firms.csv --field name --id-field key", 1, &["\"key\""]);
}

#[test]
fn a_report_guards_formulas_and_leaves_amounts() {
    let folder = folder();
    folder.write("sums.csv", "name;a;b;c;d;e;f\nAcme;-1,50;-1,234.5;+5%;-1+2;-A1;=1,5\n");
    folder.write("one.txt", "Acme");
    let line = "docs match one.txt sums.csv --right-field name -o";
    folder.ok(&format!("{line} out.csv"));
    let joined = text(&folder, "out.csv");
    assert!(joined.ends_with(",\"-1,50\",\"-1,234.5\",+5%,'-1+2,'-A1,\"'=1,5\"\n"), "{joined}");
    for name in ["out.ods", "out.XLS", "out.xlsb", "out.xlsx.gz"] {
        folder.fails(&format!("{line} {name}"), 2, &[".csv"]);
    }
}

#[test]
fn a_blank_line_is_like_nothing() {
    let folder = folder();
    folder.write("gap.txt", "a\n\na\n");
    folder.ok("docs index gap.txt -o gap.tgi");
    folder.fails("docs search gap.tgi --like 2", 1, &["0 documents"]);
}

#[test]
fn a_table_is_read_as_spreadsheets_save_it() {
    let folder = folder();
    let saved = "Our firms;;\r\nID;Name;City\r\n7;Acme Ltd;Leeds, UK\r\n;;\r\n8;Globex;x\r\n9;ACME Ltd;York\r\n";
    let utf16 = "\u{feff}".encode_utf16().chain(saved.encode_utf16()).flat_map(u16::to_le_bytes);
    folder.write("saved.csv", Vec::from_iter(utf16));
    let keywords = |name| folder.json(&format!("docs keywords {name} --field name"));
    assert_eq!(keywords("saved.csv"), keywords("firms.csv"));
    let joined = folder.ok("docs match saved.csv firms.csv --field name");
    assert!(joined.contains("similarity\tleft_Name\tleft_City\tright_name"), "{joined}");
}

#[test]
fn dedup_writes_the_rest_unchanged() {
    let folder = folder();
    let rows = folder.json("docs dedup firms.csv --field name -o kept.csv");
    assert_eq!(rows, [json!({"kept": "7", "duplicate": "9", "similarity": 1.0})]);
    assert_eq!(text(&folder, "kept.csv"), FIRMS.replace("9,ACME Ltd,York\n", ""));
    folder.fails("docs dedup firms.csv --field name -o firms.csv", 2, &["also an input"]);
    folder.fails("docs dedup firms.csv --min-similarity 80", 2, &["at most 1"]);

    let piped = folder.shell(
        r"printf 'an ox\n\n?!\n\nAn ox.\n?!\nc\n' | $T docs dedup - -o - --report r.tsv --pairs",
    );
    assert_eq!(ended(piped, 0).0, "an ox\n\n?!\n\nc\n");
    assert_eq!(text(&folder, "r.tsv"), "kept\tduplicate\tsimilarity\n1\t5\t1.0\n3\t6\t1.0\n");

    folder.write("shards/1.jsonl", "{\"text\":\"a\"}\n\n{\"text\": \"b\" }\nnot json\n{}\n");
    folder.write("shards/2.jsonl", "{\"text\":\"B\"}\n{\"text\":\"c\"}\n");
    folder.write("shards/_SUCCESS", "");
    let rows = folder.json("docs dedup shards -o kept.jsonl --skip-invalid");
    assert_eq!(rows, [json!({"kept": 2, "duplicate": 5, "similarity": 1.0})]);
    assert_eq!(
        text(&folder, "kept.jsonl"),
        "{\"text\":\"a\"}\n{\"text\": \"b\" }\n{}\n{\"text\":\"c\"}\n"
    );
}

#[test]
fn dedup_copies_the_files_that_it_keeps() {
    let folder = folder();
    folder.write("in/more/copy.txt", "The dog\r\nsat.");
    folder.write("in/more/other.txt", "a bird\r\n");
    assert_eq!(
        column(&folder.json("docs dedup in -o out"), "duplicate"),
        json!(["in/more/copy.txt"])
    );
    assert_eq!(text(&folder, "out/more/other.txt"), "a bird\r\n");
    assert!(folder.path("out/b.txt").exists() && !folder.path("out/more/copy.txt").exists());
    folder.fails("docs dedup in -o out", 2, &["holds files already"]);
    folder.fails("docs dedup in -o in/out", 2, &["within the input"]);
    folder.fails("docs dedup in -o out.txt", 2, &["--per line"]);
}

#[test]
fn records_must_all_have_ids_or_none() {
    let folder = folder();
    folder.write("some.jsonl", "{\"id\":2,\"text\":\"a\"}\n{\"text\":\"a\"}\n");
    folder.fails("docs dedup some.jsonl", 1, &["1 of the 2 documents", "--id-field"]);
    assert_eq!(column(&folder.json("docs dedup some.jsonl --id-field="), "kept"), json!([1]));
}

#[test]
fn ids_that_restart_in_each_shard_come_with_their_file_and_row() {
    let folder = folder();
    folder.write("s/a.jsonl", "{\"id\":0,\"text\":\"an ox\"}\n\n{\"id\":1,\"text\":\"a hen\"}\n");
    folder.write("s/b.csv", "id,text\n0,an owl\n1,A hen.\n");
    let (report, notes) = folder.run("docs dedup s", 0);
    assert_eq!(
        report,
        "kept\tduplicate\tsimilarity\tkept_file\tkept_row\tduplicate_file\tduplicate_row\n\
         1\t1\t1.000000\ts/a.jsonl\t3\ts/b.csv\t3\n"
    );
    assert!(notes.contains("the id \"0\"") && notes.contains("--id-field"), "{notes}");
    assert_eq!(column(&folder.json("docs keywords s --top 1"), "id_row"), json!([1, 3, 2, 3]));
    folder.write("owl.txt", "owl\nzzz\n");
    let joined = folder.json("docs match owl.txt s --unmatched");
    assert_eq!(column(&joined, "right_id_file"), json!(["s/b.csv", null]));
}

#[test]
fn each_table_of_a_match_has_its_own_encoding_and_fields() {
    let folder = folder();
    folder.write("old.csv", b"name\nM\xfcller S\xf6hne\n");
    folder.write("new.csv", "name\nMüller Söhne\n");
    let line = "docs match new.csv old.csv --field name";
    folder.fails(line, 1, &["old.csv", "--right-encoding"]);
    for line in [
        &format!("{line} --right-encoding windows-1252"),
        "docs match old.csv new.csv --field name --encoding windows-1252",
    ] {
        let row = &folder.json(line)[0];
        assert_eq!([&row["left_name"], &row["right_name"]], ["Müller Söhne"; 2]);
    }
    let line = "docs match new.csv firms.csv --field name";
    folder.fails(&format!("{line} --right-field firm"), 1, &["\"firm\"", "--right-field"]);
    folder.fails(&format!("{line} --right-id-field key"), 1, &["\"key\"", "--right-id-field"]);
}

#[test]
fn a_number_among_names_is_a_name() {
    let folder = folder();
    folder.write("names.jsonl", "{\"text\":\"Acme\"}\n{\"text\":1664}\n{\"text\":\"1664\"}\n");
    assert_eq!(column(&folder.json("docs dedup names.jsonl"), "kept"), json!([2]));
}

#[test]
fn no_list_of_stop_words_is_built_in() {
    folder().fails("docs keywords three.txt --stop-words english", 2, &["no list is built in"]);
}

#[test]
fn a_run_that_fails_leaves_all_its_outputs_as_they_were() {
    let folder = folder();
    folder.write("kept.jsonl", "old");
    folder.write(
        "long.jsonl",
        format!("{}\n", json!({"id": "x".repeat(40_000), "text": "a"})).repeat(2),
    );
    folder.fails("docs dedup long.jsonl -o kept.jsonl --report r.xlsx", 1, &["32,767"]);
    assert_eq!(text(&folder, "kept.jsonl"), "old");
}
