//! Settings that users choose by name.

/// Gives an enum its names: `ALL`, `name`, `FromStr` and `Display`.
macro_rules! named {
    ($kind:ident, $option:literal, [$($variant:ident: $name:literal),+ $(,)?]) => {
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
                Self::ALL.into_iter().find(|known| known.name() == name).ok_or_else(|| {
                    $crate::Error::option($option, format!("choose {}", [$($name),+].join(", ")))
                })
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
