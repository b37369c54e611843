//! Documents: worked values, and everything against brute force on seeded random collections.

mod duplicates;
mod folding;
mod joins;
mod naive;
mod search;
mod terms;
mod worked;

use tallygram::Runtime;

fn threads(count: usize) -> Runtime {
    Runtime { threads: count.try_into().ok(), ..Runtime::default() }
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
