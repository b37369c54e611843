//! Files as people really save them.

use std::io::Write;
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use serde_json::{Value, json};

use crate::support::{Folder, TEXT, ended};

const CSV: &str = "id,text\n1,\"the café opens\nthe cat sat\"\n2,\"a cat, \"\"sat\"\"\"\n";

#[track_caller]
fn assert_reads_as_clean(folder: &Folder, arguments: &str) {
    let arpa = |arguments| folder.ok(&format!("lm train {arguments} -o - --to arpa"));
    assert_eq!(arpa(arguments), arpa("clean.txt"), "{arguments}");
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

fn jsonl() -> String {
    TEXT.lines()
        .map(|line| format!("{}\n", json!({"id": [1, {"text": 2}], "text": line})))
        .collect()
}

fn parquet() -> Vec<u8> {
    let schema = "message m { required int64 id; optional binary Text (STRING); }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int64Type>().write_batch(&[i64::MAX, 2], None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&[TEXT.into()], Some(&[1, 0]), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_model() {
    let folder = Folder::new();
    let files: [(&str, Vec<u8>); _] = [
        ("bom.txt", format!("\u{feff}{TEXT}").into()),
        ("windows.txt", TEXT.replace('\n', "  \r\n\r\n").trim_end().into()),
        ("mac.txt", TEXT.replace('\n', "\r").into()),
        ("joined.jsonl", jsonl().replace("{\"id", "\u{feff}{\"id").into()),
        ("little.txt", utf16(TEXT, u16::to_le_bytes)),
        ("big.txt", utf16(TEXT, u16::to_be_bytes)),
        ("a.jsonl", jsonl().replace('é', "\\u00e9").into()),
        ("a.JSON", format!("\u{feff}{}\r\n{{\"text\":null}}\n{{}}", jsonl()).into()),
        ("python.jsonl", jsonl().replace("[1,", "[NaN, -Infinity, \"\\\"\\ud83d\",").into()),
        ("array.json", format!(" \n[{}]", jsonl().trim_end().replace('\n', ",")).into()),
        (
            "indented.json",
            format!(
                "{:#}",
                Value::from_iter(TEXT.lines().map(|it| json!({"n": "]\\", "text": it})))
            )
            .into(),
        ),
        ("a.csv", CSV.into()),
        (
            "fenced.csv",
            format!("```csv\ntext,id\n\"{}\",1\n  \n```\n", TEXT.replace('"', "\"\"")).into(),
        ),
        ("column.csv", format!("```\ntext\n\"{}\"\n```\n", TEXT.replace('"', "\"\"")).into()),
        ("grouped.csv", format!("Who,,When\n{}", CSV.replace("text\n", "text,day\n")).into()),
        (
            "excel.csv",
            format!("\u{feff}{}", CSV.replace("id,text", "ID,Text").replace('\n', "\r\n")).into(),
        ),
        ("title.csv", format!("My corpus,\n,\n{CSV},\n").into()),
        ("semicolons.csv", "Text;id\nthe café opens;1\nthe cat sat;2\na cat, \"sat\";3".into()),
        (
            "a.tsv",
            utf16(
                "id\ttext\n1\tthe café opens\n2\tthe cat sat\n3\ta cat, \"sat\"\n",
                u16::to_le_bytes,
            ),
        ),
        ("a.parquet", parquet()),
    ];
    for (name, bytes) in files {
        folder.write(name, bytes);
        assert_reads_as_clean(&folder, name);
    }
    folder.write("records", jsonl().replace("\"text\":\"", "\"body\":\""));
    assert_reads_as_clean(&folder, "records --format jsonl --field body");
    let nested =
        json!({"post": null}).to_string() + "\n" + &json!({"post": {"en": TEXT}}).to_string();
    folder.write("nested.jsonl", nested);
    assert_reads_as_clean(&folder, "nested.jsonl --field post.en");
}

#[test]
fn compressed_files_may_have_several_members() {
    let folder = Folder::new();
    let members = |compress: fn(&[u8]) -> Vec<u8>| {
        TEXT.as_bytes().chunks(11).flat_map(compress).collect::<Vec<_>>()
    };
    macro_rules! through {
        ($encoder:expr) => {
            members(|bytes| {
                let mut encoder = $encoder;
                encoder.write_all(bytes).unwrap();
                encoder.finish().unwrap()
            })
        };
    }
    for (name, bytes) in [
        ("a.txt.gz", through!(flate2::write::GzEncoder::new(Vec::new(), Default::default()))),
        ("a.zst", through!(zstd::Encoder::new(Vec::new(), 1).unwrap())),
        ("a.xz", through!(liblzma::write::XzEncoder::new(Vec::new(), 1))),
        ("a.bz2", through!(bzip2::write::BzEncoder::new(Vec::new(), Default::default()))),
    ] {
        folder.write(name, &bytes);
        assert_reads_as_clean(&folder, name);
        folder.write(name, &bytes[..bytes.len() - 5]);
        folder.fails(&format!("lm train {name} -o m.tgm"), 1, &["cannot read", name]);
    }
}

#[test]
fn a_folder_stands_for_its_files_in_order() {
    let folder = Folder::with_model();
    for (name, line) in ["in/a/z.txt", "in/b.txt", "in/c"].into_iter().zip(TEXT.lines()) {
        folder.write(name, line);
    }
    folder.write("in/.hidden/x.txt", "not this");
    assert_eq!(folder.ok("lm score m.tgm in"), folder.ok("lm score m.tgm clean.txt"));
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.fails("lm eval m.tgm empty", 1, &["empty: the folder holds no files"]);
    folder.fails("lm eval m.tgm absent.txt", 1, &["cannot read absent.txt"]);
}

#[test]
fn what_lies_beside_shards_is_left_out_with_a_note() {
    let folder = Folder::with_model();
    let others = [
        "README.md",
        "_SUCCESS",
        "_common_metadata",
        "_temporary/0/part-0.txt",
        "cache-0a1b.arrow",
        "dataset_info.json",
        "part-0.crc",
        "state.json",
    ];
    for other in others {
        folder.write(&format!("in/{other}"), "not this");
    }
    folder.write("in/_year=2020/part-0.jsonl", jsonl());
    let (summary, note) = folder.run("lm eval m.tgm in", 0);
    assert_eq!(summary, folder.ok("lm eval m.tgm clean.txt"));
    assert!(note.contains("README.md") && note.contains("_SUCCESS") && note.contains("3 more"));

    for (name, line) in ["md/README.md", "md/_posts/_a.md", "md/b.md"].into_iter().zip(TEXT.lines())
    {
        folder.write(name, line);
    }
    folder.write("alone/README.md", TEXT);
    folder.write("texts/README.md", "not this");
    folder.write("texts/a.txt", TEXT);
    ["md", "alone", "texts"].into_iter().for_each(|name| assert_reads_as_clean(&folder, name));
}

#[test]
fn a_table_that_keeps_its_superseded_files_is_refused() {
    let folder = Folder::with_model();
    for (kind, log) in
        [("Delta", "_delta_log/0.json"), ("Hudi", ".hoodie/a"), ("Iceberg", "metadata/snap-1.avro")]
    {
        folder.write(&format!("{kind}/t/{log}"), "");
        folder.write(&format!("{kind}/t/part-0.jsonl"), jsonl());
        folder.fails(&format!("lm eval m.tgm {kind}"), 1, &[&format!("in {kind}"), "Export"]);
    }
}

#[test]
fn an_archive_is_refused_by_its_name_or_its_content() {
    let folder = Folder::with_model();
    for name in ["a.tar", "a.tar.gz", "a.tgz", "a.TAR.XZ", "a.zip", "a.7z"] {
        folder.write(name, TEXT);
        folder.fails(&format!("lm eval m.tgm {name}"), 1, &[name, "Unpack it"]);
    }
    assert!(folder.shell("tar cf packed clean.txt").status.success());
    folder.fails("lm eval m.tgm packed --skip-invalid", 1, &["Unpack it"]);
}

#[test]
fn encodings_go_by_their_names_in_python() {
    let folder = Folder::with_model();
    folder.write("clean.txt", "猫 a\n");
    for (names, bytes) in [
        ("cp932 shift-jis sjis", &b"\x94\x4c a"[..]),
        ("euc_jp eucjp", b"\xc7\xad a"),
        ("cp936 gb2312", b"\xc3\xa8 a"),
        ("utf-8-sig utf_8_sig UTF8", "\u{feff}猫 a".as_bytes()),
        ("utf_16_le utf-16", b"\x2b\x73 \0a\0"),
        ("utf-16-be", b"\x73\x2b\0 \0a"),
    ] {
        folder.write("a.txt", bytes);
        for name in names.split(' ') {
            assert_reads_as_clean(&folder, &format!("a.txt --encoding {name}"));
        }
    }
    for name in ["cp1252", "iso8859_15", "mac_roman", "koi8_r", "cp949", "cp950", "iso2022_jp"] {
        folder.write("a.txt", "a");
        folder.ok(&format!("lm eval m.tgm a.txt --encoding {name}"));
    }
}

#[test]
fn the_encoding_that_one_file_needs_does_not_garble_another() {
    let folder = Folder::with_model();
    let late = "the cat\n".repeat(30_000) + TEXT;
    folder.write("in/a.txt", latin1(TEXT));
    folder.write("in/b.txt", &late);
    folder.write("all.txt", TEXT.to_owned() + &late);
    let (summary, note) = folder.run("lm eval m.tgm in --encoding windows-1252", 0);
    assert_eq!(summary, folder.ok("lm eval m.tgm all.txt"));
    assert!(note.contains("are UTF-8 are read as that"), "{note}");
}

#[test]
fn a_number_is_read_as_its_text() {
    let folder = Folder::new();
    folder.write("clean.txt", "1984\n-0.50\n");
    folder.write("a.jsonl", "{\"text\": 1984}\n{\"text\": -0.50}");
    assert_reads_as_clean(&folder, "a.jsonl");
}

#[test]
fn standard_input_is_read_once() {
    let folder = Folder::with_model();
    let stdin = std::fs::File::open(folder.path("clean.txt")).unwrap();
    let (piped, _) = ended(folder.command("lm score m.tgm -").stdin(stdin).output().unwrap(), 0);
    assert_eq!(piped, folder.ok("lm score m.tgm clean.txt"));
    folder.fails("lm train - --test - -o x.tgm", 2, &["only once"]);
}

#[test]
fn bytes_that_are_not_utf8_have_two_ways_out() {
    let folder = Folder::with_model();
    folder.write("latin.txt", latin1(TEXT));
    assert_reads_as_clean(&folder, "latin.txt --encoding latin-1");
    let many = "a b\n".repeat(200_000);
    folder.write("late.txt", [many.as_bytes(), b"caf\xe9\n", many.as_bytes(), b"\xff"].concat());
    folder.fails(
        "lm eval m.tgm late.txt",
        1,
        &["late.txt, line 200001", "--encoding", "--skip-invalid"],
    );
    folder.fails(
        "lm eval m.tgm late.txt --encoding shift_jis",
        1,
        &["line 200001: not valid Shift_JIS"],
    );

    folder.write("mixed.txt", [b"\xff\n", TEXT.as_bytes()].concat());
    assert_reads_as_clean(&folder, "mixed.txt --skip-invalid");
    let (rows, note) = folder.run("lm score m.tgm mixed.txt --skip-invalid", 0);
    assert_eq!(rows, "nan\t0\t0\tnan\n".to_owned() + &folder.ok("lm score m.tgm clean.txt"));
    assert_eq!(note, "note: skipped 1 invalid line in mixed.txt\n");
}

#[test]
fn half_a_surrogate_pair_in_utf16_is_not_taken_for_a_character() {
    let folder = Folder::with_model();
    let mut bytes = utf16(&format!("\u{fffd}\n{TEXT}"), u16::to_le_bytes);
    folder.write("a.txt", &bytes);
    assert_eq!(folder.json("lm eval m.tgm a.txt")[0]["oov"], 1);
    bytes[2..4].copy_from_slice(&0xd83d_u16.to_le_bytes());
    folder.write("a.txt", &bytes);
    folder.fails("lm eval m.tgm a.txt", 1, &["line 1: not valid UTF-16LE"]);
    assert_reads_as_clean(&folder, "a.txt --skip-invalid");
}

#[test]
fn a_table_that_is_written_back_opens_in_excel_as_it_did() {
    let folder = Folder::with_model();
    let marked = format!("\u{feff}{CSV}");
    for (bytes, options, expected) in [
        (CSV.into(), "", CSV),
        (marked.clone().into(), "", &marked),
        (utf16(CSV, u16::to_le_bytes), "", &marked),
        (latin1(CSV), " --encoding latin1", &marked),
    ] {
        folder.write("a.csv", bytes);
        folder.ok(&format!("lm filter m.tgm a.csv --keep 100% -o b.csv{options}"));
        assert_eq!(folder.read("b.csv"), expected.as_bytes());
    }
    folder.write("a.csv", latin1("text,café\na,1\n"));
    folder.fails("lm filter m.tgm a.csv --keep 100%", 1, &["line 1: not valid UTF-8"]);
    // Its cells are valid once the quotes are taken out.
    folder.write("a.csv", b"text,n\n\"\xc3\"\xa9\"\",\"11\"\n");
    folder.fails("lm filter m.tgm a.csv --keep 100%", 1, &["line 2: a field opens with a quote"]);
}

#[test]
fn many_small_files_are_read_in_order() {
    let folder = Folder::with_model();
    // A few are too long to be fetched ahead.
    let text = |n: usize| "the cat ".repeat(if n % 100 == 7 { 5000 } else { n % 50 }) + "\n";
    let saved = |n: usize| match n % 90 {
        1 => text(n).trim_end().to_owned(),
        2 => format!("\u{feff}{}", text(n)),
        3 => text(n).replace('\n', "\r"),
        _ => text(n),
    };
    (0..600).for_each(|n| folder.write(&format!("in/{n:03}"), saved(n)));
    folder.write("in/300-empty", "");
    folder.write("all.txt", String::from_iter((0..600).map(text)));
    assert!(folder.ok("lm score m.tgm in") == folder.ok("lm score m.tgm all.txt"));
    folder.write("in/555", b"a\n\xff");
    folder.fails("lm eval m.tgm in", 1, &["in/555, line 2"]);
}

#[test]
fn records_that_cannot_be_read_name_the_cause() {
    let folder = Folder::with_model();
    for (name, content, expected) in [
        (
            "a.jsonl",
            "{\"url\":1,\"body\":\"a\"}",
            "line 1: no field \"text\" among [\"url\", \"body\"]",
        ),
        ("a.jsonl", "{\"text\":\"a\"}\n\n{\"text\":\"a", "line 3: not a JSON object"),
        ("a.json", "{\n\"text\":\"a\"\n}", "one object on each line"),
        ("a.json", "[\n {\n  \"text\": \"a\"\n },\n {\n  \"text\": []\n }\n]", "line 5: the field"),
        ("a.json", "[{\"text\":\"a\"},\n{\"text\":\"b\"}", "line 2: not readable as a JSON array"),
        ("a.json", "[{\"text\":\"a\"}]\n[{\"text\":\"b\"}]", "more follows its `]`"),
        ("a.json", "[{\"text\":\"a\n\"}]", "line 1: not readable as a JSON array: a string lacks"),
        ("a.csv", "1,the cat\n2,the dog\n", "pass --no-header"),
        ("a.xlsx", "text\na\n", "not readable as a workbook"),
        ("a.txt", "ARROW1\0\0", "--format arrow"),
        ("a.jsonl", "{\"text\":[\"a\"]}", "does not hold text"),
        ("a.csv", "id;body\n1;text\n", "among [\"id\", \"body\"]"),
        ("a.csv", ",kind,body\nx,text,a\n", "among [\"\", \"kind\", \"body\"]"),
        ("a.csv", ",word\n0,a\n1,text\n2,b\n", "among [\"\", \"word\"]"),
        ("a.csv", ";word\n0;text\n1;b\n", "among [\"\", \"word\"]"),
        ("a.csv", "id,,kind\n1,a,text\n", "among [\"id\", \"\", \"kind\"]"),
        ("a.csv", "id,,kind\nx,a,photo\ny,b,text\n", "among [\"id\", \"\", \"kind\"]"),
        ("a.csv", "text,\"note\na,b\nc,\"d\"\ne,f\n", "line 1: a field opens with a quote"),
        ("a.txt", "BZh91AY&SY", "compressed data"),
        ("a.csv", "text\nyes, no\n", "line 2: the row has 2 fields"),
        ("a.tsv", "id\ttext\r\n1\ta\r\n2\t\" Hi\r\n3\tb\r\n", "line 3: a field opens with a quote"),
        ("a.tsv", "id\ttext\n1\t\" Hi \" she said\n", "--no-quoting"),
        ("a.jsonl", "\n{}\n{\"body\":1}", "line 2: no field \"text\""),
        ("a.txt", "t\0h\0e\0 \0c\0a\0t\0", "--encoding utf-16le"),
        ("a.jsonl", "{\"post\":{\"en\":\"a\"},\"n\":NaN}", "among [\"post.en\", \"n\"]"),
        ("a.csv", "PK\x03\x04", "Excel"),
        ("a.parquet", "PAR1 and no more", "not readable as Parquet"),
    ] {
        folder.write(name, content);
        folder.fails(&format!("lm eval m.tgm {name}"), 1, &[name, expected]);
    }
    assert_eq!(folder.json("lm eval m.tgm a.tsv --no-quoting")[0]["tokens"], 6);
}

#[test]
fn scored_records_keep_their_fields() {
    let folder = Folder::with_model();
    let own =
        r#"{"n": 123456789012345678901234567890, "deep": [{"x": 1.0}], "text": "the cat sat""#;
    folder.write("a.jsonl", format!("{own} }}\n{{}}\n"));
    let rows = folder.ok("lm score m.tgm a.jsonl --json");
    assert!(rows.starts_with(&format!("{own},\"log10_prob\":-")), "{rows}");
    assert!(
        rows.ends_with("}\n{\"log10_prob\":null,\"tokens\":0,\"oov\":0,\"perplexity\":null}\n"),
        "{rows}"
    );

    folder.write("a.csv", CSV);
    let rows = folder.json("lm score m.tgm a.csv");
    assert_eq!(
        (&rows[0]["tokens"], &rows[1]["id"], &rows[1]["text"]),
        (&json!(8), &json!("2"), &json!("a cat, \"sat\""))
    );
    folder.write("a.jsonl", "{\"text\":\"NaN\",\"n\":NaN}");
    assert!(folder.ok("lm score m.tgm a.jsonl --json").starts_with("{\"text\":\"NaN\",\"n\":NaN,"));
    folder.write("a.csv", "n,text,n,n.1\n1,a,2,3");
    let row = &folder.json("lm score m.tgm a.csv")[0];
    assert_eq!([&row["n"], &row["n.2"], &row["n.1"]], ["1", "2", "3"]);
    folder.write("a.parquet", parquet());
    let rows = folder.json("lm score m.tgm a.parquet");
    assert_eq!(
        (&rows[0]["id"], &rows[0]["tokens"], &rows[1]["perplexity"]),
        (&json!(i64::MAX), &json!(12), &json!(null))
    );

    for (name, content) in
        [("b.jsonl", "{\"text\":\"a\",\"perplexity\":7}"), ("b.csv", "text,perplexity\na,7")]
    {
        folder.write(name, content);
        folder.fails(&format!("lm score m.tgm {name} --json"), 1, &["\"perplexity\"", "--prefix"]);
        let row = &folder.json(&format!("lm score m.tgm {name} --prefix lm_"))[0];
        assert!(row["perplexity"].to_string().contains('7') && row["lm_perplexity"].is_f64());
    }
}

#[test]
fn json_lines_are_not_taken_for_text_unasked() {
    let folder = Folder::with_model();
    for name in ["part-0", "part-0.txt"] {
        folder.write(name, "{\"id\": 1, \"text\": \"the cat sat\"}\n");
    }
    folder.fails("lm filter m.tgm part-0 --keep 50%", 1, &["part-0: ", "--format jsonl"]);
    let (_, message) = crate::support::ended(folder.shell("$T lm train - -o x.tgm <part-0"), 1);
    assert!(message.contains("--format jsonl"), "{message}");
    let tokens = |input: &str| folder.json(&format!("lm score m.tgm {input}"))[0]["tokens"].clone();
    assert_eq!(
        ["part-0 --format jsonl", "part-0 --format text", "part-0.txt"].map(tokens),
        [4, 7, 7]
    );
    folder.write("braces", "{\"id\": 1}\n");
    assert_eq!(tokens("braces"), 3);
}

#[test]
fn an_unusable_sentencepiece_file_is_bad_input() {
    let folder = Folder::with_model();
    let score = |tokens: &str| format!("lm score m.tgm clean.txt --tokens {tokens}");
    folder.fails(&score("sentencepiece:none.model"), 1, &["error: cannot read none.model"]);
    folder.fails(&score("sentencepiece:clean.txt"), 1, &["error: clean.txt: not usable"]);
    folder.fails(&score("pieces"), 2, &["--tokens", "sentencepiece:FILE"]);
}
