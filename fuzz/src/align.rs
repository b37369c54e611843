//! Alignment models, links, parallel text, and fast_align's table.

use tallygram::Result;
use tallygram::align::{
    AlignOptions, Aligner, Columns, Decoding, Direction, Gold, Lexicon, LexiconOptions, LinkGrid,
    LinkedPairs, Links, PairFiles, Pairs, Placement, Smoothing, Symmetrization,
};
use tallygram::input::{Input, InputOptions};
use tallygram::internal::align::Flags;
use tallygram::text::Tokenizer;

use crate::{TEXTS, choice, input, options_and_file, runtime};

fn known_pairs(tokenizer: &Tokenizer) -> Result<Pairs> {
    let translations = ["le chat dort sur le tapis", "Le chien court", "un", TEXTS[3], "un chat"];
    Pairs::of_texts(TEXTS.into_iter().zip(translations), tokenizer)
}

pub fn model(bytes: &[u8]) -> Result<()> {
    let aligner = Aligner::from_bytes(bytes.to_vec(), &runtime())?;
    aligner.to_bytes()?;
    apply(&aligner)
}

fn apply(aligner: &Aligner) -> Result<()> {
    let pairs = known_pairs(aligner.tokenizer())?;
    for direction in [None, Some(Direction::Forward), Some(Direction::Reverse)] {
        let decoding = Decoding { direction, scores: direction.is_none(), ..Decoding::default() };
        _ = aligner.align(&pairs, &decoding, &runtime());
        let options = LexiconOptions { direction, ..LexiconOptions::default() };
        _ = Lexicon::of_model(aligner, options).map(|lexicon| lexicon.entries().count());
    }
    Ok(())
}

pub fn table(table: &Input, reverse: bool) -> Result<()> {
    let (tension, null) = (Some(4.0), Some(0.08));
    let flags =
        Flags { reverse, iterations: 1, tension, optimize_tension: false, null, alpha: None };
    apply(&flags.read_table(table, [false; 2], &runtime())?.aligner)
}

pub fn links(bytes: &[u8]) -> Result<()> {
    let (runtime, pairs) = (runtime(), known_pairs(&Tokenizer::default())?);
    // Up to a `#` are the gold links, and after it those that are measured.
    let mut files = bytes.splitn(2, |&byte| byte == b'#');
    let gold = input("gold", files.next().unwrap_or_default(), InputOptions::default())?;
    let links = input("links", files.next().unwrap_or(bytes), InputOptions::default())?;
    let (other, links) = (Links::read(&gold, &runtime)?, Links::read(&links, &runtime)?);
    _ = Symmetrization::ALL[choice(bytes, 5) as usize].apply(&links, &other);
    let gold = Gold::read(&gold, None, &runtime)?;
    for placement in [Placement::First, Placement::Last] {
        _ = gold
            .compare(&links, placement)
            .map(|both| (both.accuracy(), both.by_frequency(&pairs)));
        _ = LinkGrid::of(&pairs, None, &links, Some(&gold), placement).map(|grid| grid.sign(0, 0));
    }
    let linked = LinkedPairs { pairs: &pairs, links: &links, placement: Placement::First };
    let lexicon = Lexicon::of_links(linked, Smoothing::default(), LexiconOptions::default())?;
    lexicon.entries().for_each(drop);
    Ok(())
}

pub fn pairs(bytes: &[u8]) -> Result<()> {
    let ((choices, bytes), runtime) = (options_and_file(bytes), runtime());
    let options = InputOptions { skip_invalid: choices & 4 != 0, ..InputOptions::default() };
    let name = if choices & 8 == 0 { "pairs.txt" } else { "pairs.tsv" };
    let open = |name, bytes| input(name, bytes, options.clone());
    let files = match choices & 3 {
        0 => PairFiles::Joined(open(name, bytes)?, Columns::Both),
        1 => PairFiles::Joined(open(name, bytes)?, Columns::FirstAndRest),
        2 if choices & 16 != 0 => PairFiles::Joined(open(name, bytes)?, "en,fr".parse()?),
        2 => PairFiles::Joined(open(name, bytes)?, Columns::Chosen([2, 0])),
        _ => {
            let (source, target) = bytes.split_at(bytes.len() / 2);
            PairFiles::Separate(open(name, source)?, open("target.txt", target)?)
        }
    };
    let tokens = ["whitespace", "whitespace", "words", "letters"][usize::from(choices >> 4 & 3)];
    let tokenizer = Tokenizer { tokens: tokens.parse()?, ..Tokenizer::default() };
    let pairs = files.read(&tokenizer, &runtime)?;
    (0..pairs.len()).for_each(|pair| drop(pairs.words(pair)));
    // Training takes time by the square of a sentence's length.
    if pairs.tokens().iter().sum::<usize>() > 200 {
        return Ok(());
    }
    let algorithm = ["model1", "diagonal", "diagonal", "hmm"][usize::from(choices >> 6)].parse()?;
    let options = AlignOptions { algorithm, iterations: Some(2), ..AlignOptions::default() };
    let aligner = Aligner::train(&pairs, &options, &runtime)?;
    files.for_each_batch(&tokenizer, &runtime, |pairs| {
        aligner.align(pairs, &Decoding::default(), &runtime).map(drop)
    })
}
