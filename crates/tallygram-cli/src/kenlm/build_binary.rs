use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use tallygram::lm::kenlm::{self, BinaryOptions, Builder, Quantization, Structure};

use tallygram::{Error, Result};

use super::{folder_of_prefix, parse_sort_size};
use crate::args::MemoryArgs;
use crate::session::Session;

/// Write a KenLM binary, with the flags of KenLM's build_binary
///
/// TYPE is probing, the default and the faster, or trie, the smaller. MODEL is ARPA, .tgm or a
/// trie. Without OUTPUT, estimates the size of each type.
#[derive(Args)]
#[command(
    args_override_self = true,
    override_usage = "tallygram build_binary [OPTIONS] [TYPE] MODEL [OUTPUT]",
    after_help = "Example:\n  tallygram build_binary -q 8 -a 22 trie model.arpa model.bin"
)]
pub struct BuildBinary {
    #[arg(required = true, num_args = 1..=3, value_name = "MODEL", hide = true)]
    operands: Vec<PathBuf>,
    /// Buckets for each entry of a probing table: more than 1
    #[arg(short = 'p', value_name = "MULTIPLIER", default_value_t = BinaryOptions::default().multiplier)]
    multiplier: f32,
    /// Round a trie's weights to so many bits
    #[arg(short = 'q', value_name = "BITS")]
    prob_bits: Option<u8>,
    /// Round its back-off weights to so many instead
    #[arg(short = 'b', value_name = "BITS", requires = "prob_bits")]
    backoff_bits: Option<u8>,
    /// Move up to so many bits of a trie's pointers to an array; 255 gives the least size
    #[arg(short = 'a', value_name = "BITS")]
    pointer_bits: Option<u8>,
    /// Leave out the words' spellings
    #[arg(short = 'v')]
    without_words: bool,
    /// The log10 probability of <unk>, if the model lacks it
    #[arg(short = 'u', value_name = "LOG10", allow_hyphen_values = true)]
    #[arg(default_value_t = BinaryOptions::default().unknown_log10_prob)]
    unknown_log10_prob: f32,
    /// Accept a model without <s> or </s>
    #[arg(short = 's')]
    allow_missing_markers: bool,
    /// Take a log10 probability above 0 as 0
    #[arg(short = 'i')]
    allow_positive: bool,
    /// Spill to disk past this much, such as 4G or 80% [default: 50%]
    #[arg(short = 'S', value_name = "SIZE", value_parser = parse_sort_size)]
    memory: Option<u64>,
    /// The same, in megabytes
    #[arg(short = 'm', hide = true, overrides_with = "memory")]
    megabytes: Option<u32>,
    /// Where to spill [default: the output's folder]
    #[arg(short = 'T', short_alias = 't', value_name = "PREFIX")]
    temp_prefix: Option<PathBuf>,
    /// Has no effect: the file is always written front to back
    #[arg(short = 'w', value_name = "METHOD", value_parser = ["mmap", "after"])]
    _writing: Option<String>,
    /// Rest costs, which are refused
    #[arg(short = 'r', value_name = "MODELS", hide = true)]
    rest_costs: Option<String>,
    // This replaces the general option, whose short form is taken here.
    /// Show no progress and no notes
    #[arg(long)]
    quiet: bool,
}

impl BuildBinary {
    pub fn run(self, session: &Session) -> Result<()> {
        super::refuse_json(session)?;
        let (kind, model, output) = match &self.operands[..] {
            [model, output] => (Some("probing"), model, output),
            [kind, model, output] => (kind.to_str(), model, output),
            _ => return self.estimate(&self.operands[0], session),
        };
        let options = self.options(self.structure(kind)?);
        let output = session.create(output, [model])?;
        let memory = self.memory.or(self.megabytes.map(|megabytes| u64::from(megabytes) << 20));
        let spilling = MemoryArgs::new(memory, self.temp_prefix.as_deref().map(folder_of_prefix));
        let runtime = spilling.runtime(session, Some(&output))?;

        Builder::read(model, options, &runtime)?.write(output, &runtime)?;
        session.outputs().commit()?;
        session.say("SUCCESS");
        Ok(())
    }

    fn structure(&self, kind: Option<&str>) -> Result<Structure> {
        let rest_costs = self.rest_costs.is_some();
        match kind {
            Some("probing") if self.prob_bits.is_some() => {
                Err(Error::option("-q", "only a trie is quantised. Put `trie` before the model"))
            }
            Some("probing") => Ok(Structure::Probing { rest_costs }),
            Some("trie") if rest_costs => Err(Error::option("-r", "a trie has no rest costs")),
            Some("trie") => Ok(Structure::Trie {
                quantization: self.prob_bits.map(|bits| self.quantization(bits)),
                pointer_bits: self.pointer_bits,
            }),
            _ => Err(Error::option("type", "choose probing or trie")),
        }
    }

    fn quantization(&self, prob_bits: u8) -> Quantization {
        Quantization { prob_bits, backoff_bits: self.backoff_bits.unwrap_or(prob_bits) }
    }

    fn options(&self, structure: Structure) -> BinaryOptions {
        BinaryOptions {
            structure,
            multiplier: self.multiplier,
            store_words: !self.without_words,
            unknown_log10_prob: self.unknown_log10_prob,
            allow_missing_markers: self.allow_missing_markers,
            allow_positive: self.allow_positive,
        }
    }

    fn estimate(&self, model: &Path, session: &Session) -> Result<()> {
        let counts = kenlm::ngram_counts(model, &session.runtime())?;
        let (bits, a) =
            (self.quantization(self.prob_bits.unwrap_or(8)), self.pointer_bits.or(Some(22)));
        let trie = |quantization, pointer_bits| Structure::Trie { quantization, pointer_bits };
        let p_flag = format!("-p {}", self.multiplier);
        let q_flags = format!("-q {} -b {}", bits.prob_bits, bits.backoff_bits);
        let a_flag = format!("-a {}", a.unwrap_or_default());
        let rows = [
            (Structure::Probing { rest_costs: false }, format!("assuming {p_flag}")),
            (Structure::Probing { rest_costs: true }, format!("assuming -r models {p_flag}")),
            (trie(None, None), "without quantization".to_owned()),
            (trie(Some(bits), None), format!("assuming {q_flags} quantization ")),
            (trie(None, a), format!("assuming {a_flag} array pointer compression")),
            (
                trie(Some(bits), a),
                format!("assuming {a_flag} {q_flags} array pointer compression and quantization"),
            ),
        ];
        let sizes = rows.iter().map(|(structure, _)| self.options(*structure).size_for(&counts));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;

        // The largest unit of which every size is at least ten.
        let power =
            (1..=3).take_while(|power| sizes.iter().all(|size| size >> (10 * power) >= 10)).count();
        let digits = |size: &u64| (size >> (10 * power)).to_string().len();
        let (width, unit) =
            (sizes.iter().map(digits).fold(2, usize::max), [" B", "kB", "MB", "GB"][power]);
        let mut table = format!("Memory estimate for binary LM:\ntype    {unit:>width$}");
        for ((structure, settings), size) in rows.iter().zip(sizes) {
            let kind = if matches!(structure, Structure::Trie { .. }) { "trie" } else { "probing" };
            table += &format!("\n{kind:8}{:width$} {settings}", size >> (10 * power));
        }
        session.clear_progress();
        // KenLM prints it on standard error, and `--quiet` is not meant to hide a result.
        let _ = writeln!(std::io::stderr(), "{table}");
        Ok(())
    }
}
