//! Reads the few fields of a model's protocol buffer that cutting text needs.

const FOREIGN: &str = "it is damaged, or another kind of file. Give the .model or .sp.model file";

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

pub(super) struct Listed<'a> {
    pub(super) text: &'a str,
    pub(super) score: f32,
    pub(super) role: Role,
}

pub(super) struct Contents<'a> {
    pub(super) pieces: Vec<Listed<'a>>,
    pub(super) algorithm: Algorithm,
    pub(super) has_byte_fallback: bool,
    pub(super) character_map: &'a [u8],
    pub(super) adds_space: bool,
    pub(super) adds_space_last: bool,
    pub(super) squeezes_spaces: bool,
}

enum Value<'a> {
    Integer(u64),
    Float(f32),
    Bytes(&'a [u8]),
}

impl<'a> Contents<'a> {
    /// The numbers are those of `sentencepiece_model.proto`.
    pub(super) fn parse(file: &'a [u8]) -> Result<Self, &'static str> {
        let mut contents = Self {
            pieces: Vec::new(),
            algorithm: Algorithm::Unigram,
            has_byte_fallback: false,
            character_map: &[],
            adds_space: true,
            adds_space_last: false,
            squeezes_spaces: true,
        };
        let mut has_normalizer = false;
        for (section, value) in fields(file).ok_or(FOREIGN)? {
            let (1..=3, Value::Bytes(message)) = (section, value) else { continue };
            let fields = fields(message).ok_or(FOREIGN)?;
            match section {
                1 => contents.pieces.push(Listed::of(fields).ok_or(FOREIGN)?),
                _ => fields.into_iter().try_for_each(|field| contents.set(section, field))?,
            }
            has_normalizer |= section == 3;
        }
        // It comes last, so a file that was cut short lacks it.
        if has_normalizer && !contents.pieces.is_empty() { Ok(contents) } else { Err(FOREIGN) }
    }

    fn set(&mut self, section: u64, (number, value): (u64, Value<'a>)) -> Result<(), &'static str> {
        match (section, number, value) {
            (2, 3, Value::Integer(1)) => self.algorithm = Algorithm::Unigram,
            (2, 3, Value::Integer(2 | 4)) => self.algorithm = Algorithm::Bpe,
            (2, 3, _) => return Err("it is a word model. Use --tokens whitespace"),
            (2, 24, Value::Integer(flag)) => self.adds_space_last = flag != 0,
            (2, 35, Value::Integer(flag)) => self.has_byte_fallback = flag != 0,
            (3, 2, Value::Bytes(map)) => self.character_map = map,
            (3, 3, Value::Integer(flag)) => self.adds_space = flag != 0,
            (3, 4, Value::Integer(flag)) => self.squeezes_spaces = flag != 0,
            (3, 5, Value::Integer(0)) => return Err("its pieces hold spaces, which tokens cannot"),
            _ => {}
        }
        Ok(())
    }
}

impl<'a> Listed<'a> {
    fn of(fields: Vec<(u64, Value<'a>)>) -> Option<Self> {
        let mut piece = Self { text: "", score: 0.0, role: Role::Normal };
        for field in fields {
            match field {
                (1, Value::Bytes(text)) => piece.text = str::from_utf8(text).ok()?,
                (2, Value::Float(score)) => piece.score = score,
                (3, Value::Integer(2 | 3 | 6)) => piece.role = Role::Reserved,
                (3, Value::Integer(4)) => piece.role = Role::UserDefined,
                (3, Value::Integer(5)) => piece.role = Role::Unused,
                _ => {}
            }
        }
        // Google's library has the same limits.
        ((1..8000).contains(&piece.text.len()) && piece.score.is_finite()).then_some(piece)
    }
}

fn fields(mut message: &[u8]) -> Option<Vec<(u64, Value<'_>)>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let key = varint(&mut message)?;
        let value = match key & 7 {
            0 => Value::Integer(varint(&mut message)?),
            1 => Value::Integer(u64::from_le_bytes(message.split_off(..8)?.try_into().ok()?)),
            2 => {
                let length = varint(&mut message)?.try_into().ok()?;
                Value::Bytes(message.split_off(..length)?)
            }
            5 => Value::Float(f32::from_le_bytes(message.split_off(..4)?.try_into().ok()?)),
            _ => return None,
        };
        fields.push((key >> 3, value));
    }
    Some(fields)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|&byte| byte < 0x80)?;
    Some(bytes.split_off(..=last)?.iter().rfold(0, |sum, &byte| sum << 7 | u64::from(byte & 0x7f)))
}
