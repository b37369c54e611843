//! Numbers as `query` prints them: the fewest digits that read back the same, with an exponent
//! only below 1e-6 and from 1e21.

use std::fmt::{Display, LowerExp};
use std::io::Write;

use crate::text::push_start;

#[inline(always)]
pub(super) fn push_float<F>(text: &mut Vec<u8>, number: F)
where
    F: zmij::Float + Into<f64> + Display + LowerExp,
{
    if (1.1e-5..1e7).contains(&number.into().abs()) {
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format_finite(number).as_bytes();
        text.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits));
    } else {
        push_rare(text, number);
    }
}

#[cold]
fn push_rare(text: &mut Vec<u8>, number: impl Display + LowerExp) {
    let scientific = format!("{number:e}");
    let exponent = scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok());
    // Writing to memory cannot fail.
    let _ = match exponent {
        Some(..-6 | 21..) => write!(text, "{scientific}"),
        _ => write!(text, "{number}"),
    };
}

/// Ids differ in length at random, so all eight digits are worked out at once, without a branch.
#[inline(always)]
pub(super) fn push_count(text: &mut Vec<u8>, count: u64) {
    if count >= 100_000_000 {
        return text.extend(count.to_string().bytes());
    }
    let fours = (count / 10_000) | (count % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0xf_000f_000f_000f;
    let digits = tens | (twos - 10 * tens) << 8;
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let padded = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros);
    push_start(text, &padded.to_le_bytes(), 8 - zeros);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_of_every_length() {
        let edges = (0..12).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for count in (0..20_000).chain((0..200_000_000).step_by(9973)).chain(edges) {
            let mut text = Vec::new();
            push_count(&mut text, count);
            assert_eq!(text, count.to_string().as_bytes());
        }
    }

    #[test]
    fn an_exponent_is_for_the_very_small_and_the_very_large() {
        for expected in ["-1.5", "-100", "0", "-0", "0.000001", "-9.9e-7", "1e21", "-inf", "NaN"] {
            let mut text = Vec::new();
            push_float(&mut text, expected.parse::<f32>().unwrap());
            assert_eq!(String::from_utf8(text).unwrap(), expected);
        }
    }
}
