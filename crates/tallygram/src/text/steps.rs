//! The steps of normalising, and their names.

use std::fmt;
use std::str::FromStr;

use super::Tokens;
use crate::names::named;
use crate::{Error, Result};

/// How a text is rewritten before it is cut. It is always stripped, and made one sentence.
///
/// It is parsed from `ccnet`, from `datatrove`, or from steps such as `digits,punctuation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Normalize {
    /// As CCNet does (Wenzek et al. 2020): lower case, no accents, a `0` for each digit, ASCII
    /// punctuation and no control characters. Only SentencePiece gets its [`Step::Join`] too.
    Ccnet,
    /// The same as datatrove does it: a whole number, with any fraction, is one `0`.
    Datatrove,
    /// Just these steps.
    Steps(Steps),
}

/// One step of [`Normalize`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Line breaks and tabs become spaces. This is done even if it is not named.
    Lines,
    /// Letters are put in lower case.
    Lowercase,
    /// Letters are decomposed, and their accents dropped.
    Accents,
    /// Each digit becomes `0`.
    Digits,
    /// Each number, with any fraction, becomes one `0`.
    Numbers,
    /// Some punctuation becomes ASCII.
    Punctuation,
    /// Control characters are deleted.
    Controls,
    /// Line breaks and tabs are deleted instead, which joins the words on their two sides.
    Join,
}
named!(Step, "normalize", [
    Lines: "lines",
    Lowercase: "lowercase",
    Accents: "accents",
    Digits: "digits",
    Numbers: "numbers",
    Punctuation: "punctuation",
    Controls: "controls",
    Join: "join",
]);

/// A set of steps, which is collected from an iterator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps(u8);

const PRESETS: [(&str, Normalize); 2] =
    [("ccnet", Normalize::Ccnet), ("datatrove", Normalize::Datatrove)];

impl Steps {
    /// Whether this is one of them.
    #[inline]
    pub fn has(self, step: Step) -> bool {
        step == Step::Lines || self.0 & 1 << step as u8 != 0
    }

    /// Whether they are datatrove's, whatever they do with line breaks.
    pub(crate) fn are_datatroves(self) -> bool {
        self.with(Step::Join) == Normalize::Datatrove.exactly()
    }

    fn with(self, step: Step) -> Self {
        if self.has(step) { self } else { Self(self.0 | 1 << step as u8) }
    }

    /// As files and messages have them. A preset's name there means all that its authors do.
    pub(super) fn to_record(self) -> String {
        let preset = PRESETS.into_iter().find(|(_, preset)| preset.exactly() == self);
        let named = Step::ALL.into_iter().filter(|&step| self.has(step));
        let names = Vec::from_iter(named.skip(usize::from(self.0 != 0)).map(Step::name));
        preset.map_or_else(|| names.join(","), |(name, _)| name.to_owned())
    }
}

impl FromIterator<Step> for Steps {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        steps.into_iter().fold(Self(0), Self::with)
    }
}

impl Normalize {
    /// What it does before text is cut into such tokens.
    pub fn steps(self, tokens: &Tokens) -> Steps {
        match (self, tokens) {
            // Published models, which are all of pieces, never saw a line break as a space.
            (Self::Steps(_), _) | (_, Tokens::SentencePiece(_)) => self.exactly(),
            _ => Steps(self.exactly().0 & !(1 << Step::Join as u8)),
        }
    }

    pub(super) fn exactly(self) -> Steps {
        use Step::*;
        let numbers = match self {
            Self::Ccnet => Digits,
            Self::Datatrove => Numbers,
            Self::Steps(steps) => return steps,
        };
        Steps::from_iter([Lowercase, Accents, numbers, Punctuation, Controls, Join])
    }

    /// What takes the steps that [`Steps::to_record`] wrote, before such tokens.
    pub(super) fn from_record(record: &str, tokens: &Tokens) -> Result<Self> {
        let steps = record.parse::<Self>()?.exactly();
        let preset = PRESETS.into_iter().find(|(_, preset)| preset.steps(tokens) == steps);
        Ok(preset.map_or(Self::Steps(steps), |(_, preset)| preset))
    }
}

impl FromStr for Normalize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let preset =
            |name: &str| PRESETS.into_iter().find(|preset| preset.0 == name).map(|it| it.1);
        let add = |steps: Steps, name: &str| match preset(name) {
            Some(preset) => Ok(Steps(steps.0 | preset.steps(&Tokens::Words).0)),
            None => name.parse().map(|step| steps.with(step)).map_err(|_: Error| {
                let steps = Step::ALL.map(Step::name).join(", ");
                Error::option("normalize", format!("choose ccnet or datatrove, or any of {steps}"))
            }),
        };
        preset(text).map_or_else(|| text.split(',').try_fold(Steps(0), add).map(Self::Steps), Ok)
    }
}

impl fmt::Display for Normalize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.exactly().to_record())
    }
}
