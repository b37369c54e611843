//! Lower case without decoding the characters that have no other case, which are nearly all.

use crate::runtime::Memo;

/// For the first byte of a character, a bit for each second byte with which it may change.
static MAY_CHANGE: Memo<[u64; 256]> = Memo::new();

fn find_may_change() -> [u64; 256] {
    let mut table = [0; 256];
    for c in ('\u{80}'..='\u{ffff}').filter(|&c| c.to_lowercase().ne([c])) {
        let mut bytes = [0; 4];
        c.encode_utf8(&mut bytes);
        table[usize::from(bytes[0])] |= 1 << (bytes[1] & 63);
    }
    // Characters of four bytes are too many to try, and are rare in text.
    table[0xf0..].fill(u64::MAX);
    table
}

/// Appends what [`str::to_lowercase`] gives.
pub(crate) fn push_lowercase(text: &str, out: &mut String) {
    let (start, bytes) = (out.len(), text.as_bytes());
    let (mut copied, mut at) = (0, 0);
    loop {
        at += super::leading(&bytes[at..], |byte| byte.is_ascii());
        if at == bytes.len() {
            break;
        }
        let (table, near) =
            (MAY_CHANGE.get_or_init(find_may_change), &bytes[at..bytes.len().min(at + 65)]);
        let may_change = |pair: &[u8]| table[usize::from(pair[0])] >> (pair[1] & 63) & 1 != 0;
        let Some(offset) = near.windows(2).position(may_change) else {
            at += (near.len() - 1).max(1);
            continue;
        };
        at += offset;
        let c = text[at..].chars().next().expect("a character starts here");
        if c == 'Σ' {
            // Its neighbours decide whether it is the final sigma.
            out.truncate(start);
            return out.push_str(&text.to_lowercase());
        }
        out.push_str(&text[copied..at]);
        c.to_lowercase().for_each(|lower| out.push(lower));
        at += c.len_utf8();
        copied = at;
    }
    out.push_str(&text[copied..]);
    out[start..].make_ascii_lowercase();
}
