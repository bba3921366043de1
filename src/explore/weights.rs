//! Every weight that steers the search. Costs are in steps: a move that costs 2 less is worth two detours.

// What a move costs whatever the goal is.
pub const LIKELY_TAP: f64 = 0.5;
pub const USUAL_MOVE: f64 = 1.0;
pub const RARE_MOVE: f64 = 1.5;
pub const BACKWARD_MOVE: f64 = 2.0;
pub const REPEATED_MOVE: f64 = 1.5;

// What typing costs.
pub const FITTING_FIELD: f64 = -1.0;
pub const EMAIL_AS_PASSWORD: f64 = 2.0;
pub const USED_TEXT: f64 = 2.0;
pub const OVERWRITING: f64 = 3.0;
pub const SAME_TEXT: f64 = 10.0;

// What a move gains from the goal's words, and from the steps that used to work.
pub const FRESH_WORD: f64 = 1.5;
pub const FRESH_WORD_NEARBY: f64 = 0.5;
pub const ANY_WORD: f64 = 0.5;
pub const NEXT_HINT: f64 = 6.0;
pub const LATER_HINT: f64 = 3.0;

// What a place gains from its progress.
pub const SERVED_WORD: f64 = 1.0;
pub const SHOWN_WORD: f64 = 0.3;
pub const TAKEN_HINT: f64 = 2.0;

// What a place costs.
pub const PATH_STEP: f64 = 0.1;
pub const SURPRISE: f64 = 0.4;
pub const STALE_SCREEN: f64 = 0.5;
pub const RESTART: f64 = 1.0;

// Factors: for the staleness that outlasts a new screen, and for the logarithms of a move's rivals and tries.
pub const LASTING_STALENESS: f64 = 0.5;
pub const RIVALS: f64 = 0.5;
pub const TRIES: f64 = 0.5;
pub const TRIES_IN_VAIN: f64 = 0.5;
