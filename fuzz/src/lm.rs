//! Language models in every format, count files, and SentencePiece models.

use std::num::NonZero;
use std::sync::LazyLock;

use tallygram::Result;
use tallygram::input::{Compression, Input, InputOptions};
use tallygram::lm::kenlm::{BinaryOptions, Builder, Quantization, Structure};
use tallygram::lm::{
    MAX_ORDER, Mixture, Model, ModelFormat, Ngrams, Predictor, PruneTo, SampleOptions, Smoothing,
    State, TrainOptions, write_counts,
};
use tallygram::text::{SentencePiece, Tokenizer, Tokens};

use crate::{TEXTS, choice, file, input, options_and_file, output, runtime};

const ARPA: ModelFormat = ModelFormat::Arpa(Compression::None);

pub fn model(bytes: &[u8]) -> Result<()> {
    let (path, runtime) = (file("model", bytes), runtime());
    let ngrams = Ngrams::read(&path, &runtime)?;
    let model = ngrams.clone().into_model(&runtime)?;
    score(&model)?;
    _ = model.verify(&runtime);
    let convert = |ngrams: &Ngrams, format| ngrams.size_in_bytes(format, &runtime).map(drop);
    let build = |structure| {
        let options = BinaryOptions { structure, ..BinaryOptions::default() };
        Builder::read(&path, options, &runtime)?.write(output("binary")?, &runtime)
    };
    match choice(bytes, 12) {
        0 | 1 => convert(&ngrams, ARPA),
        2 => convert(&ngrams, ModelFormat::CompactTgm),
        3 => build(Structure::Probing { rest_costs: false }),
        4 => build(Structure::Trie { quantization: None, pointer_bits: Some(22) }),
        5 => {
            let quantization = Some(Quantization { prob_bits: 3, backoff_bits: 3 });
            build(Structure::Trie { quantization, pointer_bits: None })
        }
        6 => convert(&model.prune(PruneTo::Threshold(1e-3), &runtime)?.0, ARPA),
        7 => {
            let mixture = Mixture::new(&[model.clone(), model], &runtime)?;
            _ = mixture.tune(&Input::text(TEXTS[0]), &runtime);
            convert(&mixture.mix(&[0.5, 0.5], &runtime)?, ModelFormat::Tgm)
        }
        8 | 9 => predict(&model, 1.0),
        _ => predict(&model, 0.5),
    }
}

fn score(model: &Model) -> Result<()> {
    let own_words = model.vocabulary().words().take(40).map(String::from_utf8_lossy);
    let own_words = Vec::from_iter(own_words).join(" ");
    model.score_batch(&[&TEXTS[..], &[&own_words]].concat(), &runtime())?;
    model.score_tokens(TEXTS[3]);
    let mut state: State<MAX_ORDER> = model.start()?;
    for word in model.word_ids(TEXTS[1]).into_iter().chain(0..24).chain([u32::MAX]) {
        model.prefetch(&state, word);
        model.advance(&mut state, word);
    }
    Ok(())
}

fn predict(model: &Model, temperature: f64) -> Result<()> {
    let predictor = Predictor::new(model, temperature, &runtime())?;
    for context in ["", "the cat", "zebra"] {
        _ = predictor.next_tokens(context, 5);
    }
    for top_k in [None, NonZero::new(2)] {
        let options = SampleOptions { count: 3, max_tokens: 12, top_k, ..SampleOptions::default() };
        predictor.sample(&options, &runtime(), |_| Ok(()))?;
    }
    Ok(())
}

pub fn counts(bytes: &[u8]) -> Result<()> {
    let ((choices, bytes), runtime) = (options_and_file(bytes), runtime());
    let counts = input("counts", bytes, InputOptions::default())?;
    let mut options = TrainOptions {
        order: 1 + usize::from(choices & 3),
        prune: if choices & 4 == 0 { Vec::new() } else { vec![1] },
        vocabulary_size: (choices & 8 != 0).then_some(4),
        from_counts: true,
        count_unknown: true,
        ..TrainOptions::default()
    };
    let Some(&smoothing) = Smoothing::ALL.get(usize::from(choices >> 4)) else {
        return write_counts(&counts, &options, output("added")?, &runtime).map(drop);
    };
    options.estimator = smoothing.into();
    options.dev = options.estimator.needs_tuning().then(|| Input::text(TEXTS[0]));
    score(&Model::train(&counts, &options, &runtime)?)
}

pub fn pieces(bytes: &[u8]) -> Result<()> {
    static MODEL: LazyLock<Model> = LazyLock::new(|| {
        Model::train(&Input::text(TEXTS[0]), &TrainOptions::default(), &runtime()).unwrap()
    });
    let tokens = Tokens::SentencePiece(SentencePiece::from_bytes(bytes.to_vec())?);
    let tokenizer = Tokenizer { tokens, ..Tokenizer::default() };
    // The file's own bytes spell its pieces, whatever they have become.
    let own = String::from_utf8_lossy(&bytes[..bytes.len().min(600)]);
    for text in TEXTS.into_iter().chain([&*own]) {
        tokenizer.tokenize(text);
    }
    MODEL.clone().with_tokenizer(tokenizer).score_batch(&TEXTS, &runtime()).map(drop)
}
