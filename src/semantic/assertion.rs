//! What is an assertion: a call of a test library's check, or of test code that leads to one.

use super::{dart, javascript, meaning::Meaning};
use crate::{
    project::Codebase,
    syntax::{Call, Declaration},
};

/// How many helpers deep an assertion is looked for.
const HELPER_DEPTH: usize = 3;

/// Whether a Dart test library has a check of this name, as a stack frame would give it.
pub fn names_assertion(name: &str) -> bool {
    dart::ASSERTIONS.has(name)
}

impl Codebase {
    /// Whether `call` checks a result. The app's own `verifyPin` does not, whatever it is called.
    pub fn is_assertion(&self, call: Call<'_>) -> bool {
        self.asserts_within(call, HELPER_DEPTH)
    }

    /// Like [`Self::is_assertion`], but only for a library's own check and not for a helper around one.
    pub fn is_library_assertion(&self, call: Call<'_>) -> bool {
        self.asserts_within(call, 0)
    }

    fn asserts_within(&self, call: Call<'_>, depth: usize) -> bool {
        // `verify(…).called(1)` is one assertion.
        let first = std::iter::successors(Some(call), |call| call.receiver()?.as_call())
            .last()
            .unwrap_or(call);
        let Some(name) = first.name_node() else {
            return false;
        };
        let meaning = super::Semantics::new(self).meaning(name);
        let is_from_library = if name.source().is_javascript() {
            !meaning.is_in_project()
                && first
                    .names()
                    .iter()
                    .take(2)
                    .any(|word| javascript::ASSERTIONS.has(word))
        } else {
            matches!(meaning, Meaning::Outside { .. } | Meaning::Unreadable)
                && dart::ASSERTIONS.has(name.text())
        };
        let asserts = |helper: &Declaration<'_>| {
            self.is_test_code(helper.node().source().path())
                && helper
                    .node()
                    .calls()
                    .any(|inner| self.asserts_within(inner, depth - 1))
        };
        is_from_library
            || (depth > 0
                && match meaning {
                    Meaning::OfValue => self.declarations_named(name.text()).iter().any(asserts),
                    _ => meaning.declarations().iter().any(asserts),
                })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::testing::{codebase, path};

    #[test]
    fn a_call_is_an_assertion_by_where_it_is_declared() {
        let suite = "import 'package:app/pin.dart';
            void sumIs(int total) => expect(total, 3);
            void checkout() {}
            class Robot { void seesTotal() => sumIs(3); }
            void main() { verifyPin(1); check(); checkout(); sumIs(2); robot.seesTotal(); verify(f).called(1); }";
        let code = codebase(&[
            (
                "lib/pin.dart",
                "void verifyPin(int pin) {}\nvoid check() {}",
            ),
            ("test/a_test.dart", suite),
        ]);
        let main = code
            .source(&path("test/a_test.dart"))
            .unwrap()
            .declarations()
            .pop()
            .unwrap();
        let assertions = main.node().calls().filter(|call| code.is_assertion(*call));
        assert_eq!(
            assertions.map(|call| call.name()).join(" "),
            "sumIs seesTotal called verify"
        );
    }
}
