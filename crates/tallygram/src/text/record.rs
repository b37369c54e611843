//! A tokeniser as the options that give it: for messages, and for files that must hold it whole.

use std::fmt;

use super::{SentencePiece, Tokenizer, Tokens};
use crate::{Error, Result};

impl fmt::Display for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.options(&self.tokens.to_string()))
    }
}

/// In a record, this comes before a whole SentencePiece model.
const EMBEDDED: &str = "sentencepiece=";

impl Tokenizer {
    /// One line that holds all of it, a SentencePiece model included.
    #[doc(hidden)]
    pub fn to_record(&self) -> String {
        match &self.tokens {
            Tokens::SentencePiece(pieces) => {
                self.options(&(EMBEDDED.to_owned() + &pieces.to_base64()))
            }
            _ => self.to_string(),
        }
    }

    /// The tokeniser that [`to_record`](Self::to_record) wrote. No file is opened.
    #[doc(hidden)]
    pub fn from_record(record: &str) -> Result<Self> {
        let (mut tokenizer, mut words) = (Self::default(), record.split(' '));
        let unknown = || Error::option("tokens", "not the record of a tokeniser");
        while let Some(option) = words.next() {
            let mut value =
                || words.next().filter(|value| !value.contains(':')).ok_or_else(unknown);
            match option {
                "--lowercase" => tokenizer.lowercase = true,
                "--normalize" => tokenizer.normalize = Some(value()?.parse()?),
                "--tokens" => {
                    let name = value()?;
                    tokenizer.tokens = match name.strip_prefix(EMBEDDED) {
                        Some(model) => Tokens::SentencePiece(SentencePiece::from_base64(model)?),
                        None => name.parse()?,
                    };
                }
                _ => return Err(unknown()),
            }
        }
        Ok(tokenizer)
    }

    fn options(&self, tokens: &str) -> String {
        let lowercase = if self.lowercase { " --lowercase" } else { "" };
        let normalize = self.normalize.map(|rules| format!(" --normalize {rules}"));
        format!("--tokens {tokens}{lowercase}{}", normalize.unwrap_or_default())
    }
}
