//! Files that once made a reader panic, stall or take much memory. `scripts/fuzz` looks for more.

use tallygram::align::Links;
use tallygram::docs::{Documents, Index, Settings};
use tallygram::input::Input;
use tallygram::lm::{Mixture, Model, PruneTo, TrainOptions};
use tallygram::text::{SentencePiece, Tokenizer, Tokens};
use tallygram::{Result, Runtime};
use xxhash_rust::xxh3::xxh3_64;

/// One of our files with a section changed, and checksums that do not show it.
fn changed(file: &[u8], tag: &[u8; 8], change: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
    let numbers = |record: &[u8]| bytemuck::pod_read_unaligned::<[u64; 4]>(record);
    let (body, trailer) = file.split_at(file.len() - 32);
    let [start, _, _, magic] = numbers(trailer);
    let (mut new, mut directory) = (Vec::new(), Vec::new());
    for [own_tag, offset, length, _] in body[start as usize..].chunks(32).map(numbers) {
        let mut section = body[offset as usize..][..length as usize].to_vec();
        if own_tag.to_le_bytes() == *tag {
            change(&mut section);
        }
        directory.extend([own_tag, new.len() as u64, section.len() as u64, xxh3_64(&section)]);
        new.extend(section);
        new.resize(new.len().next_multiple_of(64), 0);
    }
    let directory: &[u8] = bytemuck::cast_slice(&directory);
    let length = (new.len() + directory.len() + 32) as u64;
    let trailer = [new.len() as u64, xxh3_64(directory), length, magic];
    [&new, directory, bytemuck::cast_slice(&trailer)].concat()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect(cause).to_string();
    assert!(message.contains(cause), "{message}");
}

fn model() -> Result<Model> {
    Model::train(&Input::text("a b c\nb c a a"), &TrainOptions::default(), &Runtime::default())
}

fn changed_model(tag: &[u8; 8], change: impl Fn(&mut Vec<u8>)) -> Result<Model> {
    Model::from_bytes(changed(&model()?.to_bytes(&Runtime::default())?, tag, change))
}

#[test]
fn a_model_with_a_probability_that_is_no_number_is_mixed_in_little_room() -> Result<()> {
    let nan = |unigrams: &mut Vec<u8>| unigrams[36..40].copy_from_slice(&f32::NAN.to_le_bytes());
    let (model, runtime) = (changed_model(b"unigrams", nan)?, Runtime::default());
    let mixed = Mixture::new(&[model.clone(), model], &runtime)?.mix(&[0.5, 0.5], &runtime)?;
    assert!(mixed.into_model(&runtime)?.size_in_bytes() < 4000);
    Ok(())
}

#[test]
fn a_model_with_a_word_twice_is_not_pruned() -> Result<()> {
    let model = changed_model(b"spelling", |words| words.copy_within(48..64, 64))?;
    assert_refused(model.prune(PruneTo::Threshold(1e-9), &Runtime::default()), "a word twice");
    Ok(())
}

/// Going back to the start of the line for each of them would take many minutes.
#[test]
fn an_arpa_word_may_look_like_a_million_headings() -> Result<()> {
    let (file, word) = (tempfile::NamedTempFile::new().unwrap(), "-grams:\\end\\".repeat(1 << 20));
    std::fs::write(&file, format!("\\data\\\nngram 1=1\n\\1-grams:\n-1 {word}\n\\end\\\n"))
        .unwrap();
    assert_eq!(Model::open(&file)?.word_id(word), 3);
    Ok(())
}

#[test]
fn an_index_that_counts_more_documents_than_it_has_is_refused() -> Result<()> {
    let documents = Documents::texts(&["the cat", "the dog"]);
    let file = Index::build(documents, &Settings::default(), &Runtime::default())?.to_bytes()?;
    for count in ["documents", "with_ids", "first_row"] {
        let raise = |json: &mut Vec<u8>| {
            let mut description: serde_json::Value = serde_json::from_slice(json).unwrap();
            description["records"][count] = u64::MAX.into();
            *json = description.to_string().into();
        };
        assert_refused(Index::from_bytes(changed(&file, b"describe", raise)), "do not fit");
    }
    Ok(())
}

#[test]
fn no_bit_of_an_index_can_change_unnoticed() -> Result<()> {
    let documents = Documents::texts(&["the cat", "the dog"]);
    let file = Index::build(documents, &Settings::default(), &Runtime::default())?.to_bytes()?;
    for bit in 0..8 * file.len() {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Index::from_bytes(damaged).is_err(), "bit {bit}");
    }
    Index::from_bytes(file).map(drop)
}

#[test]
fn one_link_cannot_ask_for_ten_million_pairs() {
    let links = Links::read(&Input::text("10000000 1 1 S"), &Runtime::default());
    assert_refused(links, "too high a number");
}

/// A SentencePiece model whose character map has a loop: any run of `a` becomes the replacement.
fn looping_pieces(replacement: &str) -> Result<Tokenizer> {
    let field = |number: u8, bytes: &[u8]| {
        [&[number << 3 | 2, bytes.len() as u8 | 0x80, (bytes.len() >> 7) as u8], bytes].concat()
    };
    let mut map = [0u32; 0x63];
    (map[0], map[0x62]) = (4 * 0x62, 0x61 << 10 | 0x100 | 0x61);
    let map = [bytemuck::cast_slice(&map), replacement.as_bytes(), b"\0"].concat();
    let file = [field(1, &field(1, b"x")), field(3, &field(2, &map))].concat();
    let tokens = Tokens::SentencePiece(SentencePiece::from_bytes(file)?);
    Ok(Tokenizer { tokens, ..Tokenizer::default() })
}

#[test]
fn the_rules_of_a_character_map_have_an_end() -> Result<()> {
    assert_eq!(looping_pieces("x")?.tokenize(&"a".repeat(2048)), ["▁", "x", "x"]);
    assert_refused(looping_pieces(&"x".repeat(1025)), "character map");
    Ok(())
}

#[test]
fn a_character_map_cannot_give_one_text_the_score_of_another() -> Result<()> {
    let model = model()?.with_tokenizer(looping_pieces("x\nx")?);
    assert_eq!(model.score_batch(&["a", "x x x"], &Runtime::default())?[1], model.score("x x x"));
    Ok(())
}
