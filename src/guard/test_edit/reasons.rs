//! The objections that several parts of the proof raise.

use super::proof::Proof;
use crate::guard::prelude::*;

pub fn changed(proof: &Proof<'_>, old: Node<'_>, new: Node<'_>) -> Objection {
    let rule = if proof.is_in_assertion(old) {
        "an assertion may not change"
    } else {
        "only set-up may change in a test"
    };
    let reason = format!("{} becomes {}; {rule}", quote(old), quote(new));
    reject(new, reason)
}

pub fn not_set_up(node: Node<'_>) -> Objection {
    let harm = match node.kind() {
        Kind::If | Kind::Return | Kind::Loop | Kind::Switch | Kind::Jump => {
            "changes which statements of the test run"
        }
        _ if node.is(Kind::Try) || swallows(node) => "can swallow the test's failure",
        _ => "is not set-up, so it may change what the test checks",
    };
    reject_code(node, harm)
}

pub fn screen_setting(node: Node<'_>) -> Objection {
    let reason = "more room or smaller text can hide an overflow that users would see";
    review(node, reason)
}

pub const SWALLOWING_HELPER: &str = "this helper can swallow the test's failure";

pub fn swallows(node: Node<'_>) -> bool {
    node.names().any(|name| Role::Swallowing.has(name))
}
