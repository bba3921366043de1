//! What a patch may add to a Dart or Flutter test. Whatever has none of these roles is not set-up.

use super::Names;
pub use crate::semantic::library::Role::{
    self, Ancestor as ANCESTORS, AncestorSetting as ANCESTOR_SETTINGS, App as APPS,
    AppSetting as APP_SETTINGS, ChildLabel as CHILD_LABELS, Context as CONTEXTS,
    Display as DISPLAYS, Drag as DRAGS, Factory as FACTORIES, FinderPart as FINDER_PARTS,
    Frame as FRAMES, GrowingList as GROWING_LISTS, Immutable as IMMUTABLE_TYPES,
    Initialiser as INITIALISERS, Lookup as LOOKUPS, MockChannel as MOCK_CHANNELS,
    MockStore as MOCK_STORES, NeutralValue as NEUTRAL_VALUES, OwnInitialiser as OWN_INITIALISERS,
    Placeholder as PLACEHOLDERS, PlatformSlot as PLATFORM_SLOTS, Pump as PUMPS,
    Registration as REGISTRATIONS, Reset as RESETS, RoomyAncestor as ROOMY_ANCESTORS,
    ScreenSetting as SCREEN_SETTINGS, Scroll as SCROLLS, Scrollable as SCROLLABLES,
    Swallowing as SWALLOWING, TestFramework as FRAMEWORKS, TestName as FRAMEWORK_NAMES,
};

/// The size of the test surface, which no box around a widget may exceed.
pub const SURFACE_SIZE: f64 = 800.0;
/// Base classes that leave every member to stubs, or to throwing.
pub const DOUBLES: Names = Names("Mock* Fake SmartFake");
