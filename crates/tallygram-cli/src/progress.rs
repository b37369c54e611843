//! The progress bar, notes, and Ctrl-C.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tallygram::{Message, Progress, Unit};

use crate::spelling::spelled;

/// How long a job gets to stop by itself and tidy up. It cannot while it waits for input.
const GRACE: Duration = Duration::from_millis(500);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    is_quiet: bool,
    noted: Mutex<Vec<Message>>,
    shows_bars: AtomicBool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Terminal {
    pub fn new(is_quiet: bool) -> Self {
        // This fails if Ctrl-C is already handled or ignored, which is then left as it is.
        let _ = ctrlc::try_set_handler(|| {
            INTERRUPTED.store(true, Ordering::Relaxed);
            std::thread::sleep(GRACE);
            std::process::exit(crate::INTERRUPTED.into());
        });
        Self {
            is_quiet,
            noted: Mutex::default(),
            shows_bars: (!is_quiet && std::io::stderr().is_terminal()).into(),
            bar: Mutex::default(),
        }
    }

    pub fn hide(&self) {
        self.shows_bars.store(false, Ordering::Relaxed);
        self.clear();
    }

    pub fn clear(&self) {
        if let Some(bar) = self.bar.lock().unwrap().take() {
            bar.finish_and_clear();
        }
    }
}

impl Progress for Terminal {
    fn start(&self, stage: &'static str, total: Option<u64>, unit: Unit) {
        if !self.shows_bars.load(Ordering::Relaxed) {
            return;
        }
        self.clear();
        let (done, rate) = match unit {
            Unit::Bytes => ("{decimal_bytes}".to_owned(), "{decimal_bytes_per_sec}"),
            Unit::Items(name) => (format!("{{human_pos}} {name}"), "{per_sec:0}"),
        };
        let template = match total {
            Some(_) => format!("{stage} [{{wide_bar}}] {done}, {rate}, {{eta}} left"),
            None => format!("{stage} {{spinner}} {done}, {rate}"),
        };
        let style = ProgressStyle::with_template(&template).expect("the template is valid");
        let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
        *self.bar.lock().unwrap() = Some(bar.with_style(style.progress_chars("=> ")));
    }

    fn advance(&self, amount: u64) {
        if let Some(bar) = &*self.bar.lock().unwrap() {
            bar.inc(amount);
        }
    }

    fn note(&self, note: Message) {
        let mut noted = self.noted.lock().unwrap();
        if self.is_quiet || noted.contains(&note) {
            return;
        }
        let print = || drop(writeln!(std::io::stderr(), "note: {}", spelled(&note)));
        match &*self.bar.lock().unwrap() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
        noted.push(note);
    }

    fn interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}
