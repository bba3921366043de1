//! Answers that are worked out once.

use std::{cell::RefCell, collections::HashMap, hash::Hash};

pub struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// `work_out` may ask this memo for other keys.
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let answer = work_out();
        self.0.borrow_mut().insert(key, answer.clone());
        answer
    }
}
