//! What is an assertion: a call of a test library's check, or of test code that leads to one.

use std::iter;

use itertools::Itertools;

use super::{Meaning, Semantics, dart, javascript};
use crate::{
    project::Codebase,
    syntax::{Call, Declaration, Directive, Node, Source},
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
        let files = test_code_around(self, call.node());
        asserts_within(&Semantics::new(self), &files, call, HELPER_DEPTH)
    }

    /// Like [`Self::is_assertion`], but only for a library's own check and not for a helper around one.
    pub fn is_library_assertion(&self, call: Call<'_>) -> bool {
        is_from_library(&Semantics::new(self), first_of_chain(call))
    }
}

/// The assertions in a piece of code, in no order, each with whether it is a library's own.
/// Calls that are spelled alike are resolved once.
pub fn assertions_in<'a>(model: &Semantics<'a>, code: Node<'a>) -> Vec<(Call<'a>, bool)> {
    let (files, mut found) = (test_code_around(model.scopes.code, code), Vec::new());
    let spelling = |call: &Call<'a>| first_of_chain(*call).names();
    for alike in code.calls().into_group_map_by(spelling).into_values() {
        let is_own = is_from_library(model, first_of_chain(alike[0]));
        if is_own || asserts_within(model, &files, alike[0], HELPER_DEPTH) {
            found.extend(alike.into_iter().map(|call| (call, is_own)));
        }
    }
    found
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

/// Whether `call` leads to a library's check through at most `depth` helpers. `files` are the test code around it.
fn asserts_within<'a>(
    model: &Semantics<'a>,
    files: &[&'a Source],
    call: Call<'a>,
    depth: usize,
) -> bool {
    let first = first_of_chain(call);
    let asserts = |helper: Declaration<'a>| {
        let files = test_code_around(model.scopes.code, helper.node());
        let mut calls = helper.body().into_iter().flat_map(Node::calls);
        calls.any(|inner| asserts_within(model, &files, inner, depth - 1))
    };
    let name = first.name_node().into_iter();
    let mut helpers = name.flat_map(|name| helpers_named(model, files, name));
    is_from_library(model, first) || depth > 0 && helpers.any(asserts)
}

/// The test code in a node's own library and in those which that imports.
fn test_code_around<'a>(code: &'a Codebase, node: Node<'a>) -> Vec<&'a Source> {
    let own = code.library_of(node.source());
    let resolve = |import: &Directive| code.resolve_source(own.path(), &import.uri);
    let libraries = own.imports().filter_map(resolve).chain([own]);
    let of_tests = libraries.filter(|library| code.is_test_code(library.path()));
    Vec::from_iter(of_tests.flat_map(|library| code.provided_files(library)))
}

/// The test code that a name may mean: a local, or what one of `files` declares.
fn helpers_named<'a>(
    model: &Semantics<'a>,
    files: &[&'a Source],
    name: Node<'a>,
) -> Vec<Declaration<'a>> {
    let declaring = || {
        files
            .iter()
            .filter(|file| file.declared_names().contains(name.text()))
    };
    // Most names are the app's or a library's, which are slow to look up.
    if declaring().next().is_none() && (name.is_member_name() || name.binding().is_none()) {
        return Vec::new();
    }
    let mut found = match model.meaning(name) {
        Meaning::OfValue => declaring().flat_map(|file| file.declarations()).collect(),
        meaning => meaning.declarations().to_vec(),
    };
    let code = model.scopes.code;
    found.retain(|helper| helper.name() == name.text() && code.is_test_code(helper.path()));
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
