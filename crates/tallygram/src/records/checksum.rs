//! Gives Parquet's pages the checksums that the library can check but does not write.

/// In Thrift's compact form: an `i32` whose field number is one above the last.
const NEXT_I32: u8 = 0x15;

/// The header of a page with the CRC-32 of its `data` added, unless it has an unexpected form.
pub(super) fn with_checksum(header: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    // The checksum is the fourth field, after the page's type and its two sizes.
    let mut rest = header;
    for _ in 0..3 {
        let number = rest.strip_prefix(&[NEXT_I32])?;
        rest = &number[number.iter().position(|&byte| byte < 0x80)? + 1..];
    }
    let mut new = header[..header.len() - rest.len()].to_vec();
    let (&next, rest) = rest.split_first().filter(|&(&next, _)| next >> 4 > 1)?;

    let mut crc = flate2::Crc::new();
    crc.update(data);
    let signed = crc.sum().cast_signed();
    let mut zigzag = ((signed << 1) ^ (signed >> 31)).cast_unsigned();
    new.push(NEXT_I32);
    while zigzag >= 0x80 {
        new.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    // The next field's number is now one less above the last.
    new.extend([zigzag as u8, next - 0x10]);
    new.extend(rest);
    Some(new)
}
