//! Turns a table's weights into the shortest codes that lose nothing.

use super::table::Coding;

#[derive(Default)]
pub(super) struct Coder {
    /// For each weight.
    pub(super) codes: Vec<u32>,
    /// Empty, unless the codes point into it.
    pub(super) dictionary: Vec<f32>,
    /// The bits of a weight and its code, by hash. Code 0 marks a free place.
    seen: Vec<(u32, u32)>,
}

impl Coder {
    /// `none` gets code 0. A dictionary is tried only if `may_repeat`; its origin is left at 0.
    #[inline(always)]
    pub(super) fn encode(&mut self, weights: &[f32], none: f32, may_repeat: bool) -> Coding {
        let (weights, none): (&[u32], _) = (bytemuck::cast_slice(weights), none.to_bits());
        let least = weights
            .iter()
            .map(|&bits| if bits == none { u32::MAX } else { bits })
            .fold(u32::MAX, u32::min);
        let most =
            weights.iter().map(|&bits| if bits == none { 0 } else { bits }).fold(0, u32::max);
        let direct_bits = if least > most { 0 } else { bit_width(u64::from(most - least) + 1) };
        self.codes.resize(weights.len(), 0);

        if may_repeat && direct_bits > 0 && self.try_dictionary(weights, none) {
            let (len, bits) = (self.dictionary.len(), bit_width(self.dictionary.len() as u64 - 1));
            if 32 * len + bits as usize * weights.len() < direct_bits as usize * weights.len() {
                return Coding { origin: 0, dictionary_len: len as u32, bits };
            }
        }
        self.dictionary.clear();
        let origin = least.wrapping_sub(1);
        for (code, &bits) in self.codes.iter_mut().zip(weights) {
            *code = if bits == none { 0 } else { bits.wrapping_sub(origin) };
        }
        Coding { origin: origin.into(), dictionary_len: 0, bits: direct_bits }
    }

    /// Gives up once half the weights are distinct, as a dictionary then saves nothing.
    fn try_dictionary(&mut self, weights: &[u32], none: u32) -> bool {
        self.dictionary.clear();
        self.dictionary.push(f32::from_bits(none));
        self.rehash(1 << 12);
        for (index, &bits) in weights.iter().enumerate() {
            let place = self.place_of(bits);
            if self.seen[place].1 == 0 {
                if self.dictionary.len() > weights.len() / 2 {
                    return false;
                }
                self.dictionary.push(f32::from_bits(bits));
                self.seen[place] = (bits, self.dictionary.len() as u32);
            }
            self.codes[index] = self.seen[place].1 - 1;
            if 4 * self.dictionary.len() > self.seen.len() {
                self.rehash(4 * self.seen.len());
            }
        }
        true
    }

    fn rehash(&mut self, places: usize) {
        self.seen.clear();
        self.seen.resize(places, (0, 0));
        for (weight, code_plus_one) in self.dictionary.iter().zip(1..) {
            let place = self.place_of(weight.to_bits());
            self.seen[place] = (weight.to_bits(), code_plus_one);
        }
    }

    #[inline(always)]
    fn place_of(&self, bits: u32) -> usize {
        let mask = self.seen.len() - 1;
        let mut place = (u64::from(bits).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
        while self.seen[place].0 != bits && self.seen[place].1 != 0 {
            place = (place + 1) & mask;
        }
        place
    }
}

/// The bits that it takes to write any number up to this one.
pub(super) fn bit_width(most: u64) -> u32 {
    u64::BITS - most.leading_zeros()
}
