//! A tokeniser in words, and as the record by which a file holds it whole.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Normalize, SentencePiece, Steps, Tokenizer, Tokens};
use crate::{Error, Result};

impl fmt::Display for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.tokens)?;
        f.write_str(if self.lowercase { " in lower case" } else { "" })?;
        self.steps().map_or(Ok(()), |steps| write!(f, ", normalised by {}", steps.to_record()))
    }
}

/// A tokeniser as JSON holds it.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    tokens: Tokens,
    lowercase: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    normalize: Option<String>,
}

impl From<Tokenizer> for Stored {
    fn from(tokenizer: Tokenizer) -> Self {
        let normalize = tokenizer.steps().map(Steps::to_record);
        Self { tokens: tokenizer.tokens, lowercase: tokenizer.lowercase, normalize }
    }
}

impl TryFrom<Stored> for Tokenizer {
    type Error = Error;

    fn try_from(Stored { tokens, lowercase, normalize }: Stored) -> Result<Self> {
        let normalize = normalize.map(|steps| Normalize::from_record(&steps, &tokens));
        Ok(Self { tokens, lowercase, normalize: normalize.transpose()? })
    }
}

/// In a record, this comes before a whole SentencePiece model.
const EMBEDDED: &str = "sentencepiece=";

impl Tokenizer {
    /// One line that holds all of it, a SentencePiece model included.
    pub fn to_record(&self) -> String {
        match &self.tokens {
            Tokens::SentencePiece(pieces) => {
                self.options(&(EMBEDDED.to_owned() + &pieces.to_base64()))
            }
            _ => self.to_short_record(),
        }
    }

    /// The same with only the hash of such a model.
    pub(crate) fn to_short_record(&self) -> String {
        self.options(&self.tokens.to_string())
    }

    /// The tokeniser that [`to_record`](Self::to_record) wrote. No file is opened.
    pub fn from_record(record: &str) -> Result<Self> {
        let (mut tokenizer, mut words) = (Stored::from(Self::default()), record.split(' '));
        let unknown = || Error::option("tokens", "not the record of a tokeniser");
        while let Some(option) = words.next() {
            let mut value =
                || words.next().filter(|value| !value.contains(':')).ok_or_else(unknown);
            match option {
                "--lowercase" => tokenizer.lowercase = true,
                "--normalize" => tokenizer.normalize = Some(value()?.to_owned()),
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
        tokenizer.try_into()
    }

    fn options(&self, tokens: &str) -> String {
        let lowercase = if self.lowercase { " --lowercase" } else { "" };
        let normalize = self.steps().map(|steps| format!(" --normalize {}", steps.to_record()));
        format!("--tokens {tokens}{lowercase}{}", normalize.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_tokeniser_ignores_wraps_and_a_stored_one_cuts_as_it_did() {
        let new = Tokenizer { normalize: Some(Normalize::Datatrove), ..Tokenizer::default() };
        let json = r#"{"tokens":"whitespace","lowercase":false,"normalize":"datatrove"}"#;
        let old: Tokenizer = serde_json::from_str(json).unwrap();
        assert_eq!(new.tokenize("Leaves\nat"), ["leaves", "at"]);
        assert_eq!(old.tokenize("Leaves\nat"), ["leavesat"]);
        assert_eq!(old.to_record(), "--tokens whitespace --normalize datatrove");
        assert_eq!(old.normalize, Some("datatrove,join".parse().unwrap()));
        for tokenizer in [new, old] {
            let stored = serde_json::to_string(&tokenizer).unwrap();
            let from_json: Tokenizer = serde_json::from_str(&stored).unwrap();
            let from_arpa = Tokenizer::from_record(&tokenizer.to_record()).unwrap();
            assert_eq!([from_json.normalize, from_arpa.normalize], [tokenizer.normalize; 2]);
        }
    }
}
