//! Keeping an interrupt out of a write.

use std::sync::{Mutex, MutexGuard, PoisonError};

static LAST_WRITE: Mutex<Option<String>> = Mutex::new(None);

/// While it lives, an interrupt waits.
pub(super) struct Writing(MutexGuard<'static, Option<String>>);

impl Writing {
    pub fn begin() -> Self {
        Self(LAST_WRITE.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Notes that the user's files have changed, in words that can follow "interrupted after".
    pub fn note(&mut self, what: String) {
        *self.0 = Some(what);
    }
}

/// Waits for the write in progress and lets no other begin. Says what this process last did to the user's files.
pub fn stop_writing() -> Option<String> {
    let mut writing = Writing::begin();
    let last = writing.0.take();
    std::mem::forget(writing);
    last
}
