//! Goal tests. What they lack is steps, and only exploring finds those.

use super::{Situation, Topic};

pub const MISSED: Topic = Topic {
    kind: "goal",
    is_patchable: false,
    find: missed,
    next_step: "`testmend explore` looks for steps. If there are none, the feature is broken or the goal is out of date.",
};

pub const STALE_SUPPORT: Topic = Topic {
    kind: "goal-support",
    is_patchable: false,
    find: stale_support,
    next_step: "`testmend explore` writes it anew.",
};

fn missed(Situation { cause, .. }: Situation<'_>) -> Option<String> {
    Some(cause.first().missed_goal()?.to_string())
}

fn stale_support(Situation { code, cause, .. }: Situation<'_>) -> Option<String> {
    let path = &cause.compile_errors().next()?.location.as_ref()?.path;
    code.is_goal_support(path).then(|| {
        format!("{path} does not compile, as happens when a file of steps is moved or deleted.")
    })
}
