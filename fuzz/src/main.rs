//! Every fuzz target in one program, since each would link the whole library. `$FUZZ_TARGET` chooses.
//!
//! A target opens the bytes as a file, and then uses what opened. Any error is a right answer.

#![no_main]

mod align;
mod damage;
mod docs;
mod lm;
mod records;

use std::alloc::System;
use std::cell::RefCell;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, panic};

use cap::Cap;
use tallygram::input::{Input, InputOptions};
use tallygram::store::Output;
use tallygram::{Result, Runtime};

/// No input is over 32 kB, so whatever needs more than this has believed a damaged size.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, 256 << 20);

type Target = fn(&[u8]) -> Result<()>;

static TARGET: LazyLock<Target> = LazyLock::new(|| match &*variable("FUZZ_TARGET") {
    "arpa" | "kenlm" | "tgm" => lm::model,
    "counts" => lm::counts,
    "pieces" => lm::pieces,
    "tga" => align::model,
    "links" => align::links,
    "pairs" => align::pairs,
    "tgi" => docs::index,
    "tables" => records::tables,
    other => panic!("there is no target called {other}"),
});

thread_local! {
    static PANICKED_AT: RefCell<String> = RefCell::default();
}

libfuzzer_sys::fuzz_target!(init: note_panics(), |bytes: &[u8]| run(bytes));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    damage::mutate(bytes, size, most, seed)
});

/// Without `$FUZZ_FINDINGS`, a panic ends the run and says where it was.
fn note_panics() {
    LazyLock::force(&TARGET);
    if env::var_os("FUZZ_FINDINGS").is_some() {
        panic::set_hook(Box::new(|panic| {
            PANICKED_AT.set(panic.location().map(ToString::to_string).unwrap_or_default());
        }));
    }
}

/// Keeps the first input that panics at each place and goes on, so that one fault hides no other.
fn run(bytes: &[u8]) {
    let outcome = panic::catch_unwind(|| TARGET(bytes).map_err(|error| error.to_string()));
    if outcome.is_err() {
        let place = PANICKED_AT.take().replace(['/', ':'], "-");
        let path = variable("FUZZ_FINDINGS") + "panic-" + &place;
        if !fs::exists(&path).unwrap() {
            fs::write(path, bytes).unwrap();
        }
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("${name} is not set"))
}

/// Lines in the words of the seeds, and in others.
const TEXTS: [&str; 5] = [
    "the cat sat on the mat",
    "The dog ran to a cat and the cat ran",
    "",
    "an-unusually-long-word <unk> naïve 猫 ﬁ  Ａ\t<x> the </s> <s> a",
    "a a a a a a a a a a the the the dog",
];

fn runtime() -> Runtime {
    Runtime { threads: NonZero::new(1), memory: Some(128 << 20), ..Runtime::default() }
}

/// One of so many slow uses of a file. Trying each on every file would leave few runs.
fn choice(bytes: &[u8], among: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes) % among
}

/// A text target's first byte is its options.
fn options_and_file(bytes: &[u8]) -> (u8, &[u8]) {
    bytes.split_first().map_or((0, bytes), |(&options, file)| (options, file))
}

fn path(name: &str) -> PathBuf {
    env::temp_dir().join(name)
}

fn file(name: &str, bytes: &[u8]) -> PathBuf {
    fs::write(path(name), bytes).unwrap();
    path(name)
}

fn input(name: &str, bytes: &[u8], options: InputOptions) -> Result<Input> {
    Input::files([file(name, bytes)], options)
}

fn output(name: &str) -> Result<Output> {
    Output::create(&path(name), [])
}
