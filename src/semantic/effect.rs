//! What code can do beyond working out a result. Each language has one table of what reaches outside, and one of
//! what depends on chance.

use super::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Process,
    Exit,
    Isolate,
    NativeCode,
    /// Code that is loaded or made while the program runs.
    HiddenCode,
    Plugin,
    Network,
    /// An image that a view loads from the network.
    RemoteImage,
    /// Reading or writing any file.
    OpenFiles,
    /// Reading the app's images and bundled files.
    Assets,
    /// Deleting, moving or linking files.
    RemoveFiles,
    /// Reading the time.
    Clock,
    /// Depending on today's date or the time zone.
    Calendar,
    /// Differing between any two runs.
    Luck,
}

/// One row of a table: some libraries, and those of their names that have an effect.
pub struct Ability {
    pub effect: Effect,
    pub libraries: Names,
    /// Dotted names, as `Node::dotted_name` gives them. With none, any use of the libraries counts.
    pub names: Names,
}

/// What one use of a name can do.
#[derive(Clone, Debug)]
pub struct Effects {
    /// How it may reach outside the test, as the end of a sentence that starts with "which".
    pub outside: Option<String>,
    pub chance: Option<Effect>,
}

impl Ability {
    pub(super) const fn of(effect: Effect, libraries: &'static str) -> Self {
        Self::named(effect, libraries, "")
    }

    pub(super) const fn named(
        effect: Effect,
        libraries: &'static str,
        names: &'static str,
    ) -> Self {
        Self {
            effect,
            libraries: Names(libraries),
            names: Names(names),
        }
    }

    /// Whether importing `uri` is enough to have it.
    pub fn comes_with(&self, uri: &str) -> bool {
        self.names.0.is_empty() && self.libraries.has(uri)
    }
}

impl Effect {
    pub(super) fn is_chance(self) -> bool {
        matches!(self, Self::Clock | Self::Calendar | Self::Luck)
    }

    /// Completes a sentence that starts with "which".
    pub fn predicate(self) -> &'static str {
        match self {
            Self::Process | Self::Exit => "starts or ends a process",
            Self::Isolate => "starts an isolate",
            Self::NativeCode | Self::HiddenCode => "is code that testmend cannot read",
            Self::Plugin => "calls a plugin",
            Self::Network | Self::RemoteImage => "uses the network",
            Self::OpenFiles | Self::Assets => "reads files",
            Self::RemoveFiles => "removes files",
            Self::Clock | Self::Calendar | Self::Luck => {
                "depends on the clock, the time zone or chance"
            }
        }
    }
}
