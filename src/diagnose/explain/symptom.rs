//! What can be said of any failure.

use super::{Situation, Topic, evidence::at};
use crate::{
    diagnose::{Symptom, with_class},
    words::sentence,
};

pub const COMPILE_ERROR: Topic = Topic {
    kind: "compile-error",
    is_patchable: true,
    find: |Situation { cause, .. }| {
        let first = sentence(&cause.compile_errors().next()?.message);
        let more = match cause.compile_errors().count() - 1 {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        Some(format!(
            "The code does not compile{}{more}: {first}",
            at(cause.location())
        ))
    },
    next_step: "No test of the suite can run until that is corrected.",
};

pub const ASSERTION: Topic = Topic {
    kind: "assertion",
    is_patchable: true,
    find: |Situation { cause, .. }| {
        (cause.symptom == Symptom::Assertion).then(|| {
            format!(
                "An expectation fails{}. {}",
                at(cause.location()),
                headline(cause)
            )
        })
    },
    next_step: "Correct the code, or update the test if the new behaviour is intended.",
};

pub const WIDGET_EXCEPTION: Topic = Topic {
    kind: "widget-exception",
    is_patchable: true,
    find: |Situation { cause, .. }| {
        (cause.symptom == Symptom::WidgetException).then(|| {
            format!(
                "Flutter caught an error{}: {}",
                at(cause.location()),
                headline(cause)
            )
        })
    },
    next_step: "Correct the widget, or give it in the test what it has in the app.",
};

pub const EXCEPTION: Topic = Topic {
    kind: "exception",
    is_patchable: true,
    find: |situation| Some(thrown(situation)),
    next_step: "Correct the code there, or the set-up that leads to it.",
};

pub fn thrown(Situation { cause, .. }: Situation<'_>) -> String {
    format!(
        "An error is thrown{}: {}",
        at(cause.location()),
        headline(cause)
    )
}

fn headline(cause: &crate::diagnose::Cause) -> String {
    let exception = cause.exception();
    sentence(&with_class(&exception.preamble, &exception.headline()))
}
