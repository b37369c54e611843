//! Settings that users choose by name.

/// Gives an enum its names: `ALL`, `name`, `FromStr` and `Display`. A name may have aliases.
macro_rules! named {
    ($kind:ident, $option:literal, [$($variant:ident: $name:literal $(| $alias:literal)*),+ $(,)?]) => {
        impl $kind {
            /// Every one.
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$variant),+];

            /// What users call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }

        impl std::str::FromStr for $kind {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err($crate::names::unknown($option, &[$($name),+])),
                }
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

pub(crate) use named;

/// The error for a name that is none of these.
pub(crate) fn unknown(option: &'static str, names: &[&str]) -> crate::Error {
    let listed = match names {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    };
    crate::Error::option(option, format!("choose {listed}"))
}
