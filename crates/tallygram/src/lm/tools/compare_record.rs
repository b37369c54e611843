//! A comparison as text, for Python's pickles. Its scores may be infinite, which JSON's are not.

use crate::lm::{Candidate, Comparison, Estimator, Score};

/// A candidate's estimator, whether that was tuned, its order, its sizes, and its score's bits.
type Record = (Estimator, bool, usize, [u64; 2], [u64; 5]);

#[doc(hidden)]
impl Comparison {
    pub fn to_record(&self) -> String {
        let record = |each: &Candidate| -> Record {
            let Score { log10_prob, tokens, oov, impossible, known_log10_prob } = each.score;
            let score = [log10_prob.to_bits(), tokens, oov, impossible, known_log10_prob.to_bits()];
            (each.estimator.clone(), each.is_tuned, each.order, [each.ngrams, each.bytes], score)
        };
        let records = Vec::from_iter(self.candidates.iter().map(record));
        serde_json::to_string(&records).expect("they are plain data")
    }

    pub fn from_record(text: &str) -> Option<Self> {
        let candidate = |(estimator, is_tuned, order, [ngrams, bytes], score): Record| {
            let [all, tokens, oov, impossible, known] = score;
            let [log10_prob, known_log10_prob] = [all, known].map(f64::from_bits);
            let score = Score { log10_prob, tokens, oov, impossible, known_log10_prob };
            Candidate { estimator, is_tuned, order, ngrams, bytes, score }
        };
        let records: Vec<Record> = serde_json::from_str(text).ok()?;
        Some(Self { candidates: records.into_iter().map(candidate).collect() })
    }
}
