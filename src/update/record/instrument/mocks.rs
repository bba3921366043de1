//! The instruments of mocks, and of the calls that stub and verify them.

use itertools::Itertools;

use super::{
    PREFIX,
    edits::{FileEdits, first_argument},
};
use crate::{
    semantic::{
        Names,
        mocking::{MockCall, Mocker, is_argument_matcher},
        value::quoted,
    },
    syntax::{Call, Declaration, Kind, Node},
    update::record::site::{inner_matcher, is_from_library, keyed_arguments, verified_call},
};

/// What calls a mock only to describe the call.
const REHEARSALS: Names = Names("when untilCalled verify verifyNever verifyInOrder");

impl<'a> FileEdits<'_, 'a> {
    pub(super) fn verify(&mut self, verify: Call<'a>, called: Option<Call<'a>>) -> Option<()> {
        let (node, verified) = (verify.node(), verified_call(verify));
        let (reporter, keys) = (self.reporter(node), matched_keys(verified));
        let opening = format!("{PREFIX}.verifying({reporter}, [{keys}], () => ");
        self.open(node.range().start, opening);
        match called {
            Some(called) => self.replace(node, node.range().end..first_argument(called), ", "),
            None => self.close(node.range().end, ")"),
        }
        self.argument_matchers(verified?)
    }

    pub(super) fn argument_matchers(&mut self, call: Call<'a>) -> Option<()> {
        for (key, argument) in keyed_arguments(call) {
            if let Some(matcher) = inner_matcher(argument) {
                self.wrap(matcher, &format!("argument({}, ", quoted(&key)));
            }
        }
        Some(())
    }

    pub(super) fn mock_call(&mut self, call: Call<'a>) -> Option<()> {
        let node = call.node();
        if REHEARSALS.has(call.name()) && is_from_library(self.of.code, call) {
            let all = MockCall::all_of(call).into_iter();
            let (calls, callee) = (
                all.map(|one| self.rehearsal(one)).join(", "),
                call.dotted_name(),
            );
            // `when` and `verify` are getters, which must run before their arguments do.
            let announced = format!("({PREFIX}.rehearses([{calls}]) ? {callee} : {callee})");
            let name = node.range().start..call.name_node()?.range().end;
            self.replace(node, name, &announced);
        } else if call.name() == "noSuchMethod" && call.receiver()?.is(Kind::Super) {
            let invocation = call.positional(0)?;
            self.wrap(node, "answered(() => ");
            self.wrap(invocation, "heard(this, ");
        }
        Some(())
    }

    fn rehearsal(&mut self, call: MockCall<'a>) -> String {
        let member = quoted(call.name.text());
        if !self.of.sites.contains_key(&call.expression) {
            return format!("{PREFIX}.Rehearsal({member})");
        }
        let reporter = self.reporter(call.expression);
        let (keys, is_stub) = (matched_keys(call.expression.as_call()), call.is_stub());
        format!("{PREFIX}.Rehearsal({member}, [{keys}], {reporter}, {is_stub})")
    }

    /// mocktail's mocks leave every call to an inherited `noSuchMethod`. mockito's call it themselves.
    pub(super) fn mock(&mut self, class: Declaration<'a>) -> Option<()> {
        let (code, file) = (self.of.code, class.node().source());
        let parent = class.superclass().map_or("", Node::type_name);
        let is_first = code.is_mock(class) && code.definition(file, parent).is_none();
        let inherits = class.member("noSuchMethod").is_none();
        (is_first && inherits && code.mocker(file) == Some(Mocker::Mocktail)).then_some(())?;
        let answer = format!("super.noSuchMethod({PREFIX}.heard(this, call))");
        let method =
            format!(" noSuchMethod(Invocation call) => {PREFIX}.answered(() => {answer});");
        self.open(class.type_body()?.range().start + 1, method);
        Some(())
    }
}

/// The keys of the arguments such as `any()`, as the elements of a list.
fn matched_keys(call: Option<Call<'_>>) -> String {
    let arguments = call.into_iter().flat_map(keyed_arguments);
    let matched = arguments.filter(|(_, argument)| is_argument_matcher(*argument));
    matched.map(|(key, _)| quoted(&key)).join(", ")
}
