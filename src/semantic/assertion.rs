//! What is an assertion: a call of a test library's check, or of test code that leads to one.

use std::iter;

use itertools::Itertools;

use super::{Meaning, Semantics, dart, javascript};
use crate::{
    project::Codebase,
    syntax::{Call, Declaration, Node, Source},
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
        asserts_within(&Semantics::new(self), call, HELPER_DEPTH)
    }

    /// Like [`Self::is_assertion`], but only for a library's own check and not for a helper around one.
    pub fn is_library_assertion(&self, call: Call<'_>) -> bool {
        is_from_library(&Semantics::new(self), first_of_chain(call))
    }

    /// The assertions in a piece of code, in no order. Calls that are spelled alike are resolved once.
    pub fn assertions_in<'a>(&self, code: Node<'a>) -> impl Iterator<Item = Call<'a>> {
        let model = Semantics::new(self);
        let mut alike = code
            .calls()
            .into_group_map_by(|call| first_of_chain(*call).names());
        alike.retain(|_, calls| asserts_within(&model, calls[0], HELPER_DEPTH));
        alike.into_values().flatten()
    }
}

/// `verify(…).called(1)` is one assertion, and its first call tells.
fn first_of_chain(call: Call<'_>) -> Call<'_> {
    let chain = iter::successors(Some(call), |call| call.receiver()?.as_call());
    chain.last().unwrap_or(call)
}

fn is_from_library<'a>(model: &Semantics<'a>, call: Call<'a>) -> bool {
    call.name_node().is_some_and(|name| {
        if name.source().is_javascript() {
            let mut words = call.names().into_iter().take(2);
            words.any(|word| javascript::ASSERTIONS.has(word))
                && !model.meaning(name).is_in_project()
        } else {
            dart::ASSERTIONS.has(name.text())
                && matches!(
                    model.meaning(name),
                    Meaning::Outside { .. } | Meaning::Unreadable
                )
        }
    })
}

fn asserts_within<'a>(model: &Semantics<'a>, call: Call<'a>, depth: usize) -> bool {
    let first = first_of_chain(call);
    let asserts = |helper: Declaration<'a>| {
        let mut calls = helper.body().into_iter().flat_map(Node::calls);
        calls.any(|inner| asserts_within(model, inner, depth - 1))
    };
    let mut helpers = first
        .name_node()
        .into_iter()
        .flat_map(|name| helpers_named(model, name));
    is_from_library(model, first) || depth > 0 && helpers.any(asserts)
}

/// The test code that a name may mean. A value's member is looked for in its file and in what that imports.
fn helpers_named<'a>(model: &Semantics<'a>, name: Node<'a>) -> Vec<Declaration<'a>> {
    let (code, file) = (model.scopes.code, name.source());
    let meaning = model.meaning(name);
    let mut found = meaning.declarations().to_vec();
    if matches!(meaning, Meaning::OfValue) {
        let imported = file
            .imports()
            .filter_map(|import| code.resolve_source(file.path(), &import.uri));
        let libraries = imported
            .chain([file])
            .filter(|library| code.is_test_code(library.path()));
        let files = libraries.flat_map(|library| code.provided_files(library));
        found.extend(
            files
                .filter(|file| file.declares(name.text()))
                .flat_map(Source::declarations),
        );
        found.retain(|member| member.name() == name.text());
    }
    found.retain(|helper| code.is_test_code(helper.path()));
    found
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
