//! Tables in every format: without a header, in workbooks and in translation memories.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};
use serde_json::{Value, json};

use crate::support::{Folder, TEXT, ended};

/// The records' own fields, as `lm score` copies them.
fn records(folder: &Folder, input: &str) -> Vec<Value> {
    let mut records = folder.json(&format!("lm score m.tgm {input} --prefix +"));
    for record in &mut records {
        record.as_object_mut().unwrap().retain(|name, _| !name.starts_with('+'));
    }
    records
}

fn workbook(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    fill(book.add_worksheet());
    book.save_to_buffer().unwrap()
}

fn tmx(units: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE tmx SYSTEM \"tmx14.dtd\">\n\
         <tmx version=\"1.4\"><header srclang=\"en\"/><body>\n{units}</body></tmx>\n"
    )
}

fn unit(english: &str, french: &str) -> String {
    format!(
        "<tu><tuv xml:lang=\"en-US\"><seg>{english}</seg></tuv>\n\
         <tuv lang=\"fr\"><note>not this</note><seg>{french}</seg></tuv></tu>\n"
    )
}

#[test]
fn columns_go_by_number_where_there_is_no_header() {
    let folder = Folder::with_model();
    let expected = [json!({"1": "7", "2": "a; b, c"}), json!({"1": "8", "2": "d; e"})];
    for (name, content) in [
        ("commas.csv", "7,\"a; b, c\"\n8,d; e\n"),
        ("semicolons.csv", "7;\"a; b, c\"\r\n8;\"d; e\"\r\n"),
        ("a.tsv", "7\ta; b, c\n8\td; e"),
    ] {
        folder.write(name, content);
        assert_eq!(records(&folder, &format!("{name} --no-header --field 2")), expected);
        folder.fails(&format!("lm eval m.tgm {name} --no-header"), 1, &["[\"1\", \"2\"]"]);
    }
    folder.ok("lm filter m.tgm commas.csv --no-header --field 2 --keep 100% -o b.csv");
    assert_eq!(folder.read("b.csv"), folder.read("commas.csv"));

    folder.write("one.csv", "a; b\nc\n");
    assert_eq!(records(&folder, "one.csv --no-header"), [json!({"1": "a; b"}), json!({"1": "c"})]);
    folder.write("cases.csv", "x,tea\ny,tea\nz,milk\n");
    let counted = folder.ok("stats estimate cases.csv --no-header --columns 2");
    assert_eq!(counted, folder.ok("stats estimate tea=2 milk=1"));
}

#[test]
fn rows_are_cut_between_blocks_wherever_their_quotes_lie() {
    let folder = Folder::with_model();
    let pieces = ["a", " ", "\"", "\"\"", ",", "\n", "\r\n", "\r", "é", "\u{feff}", "the cat sat "];
    let mut seed = 1_u64;
    let mut draw = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % below
    };
    let (mut csv, mut expected) = ("note,text\n".to_owned(), Vec::new());
    for row in 0..6000 {
        // A few rows are longer than a block.
        let length = if row % 2500 == 9 { 150_000 } else { draw(40) };
        let text =
            "a".to_owned() + &String::from_iter((0..length).map(|_| pieces[draw(pieces.len())]));
        let note = ["\u{feff}\"x", "5\" nails", ""][draw(3)];
        let end = ["\n", "\r\n", "\n\n", "\n  \n"][draw(4)];
        csv += &format!("{note},\"{}\"{end}", text.replace('"', "\"\""));
        expected.push(json!({"note": note, "text": text}));
    }
    folder.write("a.csv", &csv);
    assert!(records(&folder, "a.csv") == expected);
    folder.write("a.csv", csv.clone() + "a,b,c\n");
    let line = format!("line {}: the row has 3", csv.matches('\n').count() + 1);
    folder.fails("lm eval m.tgm a.csv", 1, &[&line]);
}

#[test]
fn a_row_without_end_is_refused_at_the_limit() {
    let folder = Folder::new();
    let endless = folder.shell("yes a, | tr -d '\\n' | $T stats estimate - --format csv");
    assert!(ended(endless, 1).1.contains("longer than the limit"));
}

#[test]
fn counts_are_the_same_in_every_format() {
    let folder = Folder::new();
    folder.write("a.jsonl", "{\"drink\":\"café\",\"cups\":4}\n{\"cups\":6.5,\"drink\":\"tea\"}");
    folder.write("a.json", r#"[{"a":{"drink":"café","cups":4}},{"a":{"drink":"tea","cups":6.5}}]"#);
    folder.write(
        "a.xlsx",
        workbook(|sheet| {
            sheet.write(1, 1, "Drinks").unwrap().write_row(3, 1, ["drink", "cups"]).unwrap();
            sheet
                .write_column(4, 1, ["café", "tea"])
                .unwrap()
                .write_column(4, 2, [4.0, 6.5])
                .unwrap();
        }),
    );
    let expected = folder.ok("stats estimate café=4 tea=6.5");
    for input in ["a.jsonl", "a.json", "a.xlsx", "a.json --columns a.drink,a.cups"] {
        assert_eq!(folder.ok(&format!("stats estimate {input}")), expected, "{input}");
    }
    for name in ["a.jsonl", "a.xlsx"] {
        let wrong = format!("stats estimate {name} --columns drink,mugs");
        folder.fails(&wrong, 1, &["no column \"mugs\"", "\"cups\"", "--columns"]);
    }
    folder.write("one.csv", "tea,3");
    assert_eq!(folder.ok("stats estimate one.csv"), folder.ok("stats estimate tea=3"));
}

#[test]
fn a_workbook_gives_its_values_as_people_see_them() {
    let folder = Folder::with_model();
    let style = |code| Format::new().set_num_format(code);
    let time = |text| ExcelDateTime::parse_from_str(text).unwrap();
    let book = workbook(|sheet| {
        sheet.write(0, 0, "Survey").unwrap();
        sheet.write_row(2, 0, ["Text", "a", "b", "c", "d", "e", "f", "g", "h"]).unwrap();
        sheet.write(3, 0, "=a \"cat\",\nsat").unwrap().write(3, 1, 1984).unwrap();
        sheet.write(3, 2, 0.1 + 0.2).unwrap().write(3, 3, true).unwrap();
        sheet.write_with_format(3, 4, 501, &style("00000")).unwrap();
        sheet.write_with_format(3, 5, time("2024-02-29"), &style("dd/mm/yy")).unwrap();
        sheet.write_with_format(3, 6, time("2024-02-29T13:05:09"), &style("d h:mm")).unwrap();
        sheet.write_with_format(3, 7, time("08:30:00"), &style("h:mm")).unwrap();
        sheet.write_with_format(3, 8, 1.5, &style("[h]:mm")).unwrap();
    });
    folder.write("a.xlsx", book);
    let expected = json!({
        "Text": "=a \"cat\",\nsat", "a": 1984, "b": 0.3, "c": true, "d": "00501",
        "e": "2024-02-29", "f": "2024-02-29 13:05:09", "g": "08:30:00", "h": "36:00:00",
    });
    folder.ok("docs dedup a.xlsx -o copy.xlsx");
    for name in ["a.xlsx", "copy.xlsx"] {
        assert_eq!(records(&folder, name), std::slice::from_ref(&expected));
    }
    let piped = ended(folder.shell("$T lm eval m.tgm - --format xlsx <a.xlsx"), 0).0;
    assert_eq!(piped, folder.ok("lm eval m.tgm a.xlsx"));
}

#[test]
fn the_first_sheet_with_cells_is_read_unless_another_is_named() {
    let folder = Folder::with_model();
    let mut book = Workbook::new();
    book.add_worksheet().set_hidden(true).write(0, 0, "hidden").unwrap();
    book.add_worksheet().set_active(true);
    for (name, text) in [("One", "a"), ("Two", "b")] {
        book.add_worksheet().set_name(name).unwrap().write_column(0, 0, ["text", text]).unwrap();
    }
    folder.write("a.xlsx", book.save_to_buffer().unwrap());
    assert_eq!(records(&folder, "a.xlsx"), [json!({"text": "a"})]);
    assert_eq!(records(&folder, "a.xlsx --sheet two"), [json!({"text": "b"})]);
    assert!(folder.run("lm eval m.tgm a.xlsx", 0).1.contains("[\"Two\"]. Choose with --sheet"));
    folder.fails("lm eval m.tgm a.xlsx --sheet x", 1, &["no sheet \"x\"", "\"Two\""]);
}

#[test]
fn our_own_tables_read_back_as_they_were() {
    let folder = Folder::with_model();
    let texts = ["=a", "'=a", "''-b", "'c", "'", "-", "--", "-5", "'-5", "@d,\"", "\te", "+1,5"];
    let expected = texts.map(|text| json!({"id": text, "text": "cat", "=x": text}));
    folder.write("a.jsonl", String::from_iter(expected.iter().map(|it| format!("{it}\n"))));
    for name in ["b.csv", "b.tsv"] {
        folder.ok(&format!("lm filter m.tgm a.jsonl --max-perplexity 1e9 --allow all -o {name}"));
        assert_eq!(records(&folder, name), expected);
        folder.ok(&format!("lm filter m.tgm {name} --max-perplexity 1e9 --allow all -o c{name}"));
        assert_eq!(folder.read(&format!("c{name}")), folder.read(name));
    }
}

#[test]
fn a_field_of_a_table_that_is_named_as_text_is_not_ignored() {
    let folder = Folder::with_model();
    folder.write("a.txt", "id\tName\r\n1\tcat\r\n");
    folder.fails("lm eval m.tgm a.txt --field name", 1, &["a.txt", "--format tsv"]);
    folder.ok("lm eval m.tgm a.txt --field name --format text");
    folder.fails("docs match clean.txt a.txt --field name", 1, &["--right-format tsv"]);
    assert_eq!(
        folder.json("docs match clean.txt a.txt --field name --right-format tsv")[0]["right_Name"],
        "cat"
    );
}

#[test]
fn the_right_table_of_a_match_has_its_own_sheet_and_header() {
    let folder = Folder::new();
    let mut book = Workbook::new();
    book.add_worksheet().write_column(0, 0, ["name", "Acme"]).unwrap();
    book.add_worksheet().write(0, 0, "ACME").unwrap().write(0, 1, 7).unwrap();
    folder.write("a.xlsx", book.save_to_buffer().unwrap());
    let line = "docs match a.xlsx a.xlsx --field name --right-field 1 --right-sheet";
    folder.fails(&format!("{line} x"), 1, &["no sheet", "--right-sheet"]);
    folder.fails(&format!("{line} sheet2"), 1, &["--right-field", "--right-no-header"]);
    assert_eq!(folder.json(&format!("{line} sheet2 --right-no-header"))[0]["right_2"], 7);
    folder.ok(&format!("{line} sheet2 --right-no-header -o b.csv"));
    assert!(folder.read("b.csv").starts_with("\u{feff}left,".as_bytes()));
    folder.fails("docs dedup a.xlsx --field name --report r.ods", 2, &["r.ods"]);
}

#[test]
fn a_copy_of_a_translation_memory_keeps_its_names_apart() {
    let folder = Folder::new();
    let units =
        unit("a cat", "un chat").replace("\"fr\"", "\"fr-CA\"") + &unit("a dog", "un chien");
    folder.write("a.tmx", format!("<tmx><body>{units}</body></tmx>"));
    let filter = |rest| format!("align filter --columns en,fr --min-score 0 {rest}");
    folder.ok(&filter("a.tmx -o k.csv --rejected r.csv"));
    assert!(folder.read("k.csv").starts_with(b"en,fr\n"));
    folder.write(
        "b.tmx",
        format!(
            "<tmx><body>{}</body></tmx>",
            units.replacen("<tuv", "<prop type=\"x-score\">1</prop><tuv", 1)
        ),
    );
    folder.fails(
        &filter("b.tmx --add-scores -o k.tmx --rejected r.tmx"),
        1,
        &["x-score", "--prefix"],
    );
}

#[test]
fn a_workbook_may_not_expand_without_bound() {
    let folder = Folder::with_model();
    let with_far_cell = |rows| {
        workbook(|sheet| {
            sheet.write_column(0, 0, std::iter::repeat_n("text", rows)).unwrap();
            sheet.write(1_048_575, 16_383, "far").unwrap();
        })
    };
    folder.write("far.xlsx", with_far_cell(3));
    assert_eq!(folder.json("lm eval m.tgm far.xlsx")[0]["tokens"], 4);

    let long = "a ".repeat(16_000);
    // Its first part declares 3 GiB.
    let mut bomb = workbook(|_| ());
    let directory = bomb.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bomb[directory + 24..][..4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    for (name, bytes) in [
        ("wide.xlsx", with_far_cell(20_000)),
        ("shared.xlsx", workbook(|it| _ = it.write_column(0, 0, [&*long; 5000]).unwrap())),
        ("bomb.xlsx", bomb),
    ] {
        folder.write(name, bytes);
        folder.fails(&format!("lm eval m.tgm {name}"), 1, &[name, "expand past the limit"]);
    }
}

#[test]
fn a_translation_memory_has_a_column_for_each_language() {
    let folder = Folder::with_model();
    let marked = "a <bpt i=\"1\">&lt;b&gt;</bpt><hi>cat</hi><ept i=\"1\">&lt;/b&gt;</ept><ph/>";
    let units = unit(marked, "caf&#233; &amp; <![CDATA[<thé>]]>")
        + "<tu tuid=\"7\"><tuv xml:lang=\"FR\"><seg>R&D</seg></tuv><tuv lang=\"en-us\"><seg>é</seg></tuv></tu>";
    let expected = [
        json!({"en-US": "a cat", "fr": "café & <thé>", "id": ""}),
        json!({"en-US": "é", "fr": "R&D", "id": "7"}),
    ];
    let declaring = |encoding| tmx(&units).replace("UTF-8", encoding);
    let utf16 = |text: String| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [
        tmx(&units).into_bytes(),
        declaring("UTF-16").into_bytes(),
        utf16(declaring("UTF-16")),
        utf16(format!("\u{feff}{}", declaring("UTF-16"))),
        declaring("ISO-8859-1").chars().map(|c| c as u8).collect(),
    ] {
        folder.write("a.tmx", bytes);
        assert_eq!(records(&folder, "a.tmx --field fr"), expected);
    }
    folder.write("a.tmx", tmx(&String::from_iter(TEXT.lines().map(|line| unit(line, "")))));
    assert_eq!(folder.ok("lm eval m.tgm a.tmx --field en"), folder.ok("lm eval m.tgm clean.txt"));
    folder.fails("lm eval m.tgm a.tmx", 1, &["[\"en-US\", \"fr\"]", "--field"]);
}

#[test]
fn a_translation_memory_that_cannot_be_read_names_its_line() {
    let folder = Folder::with_model();
    let (good, late) = (unit("a", "b"), "<tu><tuv lang=\"de\"><seg>c</seg></tuv></tu>");
    for (bytes, expected) in [
        (tmx(&good).replace("</body></tmx>\n", "").into_bytes(), "line 6: not readable as TMX"),
        (tmx(&(good.clone() + &unit("a", "&big;"))).into(), "line 7: not readable as TMX"),
        (tmx(&unit("a", "<b>")).into(), "line 5: not readable as TMX"),
        (tmx(&unit("a", "é")).chars().map(|c| c as u8).collect(), "line 5: not valid UTF-8"),
        (tmx(&(good.repeat(1000) + late)).into(), "line 2004: the record has a field \"de\""),
        (b"a ||| b".into(), "not readable as TMX"),
    ] {
        folder.write("a.tmx", bytes);
        folder.fails("lm filter m.tgm a.tmx --field fr --keep 100% -o b.jsonl", 1, &[expected]);
    }
}
