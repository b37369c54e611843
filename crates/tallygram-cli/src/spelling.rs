//! The library's messages, with their settings as the command's options.

use tallygram::store::printable;
use tallygram::{Message, Setting, SettingValue};

pub fn spelled(message: &Message) -> String {
    let words = message.spelled(|Setting { name, value }| {
        let name = name.replace('_', "-");
        match value {
            SettingValue::Any | SettingValue::Switch(true) => format!("--{name}"),
            SettingValue::Switch(false) => match name.strip_prefix("right-") {
                Some(name) => format!("--right-no-{name}"),
                None => format!("--no-{name}"),
            },
            SettingValue::Word(word) => format!("--{name} {word}"),
        }
    });
    printable(&words).into_owned()
}
