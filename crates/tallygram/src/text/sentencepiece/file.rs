//! Reads the few fields of a model's protocol buffer that cutting text needs.

// Without the parser, nothing makes these types.
#![cfg_attr(not(feature = "sentencepiece"), allow(dead_code))]

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Algorithm {
    Unigram,
    /// A character model is this without any merges.
    Bpe,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Normal,
    UserDefined,
    Unused,
    /// `<unk>`, control symbols and bytes, which no text spells.
    Reserved,
}

pub(super) struct Listed {
    pub(super) text: String,
    pub(super) score: f32,
    pub(super) role: Role,
}

pub(super) struct Contents {
    pub(super) pieces: Vec<Listed>,
    pub(super) algorithm: Algorithm,
    pub(super) has_byte_fallback: bool,
    pub(super) character_map: Vec<u8>,
    pub(super) adds_space: bool,
    pub(super) adds_space_last: bool,
    pub(super) squeezes_spaces: bool,
}

#[cfg(not(feature = "sentencepiece"))]
impl Contents {
    pub(super) fn parse(_: &[u8]) -> Result<Self, &'static str> {
        Err("this needs the feature `sentencepiece`, which tallygram was built without")
    }
}

/// The messages and numbers are those of `sentencepiece_model.proto`.
#[cfg(feature = "sentencepiece")]
mod protobuf {
    use prost::Message;

    use super::{Algorithm, Contents, Listed, Role};

    const FOREIGN: &str =
        "it is damaged, or another kind of file. Give the .model or .sp.model file";

    #[derive(Message)]
    struct Model {
        #[prost(message, repeated, tag = "1")]
        pieces: Vec<Piece>,
        #[prost(message, optional, tag = "2")]
        trainer: Option<Trainer>,
        #[prost(message, optional, tag = "3")]
        normalizer: Option<Normalizer>,
    }

    #[derive(Message)]
    struct Piece {
        #[prost(string, tag = "1")]
        text: String,
        #[prost(float, tag = "2")]
        score: f32,
        #[prost(int32, tag = "3")]
        role: i32,
    }

    #[derive(Message)]
    struct Trainer {
        #[prost(int32, optional, tag = "3")]
        algorithm: Option<i32>,
        #[prost(bool, tag = "24")]
        adds_space_last: bool,
        #[prost(bool, tag = "35")]
        has_byte_fallback: bool,
    }

    #[derive(Message)]
    struct Normalizer {
        #[prost(bytes = "vec", tag = "2")]
        character_map: Vec<u8>,
        #[prost(bool, optional, tag = "3")]
        adds_space: Option<bool>,
        #[prost(bool, optional, tag = "4")]
        squeezes_spaces: Option<bool>,
        #[prost(bool, optional, tag = "5")]
        escapes_spaces: Option<bool>,
    }

    impl Contents {
        pub(crate) fn parse(file: &[u8]) -> Result<Self, &'static str> {
            let Model { pieces, trainer, normalizer } = Model::decode(file).or(Err(FOREIGN))?;
            // It comes last, so a file that was cut short lacks it.
            let normalizer = normalizer.filter(|_| !pieces.is_empty()).ok_or(FOREIGN)?;
            if normalizer.escapes_spaces == Some(false) {
                return Err("its pieces hold spaces, which tokens cannot");
            }
            let trainer = trainer.unwrap_or_default();
            Ok(Self {
                pieces: pieces.into_iter().map(listed).collect::<Option<_>>().ok_or(FOREIGN)?,
                algorithm: match trainer.algorithm {
                    None | Some(1) => Algorithm::Unigram,
                    Some(2 | 4) => Algorithm::Bpe,
                    _ => return Err("it is a word model. Cut the text at whitespace instead"),
                },
                has_byte_fallback: trainer.has_byte_fallback,
                character_map: normalizer.character_map,
                adds_space: normalizer.adds_space.unwrap_or(true),
                adds_space_last: trainer.adds_space_last,
                squeezes_spaces: normalizer.squeezes_spaces.unwrap_or(true),
            })
        }
    }

    fn listed(Piece { text, score, role }: Piece) -> Option<Listed> {
        let role = match role {
            2 | 3 | 6 => Role::Reserved,
            4 => Role::UserDefined,
            5 => Role::Unused,
            _ => Role::Normal,
        };
        // Google's library has the same limits.
        ((1..8000).contains(&text.len()) && score.is_finite()).then_some(Listed {
            text,
            score,
            role,
        })
    }
}
