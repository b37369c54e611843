//! What a model does to a text before cutting it: its character map, and its rules for spaces.

use super::file::{Contents, Role};
use super::trie::Trie;
use super::{SPACE, char_length};

/// The most bytes on either side of a rule; Unicode's need 33. Without a limit, a damaged map could
/// read or write without end for each character.
const LONGEST_RULE: usize = 1024;

pub(super) struct Normalizer {
    map: CharacterMap,
    /// User-defined pieces, which the map leaves alone.
    symbols: Trie<()>,
    /// The ASCII characters that stay as they are if another follows.
    is_plain: [bool; 256],
    adds_space_first: bool,
    adds_space_last: bool,
    squeezes_spaces: bool,
}

/// A trie in the layout of darts-clone, whose values are offsets of NUL-terminated replacements.
#[derive(Default)]
struct CharacterMap {
    units: Vec<u32>,
    replacements: String,
}

impl Normalizer {
    pub(super) fn new(contents: &Contents) -> Result<Self, &'static str> {
        let map =
            CharacterMap::of(&contents.character_map).ok_or("its character map is damaged")?;
        let symbols = contents.pieces.iter().filter(|piece| piece.role == Role::UserDefined);
        let symbols = Trie::new(symbols.map(|piece| (piece.text.as_str().into(), ())).collect());
        let is_plain = std::array::from_fn(|byte| {
            let byte = byte as u8;
            let is_mapped = map.child(map.root(), byte).is_some_and(|(node, ends_rule)| {
                ends_rule || (1..0x80).any(|next| map.child(node, next).is_some())
            });
            byte.is_ascii() && !is_mapped && symbols.child(Trie::<()>::ROOT, byte).is_none()
        });
        Ok(Self {
            map,
            symbols,
            is_plain,
            adds_space_first: contents.adds_space && !contents.adds_space_last,
            adds_space_last: contents.adds_space && contents.adds_space_last,
            squeezes_spaces: contents.squeezes_spaces,
        })
    }

    /// Replaces `out` by the normalised line, which is UTF-8.
    pub(super) fn apply<'a>(&'a self, mut line: &'a str, out: &mut Vec<u8>) {
        out.clear();
        while let Some((" ", rest)) = self.next(line).filter(|_| self.squeezes_spaces) {
            line = rest;
        }
        if line.is_empty() {
            return;
        }
        out.extend(self.adds_space_first.then_some(b' '));
        let mut drops_space = self.squeezes_spaces;
        loop {
            line = &line[self.push_plain(line.as_bytes(), &mut drops_space, out)..];
            let Some((mut text, rest)) = self.next(line) else { break };
            text = if drops_space { text.trim_start_matches(' ') } else { text };
            if !text.is_empty() {
                drops_space = self.squeezes_spaces && text.ends_with(' ');
            }
            for &byte in text.as_bytes() {
                out.push(byte);
                if byte == SPACE.as_bytes()[2] && out.ends_with(SPACE.as_bytes()) {
                    out.splice(out.len() - SPACE.len().., [b' ']);
                }
            }
            line = rest;
        }
        while self.squeezes_spaces && out.pop_if(|last| *last == b' ').is_some() {}
        out.extend(self.adds_space_last.then_some(b' '));
    }

    /// Copies the leading bytes that no rule touches, and returns how many they were.
    #[inline]
    fn push_plain(&self, text: &[u8], drops_space: &mut bool, out: &mut Vec<u8>) -> usize {
        let mut taken = 0;
        while text.get(taken).is_some_and(|&byte| self.is_plain[usize::from(byte)]) {
            let (mut kept, mut count, start) = ([0; 64], 0, taken);
            for &byte in text[start..].iter().take(kept.len()) {
                // A letter may combine with a mark after it.
                let is_alone = text.get(taken + 1).is_none_or(u8::is_ascii);
                if !(self.is_plain[usize::from(byte)] & is_alone) {
                    break;
                }
                kept[count % 64] = byte;
                count += usize::from(!(*drops_space & (byte == b' ')));
                *drops_space = self.squeezes_spaces & (byte == b' ');
                taken += 1;
            }
            crate::text::push_start(out, &kept, count);
            if taken < start + kept.len() {
                break;
            }
        }
        taken
    }

    /// What the start of a text becomes, and the rest of the text.
    #[inline]
    fn next<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let first = *text.as_bytes().first()?;
        match self.symbols.longest_prefix(text.as_bytes()) {
            Some(length) => text.split_at_checked(length),
            None => {
                self.map.longest_rule(text).or_else(|| text.split_at_checked(char_length(first)))
            }
        }
    }
}

impl CharacterMap {
    fn of(stored: &[u8]) -> Option<Self> {
        if stored.is_empty() {
            return Some(Self::default());
        }
        let (length, rest) = stored.split_first_chunk()?;
        let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        if replacements.split(|&byte| byte == 0).any(|text| text.len() > LONGEST_RULE) {
            return None;
        }
        Some(Self {
            units: trie.as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit)).collect(),
            // A line must stay one line, or the texts after it would get each other's scores.
            replacements: str::from_utf8(replacements).ok()?.replace('\n', " "),
        })
    }

    fn root(&self) -> usize {
        self.units.first().map_or(0, |&unit| offset(unit))
    }

    /// The node after a byte, and whether a rule ends there.
    #[inline]
    fn child(&self, node: usize, byte: u8) -> Option<(usize, bool)> {
        let at = node ^ usize::from(byte);
        let unit = *self.units.get(at)?;
        (unit & 0x8000_00ff == u32::from(byte)).then(|| (at ^ offset(unit), unit & 0x100 != 0))
    }

    #[inline]
    fn longest_rule<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (mut node, mut longest) = (self.root(), None);
        for (length, byte) in (1..=LONGEST_RULE).zip(text.bytes()) {
            let Some((child, ends_rule)) = self.child(node, byte) else { break };
            node = child;
            longest = if ends_rule { Some((node, length)) } else { longest };
        }
        let (leaf, length) = longest?;
        let start = self.units.get(leaf)? & 0x7fff_ffff;
        Some((self.replacements.get(start as usize..)?.split('\0').next()?, text.get(length..)?))
    }
}

fn offset(unit: u32) -> usize {
    ((unit >> 10) as usize) << ((unit & 0x200) >> 6)
}
