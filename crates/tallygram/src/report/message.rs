//! Sentences that name settings, which each interface spells in its own way.

use std::cell::RefCell;
use std::fmt::{self, Display};

/// A setting that a message names, and perhaps the value to give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    /// Its name in `snake_case`, such as `skip_invalid`.
    pub name: &'static str,
    /// What to give it.
    pub value: SettingValue,
}

/// What a message asks to give a [`Setting`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingValue {
    /// Whatever the user chooses.
    Any,
    /// On or off.
    Switch(bool),
    /// This word.
    Word(&'static str),
}

impl Setting {
    /// A setting whose value the user chooses.
    pub const fn any(name: &'static str) -> Self {
        Self { name, value: SettingValue::Any }
    }

    /// A switch to turn on.
    pub const fn on(name: &'static str) -> Self {
        Self { name, value: SettingValue::Switch(true) }
    }

    /// A switch to turn off.
    pub const fn off(name: &'static str) -> Self {
        Self { name, value: SettingValue::Switch(false) }
    }

    /// A setting with the value to give it.
    pub const fn to(name: &'static str, word: &'static str) -> Self {
        Self { name, value: SettingValue::Word(word) }
    }

    fn in_rust(self) -> String {
        match self.value {
            SettingValue::Any => format!("`{}`", self.name),
            SettingValue::Switch(is_on) => format!("`{}: {is_on}`", self.name),
            SettingValue::Word(word) => format!("`{}: {word}`", self.name),
        }
    }
}

/// An error's or a note's words. `Display` spells its settings as fields of a Rust struct.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    text: String,
    /// Each with the place in the text where it belongs.
    settings: Vec<(usize, Setting)>,
}

impl Message {
    /// The words, with each setting as `spell` writes it.
    pub fn spelled(&self, spell: impl Fn(Setting) -> String) -> String {
        let mut text = self.text.clone();
        for &(place, setting) in self.settings.iter().rev() {
            text.insert_str(place, &spell(setting));
        }
        text
    }

    /// These words, and then those of `rest`.
    pub fn followed_by(mut self, rest: &Self) -> Self {
        let shifted = |&(place, setting)| (self.text.len() + place, setting);
        self.settings.extend(rest.settings.iter().map(shifted));
        self.text.push_str(&rest.text);
        self
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        Self { text: text.into(), settings: Vec::new() }
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Setting::in_rust))
    }
}

/// A [`Message`], written as with `format!`. Each `{}` takes a [`Setting`], or anything to display.
#[doc(hidden)]
#[macro_export]
macro_rules! message {
    ($format:literal $(, $argument:expr)* $(,)?) => {{
        let draft = $crate::internal::Draft::default();
        draft.write(format_args!($format $(, draft.slot(&$argument))*))
    }};
}

/// A message while it is formatted, so that a setting can note its place in the text.
#[derive(Default)]
pub struct Draft(RefCell<Message>);

/// What can fill a `{}` of a message.
pub trait Argument {
    fn add_to(&self, draft: &Draft, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl<T: Display> Argument for T {
    fn add_to(&self, _: &Draft, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt(f)
    }
}

impl Argument for Setting {
    fn add_to(&self, draft: &Draft, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Message { text, settings } = &mut *draft.0.borrow_mut();
        settings.push((text.len(), *self));
        Ok(())
    }
}

impl Draft {
    /// Stands for an argument among those of `format_args!`.
    pub fn slot(&self, argument: &impl Argument) -> impl Display {
        fmt::from_fn(move |f| argument.add_to(self, f))
    }

    /// The message of a format whose arguments are this draft's slots.
    pub fn write(&self, format: fmt::Arguments<'_>) -> Message {
        fmt::write(&mut &*self, format).expect("memory takes any text");
        self.0.take()
    }
}

impl fmt::Write for &Draft {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.borrow_mut().text.write_str(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settings_are_spelled() {
        let found = "é --field {}";
        let remedy =
            message!("{:.1}: {} or {}", 0.25, Setting::any("field"), Setting::off("quoting"));
        let whole = message!("no {found}, ").followed_by(&remedy);
        assert_eq!(whole.to_string(), "no é --field {}, 0.2: `field` or `quoting: false`");
        assert_eq!(
            whole.spelled(|it| it.name.to_uppercase()),
            "no é --field {}, 0.2: FIELD or QUOTING"
        );
    }
}
