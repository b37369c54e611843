//! Long calls: without the GIL, with progress, and stopping on Ctrl-C.
//!
//! The work runs on threads of its own, which never touch Python. The calling thread stays behind
//! to run signal handlers, show progress and advance the caller's iterators. Python handles signals
//! only on its main thread, and some iterators, such as SQLite's cursors, must stay on theirs.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use tallygram::input::Input;
use tallygram::text::{Tokenizer, Tokens};
use tallygram::{Error, Runtime};

use crate::arguments::{Keywords, Object, byte_size, plain, positive};
use crate::error::OrRaise;
use crate::input::{Feed, Files, Texts};
use crate::progress::{Display, Watch};

/// How often signals are handled and progress is shown.
const TICK: Duration = Duration::from_millis(100);

/// Work on up to so many bytes or numbers is over before a thread would have paid for itself.
pub const BRIEF: usize = 1 << 15;
/// Work on up to so many is over before anyone could press Ctrl-C.
const SHORT: usize = 1 << 22;

enum Event {
    /// The feed with this number should send more.
    Hungry(usize),
    Call(Box<dyn FnOnce(Python) -> PyResult<()> + Send>),
    Finished,
}

/// Lets a job's threads have Python code run on the thread that started the job.
pub struct Caller(Sender<Event>);

impl Caller {
    /// An exception ends the job. The call is dropped unmade if that has happened.
    pub fn ask(&self, call: impl FnOnce(Python) -> PyResult<()> + Send + 'static) {
        let _ = self.0.send(Event::Call(Box::new(call)));
    }
}

pub struct Job<'py> {
    py: Python<'py>,
    runtime: Runtime,
    display: Display<'py>,
    feeds: Vec<Feed<'py>>,
    tokenizer: Tokenizer,
    events: (Sender<Event>, Receiver<Event>),
}

impl<'py> Job<'py> {
    pub fn new(py: Python<'py>, threads: Option<NonZero<usize>>, display: Display<'py>) -> Self {
        let runtime = Runtime { threads, ..Runtime::default() };
        Self {
            py,
            runtime,
            display,
            feeds: Vec::new(),
            tokenizer: Tokenizer::default(),
            events: mpsc::channel(),
        }
    }

    /// From the options `threads`, `memory`, `temp_dir` and `progress`.
    pub fn taking(py: Python<'py>, options: &Keywords<'py>) -> PyResult<Self> {
        let display = options.take("progress", Display::of)?.unwrap_or_default();
        let mut job = Self::new(py, options.take("threads", positive)?, display);
        job.runtime.memory = options.take("memory", byte_size)?;
        job.runtime.temp_dir = options.take("temp_dir", plain::<PathBuf>)?;
        if let Some(folder) = &job.runtime.temp_dir {
            folder.read_dir().map_err(Error::io("use scratch space in", folder)).or_raise()?;
        }
        Ok(job)
    }

    /// For a job among others on the same machine: unless it was given a limit, its share of the
    /// memory is that of its threads among the cores.
    pub fn sharing_memory(mut self) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = self.runtime.threads.map_or(cores, NonZero::get).min(cores);
        let share = || Runtime::allowed_memory() / 2 / cores as u64 * threads as u64;
        self.runtime.memory.get_or_insert_with(share);
        self
    }

    /// For a call that has no options besides.
    pub fn of(
        py: Python<'py>,
        options: Option<&Bound<'py, pyo3::types::PyDict>>,
    ) -> PyResult<Self> {
        let options = Keywords::new(options)?;
        let job = Self::taking(py, &options)?;
        options.finish().map(|()| job)
    }

    /// Text for this job to read: files, or texts that are fetched as it needs them.
    pub fn input(&mut self, texts: &Object<'py>) -> PyResult<Input> {
        if let Some(files) = Files::input_of(texts)? {
            return Ok(files);
        }
        let (number, events) = (self.feeds.len(), self.events.0.clone());
        let (feed, input) = Feed::new(texts, move || drop(events.send(Event::Hungry(number))))?;
        self.feeds.push(feed);
        Ok(input)
    }

    /// The same for what a `str` can only be the path of, such as a word list.
    pub fn named_or_given(&mut self, texts: &Object<'py>) -> PyResult<Input> {
        Files::named_by(texts)?.map_or_else(|| self.input(texts), Ok)
    }

    /// The same for a dev text or a test text.
    pub fn second_input(&mut self, texts: &Object<'py>) -> PyResult<Input> {
        let input = self.named_or_given(texts)?;
        // A mistake here should not be found only after a long run.
        input.check_start().or_raise().map(|()| input)
    }

    pub fn caller(&self) -> Caller {
        Caller(self.events.0.clone())
    }

    /// Says how this job's texts will be cut, which decides whether lists of tokens are allowed.
    pub fn cut_by(&mut self, tokenizer: &Tokenizer) {
        self.tokenizer = tokenizer.clone();
    }

    pub fn run<T: Send>(
        self,
        work: impl FnOnce(&Runtime) -> tallygram::Result<T> + Send,
    ) -> PyResult<T> {
        let Self { py, mut runtime, mut display, mut feeds, tokenizer, events: (finished, events) } =
            self;
        feeds.iter_mut().for_each(|feed| feed.tokenizer = tokenizer.clone());
        let watch = Watch::over(&mut runtime);
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let outcome = catch_unwind(AssertUnwindSafe(|| work(&runtime)));
                let _ = finished.send(Event::Finished);
                outcome
            });
            // A thread is refused when there is no room for its stack.
            let worker = worker.map_err(|_| crate::memory::error())?;
            let attended = attend(py, events, feeds, &mut display, &watch);
            watch.interrupt();
            let outcome = py.detach(|| worker.join().flatten());
            attended.and(display.clear())?;
            watch.conclude(py, outcome.unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    /// [`run`](Self::run) for work on so many bytes or numbers, which may be too few to need it.
    pub fn run_sized<T: Send>(
        mut self,
        size: usize,
        work: impl FnOnce(&Runtime) -> tallygram::Result<T> + Send,
    ) -> PyResult<T> {
        if size > SHORT || !self.display.is_silent() {
            return self.run(work);
        }
        if size <= BRIEF {
            self.runtime.threads = NonZero::new(1);
        }
        let (watch, runtime) = (Watch::over(&mut self.runtime), &self.runtime);
        watch.conclude(self.py, self.py.detach(|| work(runtime)))
    }

    /// Works on texts in memory, so many times over. A missing text is an empty one, and the
    /// places of those are returned too.
    pub fn run_on_texts<T: Send>(
        self,
        texts: &Object,
        cut: &Tokens,
        passes: usize,
        work: impl FnOnce(&[&str], &Runtime) -> tallygram::Result<T> + Send,
    ) -> PyResult<(T, Vec<usize>)> {
        let texts = Texts::of(texts, cut)?;
        let (texts, missing) = texts.with_gaps(self.py)?;
        let size = passes.saturating_mul(size_of_texts(&texts));
        Ok((self.run_sized(size, |runtime| work(&texts, runtime))?, missing))
    }
}

pub fn size_of_texts(texts: &[&str]) -> usize {
    texts.iter().map(|text| text.len() + 1).sum()
}

/// Serves a job until it ends or Python raises. Dropping the feeds then ends any wait for them.
fn attend(
    py: Python,
    events: Receiver<Event>,
    mut feeds: Vec<Feed>,
    display: &mut Display,
    watch: &Watch,
) -> PyResult<()> {
    let (events, mut shown) = (Mutex::new(events), Instant::now());
    loop {
        match py.detach(|| events.lock().unwrap().recv_timeout(TICK)) {
            Ok(Event::Hungry(number)) => feeds[number].send_more()?,
            Ok(Event::Call(call)) => call(py)?,
            Ok(Event::Finished) => return display.show(watch),
            Err(_) => {}
        }
        py.check_signals()?;
        if shown.elapsed() >= TICK {
            display.show(watch)?;
            shown = Instant::now();
        }
    }
}

/// Work on so many bytes or numbers. Brief work keeps the GIL, which may be slow to get back.
#[inline]
pub fn compute<T: Send>(
    py: Python,
    size: usize,
    threads: Option<NonZero<usize>>,
    work: impl FnOnce(&Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    if size <= BRIEF {
        let mut runtime = Runtime { threads: NonZero::new(1), ..Runtime::default() };
        Watch::over(&mut runtime).conclude(py, work(&runtime))
    } else {
        Job::new(py, threads, Display::Silent).run_sized(size, work)
    }
}

/// Work on one text, which releases the GIL if that is long.
#[inline]
pub fn on_text<T: Send>(py: Python, bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    if bytes <= BRIEF { work() } else { py.detach(work) }
}
