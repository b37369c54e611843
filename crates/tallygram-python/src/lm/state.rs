use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::internal::lm::{numbers_of, state_of};
use tallygram::lm::{self, MAX_ORDER, Model, WordScore};

/// A state with room for a model of any order.
type AnyState = lm::State<{ MAX_ORDER - 1 }>;

/// The highest order that the library's default state serves.
const SHORT_ORDER: usize = 8;

/// A state of the size that its model needs. One of the other size counts as the empty context.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Context {
    Short(lm::State),
    Long(Box<AnyState>),
}

impl Default for Context {
    fn default() -> Self {
        Self::Short(lm::State::default())
    }
}

impl Context {
    pub fn start(model: &Model) -> tallygram::Result<Self> {
        if model.order() <= SHORT_ORDER {
            model.start().map(Self::Short)
        } else {
            model.start().map(Self::long)
        }
    }

    /// The empty context has one form, so that it equals a new `State()`.
    fn long(state: AnyState) -> Self {
        if state == AnyState::default() { Self::default() } else { Self::Long(state.into()) }
    }

    #[inline]
    pub fn advance(&mut self, model: &Model, word: u32) -> WordScore {
        let is_short = model.order() <= SHORT_ORDER;
        let mut long = match self {
            Self::Short(state) if is_short => return model.advance(state, word),
            Self::Short(_) => AnyState::default(),
            Self::Long(_) if is_short => {
                *self = Self::default();
                return self.advance(model, word);
            }
            Self::Long(state) => **state,
        };
        let score = model.advance(&mut long, word);
        *self = Self::long(long);
        score
    }
}

/// What a model remembers of the words so far; see `LanguageModel.step`.
///
/// Two states that are equal score every continuation alike, so a decoder can merge them.
#[pyclass(frozen, eq, hash, module = "tallygram")]
#[derive(PartialEq, Hash)]
pub struct State(pub Context);

#[pymethods]
impl State {
    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self) -> String {
        let words = match &self.0 {
            Context::Short(state) => state.words(),
            Context::Long(state) => state.words(),
        };
        format!("<State of length {}>", words.len())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let numbers = match &self.0 {
            Context::Short(state) => numbers_of(state),
            Context::Long(state) => numbers_of(state),
        };
        (py.get_type::<Self>().getattr("_unpickle")?, (numbers,)).into_pyobject(py)
    }

    #[staticmethod]
    fn _unpickle(numbers: Vec<u32>) -> PyResult<Self> {
        let short = state_of(&numbers).map(Context::Short);
        let context = short.or_else(|| state_of(&numbers).map(Context::long));
        context.map(Self).ok_or_else(|| PyValueError::new_err("that is not a pickled state"))
    }
}
