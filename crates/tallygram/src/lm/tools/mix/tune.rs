//! Finds a mixture's weights by EM.

use super::Mixture;
use crate::input::{Input, InputProblem, Reader, Skipped};
use crate::lm::ngrams::assemble::linear;
use crate::lm::query::score::Scorer;
use crate::{Result, Runtime};

/// EM stops when no weight moves by more than this.
const CONVERGED: f64 = 1e-6;
const MOST_ITERATIONS: usize = 1000;

/// The weights that make a text most probable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MixWeights {
    /// For each model.
    pub weights: Vec<f64>,
    /// Of each model alone on that text, over the joint vocabulary.
    pub perplexities: Vec<f64>,
    /// Of their weighted sum.
    pub perplexity: f64,
    /// What was left out of the text.
    pub skipped: Skipped,
}

impl Mixture {
    /// Finds the best weights for a text by EM.
    pub fn tune(&self, dev: &Input, runtime: &Runtime) -> Result<MixWeights> {
        let ((probs, skipped), width) = (self.token_probs(dev, runtime)?, self.models.len());
        let tokens =
            || probs.chunks_exact(width).filter(|token| token.iter().any(|&prob| prob > 0.0));
        let count = tokens().count() as f64;
        if count == 0.0 {
            return Err(dev.error(InputProblem::NoSentences));
        }
        let mixed = |token: &[f64], weights: &[f64]| {
            token.iter().zip(weights).map(|(prob, weight)| prob * weight).sum::<f64>()
        };
        let mut weights = vec![1.0 / width as f64; width];
        for _ in 0..MOST_ITERATIONS {
            runtime.check_interrupted()?;
            let mut shares = vec![0.0; width];
            for token in tokens() {
                let scale = 1.0 / mixed(token, &weights);
                shares.iter_mut().zip(token).for_each(|(share, prob)| *share += prob * scale);
            }
            let next: Vec<_> =
                shares.iter().zip(&weights).map(|(share, weight)| share * weight / count).collect();
            let has_converged =
                next.iter().zip(&weights).all(|(new, old)| (new - old).abs() < CONVERGED);
            weights = next;
            if has_converged {
                break;
            }
        }
        let perplexity = |prob: &dyn Fn(&[f64]) -> f64| {
            let sum: f64 = probs.chunks_exact(width).map(|token| libm::log(prob(token))).sum();
            libm::exp(-sum / (probs.len() / width) as f64)
        };
        let perplexities = (0..width).map(|model| perplexity(&|token| token[model])).collect();
        let perplexity = perplexity(&|token| mixed(token, &weights));
        Ok(MixWeights { weights, perplexities, perplexity, skipped })
    }

    /// For each token, its probability under each model.
    fn token_probs(&self, dev: &Input, runtime: &Runtime) -> Result<(Vec<f64>, Skipped)> {
        let (width, mut all) = (self.models.len(), Vec::new());
        let skipped = Reader::new(dev, runtime, "Tuning").for_each_block(
            |scorer: &mut Scorer, block, probs: &mut Vec<f64>| {
                let text = block.decoded();
                for (index, (model, &share)) in
                    self.models.iter().zip(&self.vocabulary.unknown_shares).enumerate()
                {
                    let (scored, share) = (scorer.run(model, text), libm::exp10(share));
                    probs.resize(scored.by_token().count() * width, 0.0);
                    for (score, token) in scored.by_token().zip(probs.chunks_mut(width)) {
                        token[index] =
                            linear(score.log10_prob) * if score.is_oov { share } else { 1.0 };
                    }
                }
                Ok(())
            },
            |probs| {
                all.append(probs);
                Ok(())
            },
        )?;
        Ok((all, skipped))
    }
}
