//! Making a dependency: the real thing where that is harmless, else a fake.

use itertools::Itertools;

use super::{
    App, FLUTTER_TEST, MOCKTAIL, Writer,
    constructor::{constructors, parameter_type, substituted},
    outside::{is_harmless, reaches_outside},
    placeholder::is_plain,
};
use crate::{
    project::{base_name, is_same_type},
    syntax::{Declaration, DeclarationKind},
};

/// How many constructors deep a dependency is built.
pub(super) const MAX_DEPTH: usize = 5;

/// Something that already exists where the new code will stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AtHand {
    pub expression: String,
    pub type_: String,
}

#[derive(Clone, Copy)]
pub(super) struct Recipe<'h> {
    pub at_hand: &'h [AtHand],
    /// Whether numbers, strings and the like may be made up.
    pub may_invent: bool,
    pub depth: usize,
}

impl<'h> Recipe<'h> {
    pub fn new(at_hand: &'h [AtHand], may_invent: bool) -> Self {
        Self {
            at_hand,
            may_invent,
            depth: MAX_DEPTH,
        }
    }
}

impl<'a> Writer<'a> {
    /// The first thing at hand that is a `type_`.
    pub fn find<'h>(&self, type_: &str, at_hand: &'h [AtHand]) -> Option<&'h AtHand> {
        at_hand.iter().find(|it| self.is_a(&it.type_, type_))
    }

    /// Whether a value of the type `given` can stand for a `wanted`.
    pub fn is_a(&self, given: &str, wanted: &str) -> bool {
        if base_name(given) == base_name(wanted) {
            return is_same_type(given, wanted);
        }
        self.class_named(given)
            .is_some_and(|class| self.code.inherits(class, &[base_name(wanted)]))
    }

    /// A new `type_` that is given its dependencies, those at hand first. It makes up no number or string.
    pub fn instance(&mut self, type_: &str, at_hand: &[AtHand]) -> Option<String> {
        self.make(type_, Recipe::new(at_hand, false))
    }

    /// Some value of `type_`, for where it does not matter which.
    pub fn sample(&mut self, type_: &str, at_hand: &[AtHand]) -> Option<String> {
        self.make(type_, Recipe::new(at_hand, true))
    }

    /// The types that the constructor of `type_` must be given.
    pub fn dependencies(&self, type_: &str) -> Vec<String> {
        let Some(class) = self.class_named(type_) else {
            return Vec::new();
        };
        let parameters = constructors(class)
            .first()
            .map(|it| it.parameters())
            .unwrap_or_default();
        parameters
            .iter()
            .filter(|it| it.is_required)
            .filter_map(|it| parameter_type(self.code, class, it))
            .collect()
    }

    /// A stand-in that throws when it is used, unless the language forbids one.
    pub fn fake(&mut self, type_: &str) -> Option<String> {
        let is_closed = |class: Declaration<'_>| {
            class.kind() == DeclarationKind::Enum
                || ["sealed", "final", "base"]
                    .iter()
                    .any(|it| class.has_modifier(it))
        };
        if self.class_named(type_).is_some_and(is_closed) || type_.contains('(') {
            return None;
        }
        let library = [("mocktail", MOCKTAIL), ("flutter_test", FLUTTER_TEST)]
            .into_iter()
            .find(|it| self.depends_on(it.0));
        let base = self.name("Fake", library.map_or("package:test/fake.dart", |it| it.1));
        let (name, type_) = (
            format!(
                "Fake{}",
                type_
                    .split(['<', '>', ',', ' ', '?'])
                    .filter(|it| *it != "dynamic")
                    .join("")
            ),
            self.type_(type_)?,
        );
        Some(format!(
            "{}()",
            self.class(
                &name,
                format!("class {name} extends {base} implements {type_} {{}}")
            )
        ))
    }

    pub(super) fn class_named(&self, type_: &str) -> Option<Declaration<'a>> {
        let name = base_name(type_);
        self.code
            .definition(self.file, name)
            .or_else(|| self.code.type_named(self.near, name))
    }

    fn make(&mut self, type_: &str, recipe: Recipe<'_>) -> Option<String> {
        let recipe = Recipe {
            depth: recipe.depth.checked_sub(1)?,
            ..recipe
        };
        if let Some(plain) = self.placeholder(type_, recipe) {
            return recipe.may_invent.then_some(plain);
        }
        let Some(class) = self.class_named(type_) else {
            return self
                .store(type_, |_| true)
                .or_else(|| self.as_in_app(type_))
                .or_else(|| self.fake(type_));
        };
        let (doubles, heirs): (Vec<_>, Vec<_>) = self
            .code
            .heirs(class)
            .into_iter()
            .partition(|it| self.is_test_code(*it));
        let doubles = doubles
            .into_iter()
            .filter(|it| self.code.definition(self.file, it.name()) == Some(*it));
        let (mocks, fakes): (Vec<_>, Vec<_>) = doubles.partition(|it| it.name().contains("Mock"));
        // With several implementations, the choice is the test's to make.
        let heirs = heirs
            .into_iter()
            .filter(|it| !reaches_outside(self.code, it.node(), MAX_DEPTH))
            .collect_vec();
        let heirs = if recipe.may_invent || heirs.len() == 1 {
            heirs
        } else {
            Vec::new()
        };

        let mut first_of = |classes: &[Declaration<'a>]| {
            classes
                .iter()
                .find_map(|it| self.construct(*it, type_, recipe))
        };
        first_of(&[fakes, vec![class], heirs].concat())
            .or_else(|| self.as_in_app(type_))
            .or_else(|| {
                mocks
                    .iter()
                    .find_map(|mock| self.construct(*mock, type_, recipe))
            })
            .or_else(|| self.fake(type_))
    }

    pub(super) fn construct(
        &mut self,
        class: Declaration<'a>,
        type_: &str,
        recipe: Recipe<'_>,
    ) -> Option<String> {
        let is_abstract = class.is_abstract();
        if class.kind() != DeclarationKind::Class || !is_harmless(self.code, class) {
            return None;
        }
        let name = self.declared(class)?;
        if class
            .members()
            .all(|member| member.kind() != DeclarationKind::Constructor)
        {
            return (!is_abstract).then(|| format!("{name}()"));
        }
        let mut usable = constructors(class)
            .into_iter()
            .filter(|it| !is_abstract || it.has_modifier("factory"));
        let built = usable.find_map(|constructor| {
            let arguments = self.arguments(constructor, type_, recipe)?;
            let constants = arguments
                .iter()
                .map(|it| in_constant(it))
                .collect::<Option<Vec<_>>>();
            let constants = constants.filter(|_| constructor.has_modifier("const"));
            let keyword = if constants.is_some() { "const " } else { "" };
            let suffix = if constructor.name() == class.name() {
                String::new()
            } else {
                format!(".{}", constructor.name())
            };
            Some(format!(
                "{keyword}{name}{suffix}({})",
                constants.unwrap_or(arguments).join(", ")
            ))
        });
        built.or_else(|| {
            Some(format!(
                "{name}.{}",
                class
                    .member("instance")
                    .filter(|it| it.has_modifier("static"))?
                    .name()
            ))
        })
    }

    /// What `constructor` must be given, apart from a child, to make a `type_`.
    pub(super) fn arguments(
        &mut self,
        constructor: Declaration<'a>,
        type_: &str,
        recipe: Recipe<'_>,
    ) -> Option<Vec<String>> {
        let class = constructor.owner()?;
        let mut arguments = Vec::new();
        for parameter in constructor
            .parameters()
            .iter()
            .filter(|it| it.name != "child")
        {
            let written = parameter_type(self.code, class, parameter)
                .map(|it| substituted(&it, class, type_));
            let known = written
                .as_ref()
                .filter(|it| self.class_named(it).is_some() || !is_plain(it));
            let own = known
                .and_then(|it| self.find(it, recipe.at_hand))
                .map(|it| it.expression.clone());
            let would_reach_outside = || {
                known
                    .and_then(|it| self.class_named(it))
                    .is_some_and(|it| !is_harmless(self.code, it))
            };
            if !parameter.is_required
                && (!parameter.is_named || (own.is_none() && !would_reach_outside()))
            {
                continue;
            }
            let value = own.or_else(|| self.make(&written?, recipe))?;
            arguments.push(if parameter.is_named {
                format!("{}: {value}", parameter.label())
            } else {
                value
            });
        }
        Some(arguments)
    }

    /// The app's own construction of a `type_`, if it needs nothing from around it.
    fn as_in_app(&mut self, type_: &str) -> Option<String> {
        let code = self.code;
        let mut sites = App::around(code, self.near.path()).calls(base_name(type_));
        sites.retain(|it| {
            code.type_of(it.node())
                .is_some_and(|made| self.is_a(&made, type_))
        });
        sites
            .into_iter()
            .filter(|it| !reaches_outside(code, it.node(), MAX_DEPTH))
            .find_map(|it| self.copy(it.node()))
    }

    fn is_test_code(&self, class: Declaration<'_>) -> bool {
        self.code.is_test_code(class.node().source().path())
    }
}

/// `argument` as it is spelled inside a constant, if it can stand there.
fn in_constant(argument: &str) -> Option<String> {
    let labelled = argument
        .split_once(": ")
        .filter(|(label, _)| !label.contains('('));
    let value = labelled.map_or(argument, |(_, value)| value);
    let is_constant = value.starts_with("const ") || matches!(value, "0" | "''" | "false" | "null");
    is_constant.then(|| argument.replacen("const ", "", 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    const LIB: &str = "
        class Clock { const Clock(); }
        class Api { get() => http.get(url); }
        abstract class Notes {}
        class MemoryNotes implements Notes {}
        class RemoteNotes implements Notes { final api = Api(); }
        class Editor { Editor(this._clock, {required Notes notes, int limit = 3}); final Clock _clock; }
        class Sync { Sync({Api? api}) : _api = api ?? Api(); }
        class Alarm { const Alarm(this.clock, {required int at}); final Clock clock; }
        class Rate { Rate(this.cents); final int cents; }
        class Fee { Fee(this.cents); final int cents; }
        final fee = Fee(30);
        sealed class Result<T> {}
        class Ok<T> extends Result<T> { Ok(this.value); final T value; }
    ";

    fn written<T>(write: impl FnOnce(&mut Writer<'_>) -> T) -> T {
        let code = codebase(&[
            ("lib/a.dart", LIB),
            ("test/a_test.dart", "import 'package:app/a.dart';"),
        ]);
        write(&mut Writer::new(
            &code,
            code.source(&path("test/a_test.dart")).unwrap(),
        ))
    }

    #[test]
    fn is_real_where_that_is_harmless() {
        for (type_, made) in [
            ("Editor", "Editor(const Clock(), notes: MemoryNotes())"),
            ("Api", "FakeApi()"),
            ("Sync", "Sync(api: FakeApi())"),
            ("Fee", "Fee(30)"),
            ("Rate", "FakeRate()"),
        ] {
            assert_eq!(written(|writer| writer.instance(type_, &[])).unwrap(), made);
        }
    }

    #[test]
    fn uses_what_is_at_hand() {
        let notes = [AtHand {
            expression: "notes".into(),
            type_: "RemoteNotes".into(),
        }];
        assert_eq!(
            written(|writer| writer.instance("Editor", &notes)).unwrap(),
            "Editor(const Clock(), notes: notes)"
        );
    }

    #[test]
    fn only_a_sample_makes_up_values() {
        assert_eq!(
            written(|writer| writer.sample("Result<Rate>", &[])).unwrap(),
            "Ok(Rate(0))"
        );
        assert_eq!(
            written(|writer| writer.sample("Alarm", &[])).unwrap(),
            "const Alarm(Clock(), at: 0)"
        );
        assert_eq!(written(|writer| writer.instance("String", &[])), None);
    }
}
