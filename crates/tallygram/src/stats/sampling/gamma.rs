//! A Dirichlet draw as one gamma draw for each outcome, over their sum.

use rand_distr::{Distribution, Exp1, Gamma};

use super::Generator;

/// The gamma draws sum to a Gamma(A) draw. From this A on, that never comes near underflow.
const SAFE_CONCENTRATION: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Gammas {
    shapes: Vec<Shape>,
    may_underflow: bool,
}

/// Below 1, Gamma(α) is Gamma(α + 1) × exp(−Exp(1) / α), whose logarithm cannot underflow.
#[derive(Clone, Debug)]
struct Shape {
    gamma: Gamma<f64>,
    /// 1 / α where α is below 1, else 0.
    decay: f64,
}

impl Shape {
    /// A factor and an exponent.
    #[inline]
    fn draw(&self, generator: &mut Generator) -> (f64, f64) {
        let factor = self.gamma.sample(generator).max(f64::MIN_POSITIVE);
        let wait: f64 = if self.decay > 0.0 { Exp1.sample(generator) } else { 0.0 };
        (factor, -wait * self.decay)
    }
}

impl Gammas {
    pub(crate) fn new(alpha: &[f64]) -> Self {
        let shape = |&alpha: &f64| {
            let (shape, decay) =
                if alpha < 1.0 { (alpha + 1.0, alpha.recip()) } else { (alpha, 0.0) };
            Shape { gamma: Gamma::new(shape, 1.0).expect("α is positive"), decay }
        };
        let may_underflow = alpha.iter().sum::<f64>() < SAFE_CONCENTRATION;
        Self { shapes: alpha.iter().map(shape).collect(), may_underflow }
    }

    pub(crate) fn draw(&self, generator: &mut Generator, out: &mut [f64]) {
        if self.may_underflow {
            self.draw_logs(generator, out);
            return out.iter_mut().for_each(|log| *log = log.exp());
        }
        let mut sum = 0.0;
        for (value, shape) in out.iter_mut().zip(&self.shapes) {
            let (factor, exponent) = shape.draw(generator);
            *value = if shape.decay > 0.0 { factor * exponent.exp() } else { factor };
            sum += *value;
        }
        out.iter_mut().for_each(|value| *value /= sum);
    }

    pub(crate) fn draw_logs(&self, generator: &mut Generator, out: &mut [f64]) {
        let mut highest = f64::NEG_INFINITY;
        for (log, shape) in out.iter_mut().zip(&self.shapes) {
            let (factor, exponent) = shape.draw(generator);
            *log = factor.ln() + exponent;
            highest = highest.max(*log);
        }
        let ln_sum = out.iter().map(|log| (log - highest).exp()).sum::<f64>().ln();
        out.iter_mut().for_each(|log| *log = (*log - highest) - ln_sum);
    }
}
