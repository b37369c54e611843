//! Mutations that get past checksums, and that try the numbers which readers forget.

use libfuzzer_sys::fuzzer_mutate;
use rand::prelude::*;
use rand::rngs::SmallRng;
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8] = b"\x89TLYG\r\n\x1a";
const SPELLED: &str = "0 1 -1 32 33 255 256 65535 65536 2147483648 4294967295 4294967296 \
    9007199254740993 9223372036854775808 18446744073709551615 1e-320 1e-45 1e38 -3e38 1e308 \
    -1e308 1e999 nan inf -inf null";

type Section = (u64, Vec<u8>);

/// Changes the first `size` bytes, and returns how many there then are.
pub fn mutate(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    let mut file = bytes[..size].to_vec();
    match sections(&file).filter(|_| !rng.random_ratio(1, 32)) {
        Some(mut sections) => {
            let chosen = rng.random_range(0..sections.len());
            damage(&mut sections[chosen].1, &mut rng);
            file = container(&sections);
        }
        None => damage(&mut file, &mut rng),
    }
    file.truncate(most);
    bytes[..file.len()].copy_from_slice(&file);
    file.len()
}

fn damage(bytes: &mut Vec<u8>, rng: &mut SmallRng) {
    let (size, at) = (bytes.len(), rng.random_range(0..=bytes.len()));
    let is_text = !bytes.iter().skip(1).any(|&byte| byte == 0);
    match rng.random_range(0..8) {
        0 | 1 if is_text => {
            let is_numeric = |byte: &&u8| byte.is_ascii_digit() || **byte == b'.';
            let start = at + bytes[at..].iter().take_while(|byte| !is_numeric(byte)).count();
            let end = start + bytes[start..].iter().take_while(is_numeric).count();
            bytes.splice(start..end, SPELLED.split(' ').choose(rng).unwrap().bytes());
        }
        0 | 1 => {
            let extreme = extreme(rng);
            let place = bytes[at - at % extreme.len()..].iter_mut();
            place.zip(extreme).for_each(|(byte, new)| *byte = new);
        }
        // In a binary file, whatever moves the rest is mostly refused at once.
        2..6 if !is_text && at < size => {
            let window = &mut bytes[at..size.min(at + 16)];
            fuzzer_mutate(window, window.len(), window.len());
        }
        _ => {
            bytes.resize(size + 128, 0);
            let size = fuzzer_mutate(bytes, size, size + 128);
            bytes.truncate(size);
        }
    }
}

fn extreme(rng: &mut SmallRng) -> Vec<u8> {
    let floats = [f64::NAN, f64::INFINITY, f64::MAX, 3e38, 1e14, 1.0, 1e-44, 1e-320, 0.0];
    let float = floats.choose(rng).unwrap() * [1.0, -1.0].choose(rng).unwrap();
    let integer = (u64::MAX >> rng.random_range(0..64)).wrapping_add(rng.random_range(0..2));
    match rng.random_range(0..4) {
        0 => float.to_le_bytes().into(),
        1 => (float as f32).to_le_bytes().into(),
        2 => integer.to_le_bytes().into(),
        _ => (integer as u32).to_le_bytes().into(),
    }
}

/// The sections of one of our files, as docs/formats.md lays them out.
fn sections(file: &[u8]) -> Option<Vec<Section>> {
    let numbers = |record: &[u8; 32]| -> [u64; 4] {
        std::array::from_fn(|index| u64::from_le_bytes(record.as_chunks().0[index]))
    };
    let (body, trailer) = file.split_last_chunk().filter(|_| file.starts_with(MAGIC))?;
    let directory = body.get(numbers(trailer)[0] as usize..)?.as_chunks().0;
    let section = |[tag, offset, length, _]: [u64; 4]| {
        Some((tag, body.get(offset as usize..)?.get(..length as usize)?.to_vec()))
    };
    directory.first().and(directory.iter().map(numbers).map(section).collect())
}

fn container(sections: &[Section]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (tag, bytes) in sections {
        let entry = [*tag, file.len() as u64, bytes.len() as u64, xxh3_64(bytes)];
        directory.extend(entry.map(u64::to_le_bytes).as_flattened());
        file.extend(bytes);
        file.resize(file.len().next_multiple_of(64), 0);
    }
    let length = file.len() + directory.len() + 32;
    let trailer = [file.len() as u64, xxh3_64(&directory), length as u64].map(u64::to_le_bytes);
    [&file, &directory, trailer.as_flattened(), MAGIC].concat()
}
