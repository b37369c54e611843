//! The same bytes, notes and errors from any number of threads.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use crate::support::Folder;

const THREADS: [usize; 4] = [1, 2, 32, 256];

/// Sentences of some thousands of words, a few of which are common. Every tenth is a repeat.
fn sentences(numbers: std::ops::Range<u64>) -> Vec<String> {
    let sentence = |number: u64| {
        let mut state = number - u64::from(number % 10 == 9);
        let mut next = || {
            state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            (state ^ state >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40
        };
        let words = (0..5 + next() % 9).map(|_| next() % (1 << (1 + next() % 12)));
        let letters = |word: u64| [word % 26, word / 26 % 26, word / 676].map(|at| b'a' + at as u8);
        Vec::from_iter(words.map(|word| String::from_utf8(letters(word).into()).unwrap())).join(" ")
    };
    numbers.map(sentence).collect()
}

fn records(numbers: std::ops::Range<u64>) -> String {
    sentences(numbers).iter().map(|text| format!("{{\"text\":\"{text}\"}}\n")).collect()
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}

pub fn xz(text: &str) -> Vec<u8> {
    liblzma::encode_all(text.as_bytes(), 0).unwrap()
}

/// With a row group for every 500 texts.
fn parquet(texts: &[String]) -> Vec<u8> {
    use parquet::data_type::{ByteArray, ByteArrayType};
    let schema = "message m { required binary text (STRING); }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap().into();
    let file = parquet::file::writer::SerializedFileWriter::new(vec![], schema, Default::default());
    let mut file = file.unwrap();
    for texts in texts.chunks(500) {
        let texts = Vec::from_iter(texts.iter().map(|text| ByteArray::from(&**text)));
        let mut group = file.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&texts, None, None).unwrap();
        column.close().and_then(|()| group.close()).unwrap();
    }
    file.into_inner().unwrap()
}

/// The same 4,000 sentences in each folder, in shards of uneven size, and a model of them.
fn with_shards() -> Folder {
    let folder = Folder::new();
    for (shard, numbers) in [0..1800, 1800..1810, 1810..1810, 1810..4000].into_iter().enumerate() {
        folder.write(&format!("gzip/{shard}.jsonl.gz"), gzip(&records(numbers.clone())));
        folder.write(&format!("xz/{shard}.jsonl.xz"), xz(&records(numbers.clone())));
        folder.write(&format!("parquet/{shard}.parquet"), parquet(&sentences(numbers)));
    }
    for (file, lines) in sentences(0..4000).chunks(20).enumerate() {
        folder.write(&format!("tiny/{file:03}.txt"), lines.join("\n"));
    }
    folder.write("all.txt", sentences(0..4000).join("\n"));
    folder.ok("lm train all.txt -o m.tgm --order 3");
    folder
}

/// The bytes of a file, or of a folder's visible files.
fn contents(path: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = match path.read_dir() {
        Ok(files) => Vec::from_iter(files.map(|file| file.unwrap().path())),
        Err(_) => vec![path.to_owned()],
    };
    let named = files.iter().map(|file| (file.file_name().unwrap().to_string_lossy(), file));
    let visible = named.filter(|(name, _)| !name.starts_with('.'));
    visible.map(|(name, file)| (name.into_owned(), std::fs::read(file).unwrap())).collect()
}

/// Returns what was written.
fn assert_same(folder: &Folder, arguments: &str, output: &str) -> BTreeMap<String, Vec<u8>> {
    let [one, others @ ..] = THREADS.map(|threads| {
        let _ = std::fs::remove_dir_all(folder.path(output));
        let printed = folder.run(&format!("{arguments} -o {output} --threads {threads}"), 0);
        (printed, contents(&folder.path(output)))
    });
    assert!(one.1.values().any(|bytes| !bytes.is_empty()), "{arguments}");
    for (other, threads) in others.iter().zip(&THREADS[1..]) {
        assert!(*other == one, "{arguments} differs on {threads} threads");
    }
    one.1
}

#[test]
fn training_gives_one_model() {
    let folder = with_shards();
    for input in ["all.txt", "xz", "parquet", "tiny"] {
        let model = assert_same(&folder, &format!("lm train {input} --order 3 -q"), "out.arpa");
        folder.ok("lm train all.txt --order 3 -o all.arpa");
        assert!(model["out.arpa"] == folder.read("all.arpa"), "{input}");
    }
}

#[test]
fn scoring_and_filtering_give_the_same_shards_and_files() {
    let folder = with_shards();
    let scores = folder.ok("lm score m.tgm all.txt");
    let kept = folder.ok("lm filter m.tgm all.txt --keep 30% --allow all");
    for input in ["gzip", "xz", "parquet", "tiny"] {
        let filter = format!("lm filter m.tgm {input} --keep 30% --allow all");
        assert_same(&folder, &format!("lm score m.tgm {input}"), "out");
        assert_same(&folder, &filter, "out");
        let joined = assert_same(&folder, &format!("lm score m.tgm {input}"), "out.txt");
        assert!(joined["out.txt"] == scores.as_bytes(), "{input}");
        let joined = assert_same(&folder, &filter, "out.jsonl");
        let text = |line: &str| line.split('"').nth(3).unwrap().to_owned() + "\n";
        assert!(
            String::from_iter(str::from_utf8(&joined["out.jsonl"]).unwrap().lines().map(text))
                == kept
        );
    }
}

#[test]
fn aligning_gives_one_model() {
    let folder = Folder::new();
    let pair = |text: &String| {
        let words = Vec::from_iter(text.split(' ').rev().map(str::to_uppercase));
        format!("{text} ||| {}\n", words.join(" "))
    };
    folder.write("pairs.txt", String::from_iter(sentences(0..700).iter().map(pair)));
    assert_same(&folder, "align train pairs.txt", "out.tga");
}

#[test]
fn documents_give_one_index_and_the_same_duplicates() {
    let folder = with_shards();
    assert_same(&folder, "docs index gzip", "out.tgi");
    assert_same(&folder, "docs dedup parquet", "out");
    assert_same(&folder, "docs dedup xz", "out.jsonl");
}

#[test]
fn the_error_is_that_of_the_first_bad_file() {
    let folder = with_shards();
    // A thread that reads ahead meets the later error first.
    folder.write("gzip/0.jsonl.gz", gzip(&(records(0..4000) + "bad\n")));
    folder.write("gzip/1.jsonl.gz", "not gzip");
    for job in
        ["lm train gzip -o out.tgm", "lm score m.tgm gzip -o out", "lm score m.tgm gzip -o o.txt"]
    {
        for threads in THREADS {
            folder.fails(&format!("{job} --threads {threads}"), 1, &["0.jsonl.gz, line 4001: "]);
        }
    }
}
