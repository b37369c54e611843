//! `tallygram align filter`

use crate::support::Folder;

/// Its last pair is no translation.
const HARBOUR: &str = include_str!("../../../../examples/harbour.pairs");

fn pairs() -> Vec<(&'static str, &'static str)> {
    let mut pairs = Vec::from_iter(HARBOUR.lines().filter_map(|line| line.split_once(" ||| ")));
    pairs.extend([pairs[0], ("The quay", "the quay"), ("the quay", "")]);
    pairs
}

/// The lines of all the pairs, of the good ones, and of the others.
fn lines(line: impl Fn(&str, &str) -> String) -> [String; 3] {
    let pairs = pairs();
    [&pairs[..], &pairs[..24], &pairs[24..]]
        .map(|pairs| pairs.iter().map(|(source, target)| line(source, target)).collect())
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn lines_are_parted_unchanged() {
    let folder = Folder::new();
    for (name, separator, end) in [("a.txt", " ||| ", "\n"), ("a.tsv", "\t", "\r\n")] {
        let [all, good, bad] = lines(|source, target| format!("{source}{separator}{target}{end}"));
        folder.write(name, all);
        let summary =
            &folder.json(&format!("align filter {name} -o k{name} --rejected r{name}"))[0];
        assert_eq!(["k", "r"].map(|kind| text(&folder, &format!("{kind}{name}"))), [&*good, &*bad]);
        let counts = ["pairs", "kept", "unrelated", "repeated", "copied", "empty", "partial"];
        assert_eq!(counts.map(|key| summary[key].as_u64().unwrap()), [28, 24, 1, 1, 1, 1, 0]);
        let piped = folder.shell(&format!("cat {name} | $T align filter -")).stdout;
        assert_eq!(String::from_utf8(piped).unwrap(), good);
    }
    assert_eq!(folder.ok("align filter a.txt --allow repeated,empty").lines().count(), 26);
    folder.ok("align train a.txt -o m.tga");
    assert_eq!(folder.ok("align filter a.txt --model m.tga --min-score 99"), "");
}

#[test]
fn two_files_stay_in_step_past_a_line_that_cannot_be_read() {
    let folder = Folder::new();
    let [sources, targets] =
        [lines(|source, _| format!("{source}\n")), lines(|_, target| format!("{target}\n"))];
    folder.write("en", format!("the fish\n{}", sources[0]));
    folder.write("fr", [b"\xff\n", targets[0].as_bytes(), b"\n\n"].concat());
    let command = "align filter en --target fr -o k.en -o k.fr --rejected r.en --rejected r.fr";
    assert_eq!(folder.json(&format!("{command} --skip-invalid"))[0]["invalid"], 1);
    assert_eq!(["k.en", "r.en"].map(|name| text(&folder, name)), sources[1..]);
    assert_eq!(["k.fr", "r.fr"].map(|name| text(&folder, name)), targets[1..]);
    folder.fails("align filter en --target fr -o k.en", 2, &["twice"]);
    folder.fails("align filter en --target fr -o k.en -o k.en", 2, &["named twice"]);
    folder.fails("align filter en --target fr -o fr -o x", 2, &["also an input"]);
}

#[test]
fn a_sheet_keeps_its_header_and_cells_and_gains_scores() {
    let folder = Folder::new();
    let [all, good, _] =
        lines(|source, target| format!("7\t\"{}\"\t{target}\r\n", source.replacen(' ', "\n", 1)));
    folder.write("sheet.tsv", format!("id\tEnglish\tFrench\r\n{all}"));
    let command = "align filter sheet.tsv --columns english,french";
    assert_eq!(folder.ok(command), format!("id\tEnglish\tFrench\r\n{good}"));
    folder.ok(&format!("{command} -o /dev/null --rejected r.jsonl --add-scores"));
    let rejected = text(&folder, "r.jsonl");
    let first: serde_json::Value = serde_json::from_str(rejected.lines().next().unwrap()).unwrap();
    assert!(first["flaw"] == "unrelated" && first["score"].as_f64() < Some(0.0), "{first}");
}

#[test]
fn lines_become_records_with_a_field_for_each_side() {
    let folder = Folder::new();
    folder.write("all", &lines(|source, target| format!("{source} ||| {target}\n"))[0]);
    folder.ok("align filter all -o kept.txt");
    let expected = folder.ok("align train kept.txt --algorithm model1");
    for kind in ["jsonl", "csv", "parquet", "xlsx"] {
        folder.ok(&format!("align filter all -o kept.{kind} --add-scores"));
        for columns in ["", " --columns source,target"] {
            let command = format!("align train kept.{kind} --algorithm model1{columns}");
            assert_eq!(folder.ok(&command), expected, "{command}");
        }
    }
}

#[test]
fn a_translation_memory_keeps_its_units_whole() {
    let folder = Folder::new();
    let [all, good, _] = lines(|source, target| {
        let source = format!("<tuv xml:lang='en'><seg><ph>&lt;b></ph>{source}</seg></tuv>");
        format!("\n <tu a='é'><note>n</note>{source}<tuv lang='fr'><seg>{target}</seg></tuv></tu>")
    });
    let memory = |encoding, units| {
        let start = format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>");
        format!("{start}\n<tmx><header srclang='en'></header><body>{units}\n</body></tmx>\n")
    };
    let utf16 = format!("\u{feff}{}", memory("UTF-16", all));
    folder.write("all.tmx", Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)));
    folder.ok("align filter all.tmx -o kept.tmx");
    assert_eq!(text(&folder, "kept.tmx"), memory("UTF-8", good));
    folder.ok("align filter all.tmx -o kept.csv --rejected bad.tmx --add-scores");
    assert!(text(&folder, "bad.tmx").contains("<prop type=\"x-flaw\">unrelated</prop><note>"));
    assert!(text(&folder, "kept.csv").starts_with("en,fr,score,flaw"));
}

#[test]
fn files_that_are_out_of_step_are_refused() {
    let folder = Folder::new();
    let pairs = pairs();
    let lines = pairs[..25].windows(2).map(|two| format!("{} ||| {}\n", two[0].0, two[1].1));
    folder.write("pairs", String::from_iter(lines));
    folder.fails("align filter pairs -o kept", 1, &["out of step", "--min-score"]);
    assert!(!folder.path("kept").exists());
}

#[test]
fn a_model_judges_the_languages_of_a_single_pair() {
    let folder = Folder::new();
    folder.write("good", HARBOUR.repeat(20));
    folder.ok("align train good --tokens words -o m.tga");
    for (pair, verdict) in [
        ("the fisherman paints a boat ||| le pêcheur peint un bateau", "kept"),
        ("le pêcheur peint un bateau ||| the fisherman paints a boat", "swapped"),
        ("the fisherman paints a boat ||| the fisherman paints a", "copied"),
        ("wir müssen heute schnell nach Hause gehen ||| mi padre era campesino aquí", "language"),
    ] {
        folder.write("one", pair);
        assert_eq!(folder.json("align filter one --model m.tga -o kept")[0][verdict], 1, "{pair}");
    }
}
