//! The types that a dot shorthand, such as `.now()` or `.new(…)`, may belong to.

use itertools::Itertools;

use crate::{
    project::Codebase,
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Parameter},
};

/// Each as a name where it is written. There may be too many, and a type that only a library names is missing.
pub fn owners<'a>(code: &'a Codebase, shorthand: Node<'a>) -> Vec<Node<'a>> {
    let member = shorthand.child(Kind::Identifier).map(Node::text);
    let written = context(code, shorthand)
        .into_iter()
        .flat_map(Node::identifiers);
    let namesakes = member
        .into_iter()
        .flat_map(|name| code.declarations_named(name));
    let declaring = namesakes
        .filter(|found| !found.is_instance_member())
        .filter_map(|found| found.owner()?.name_node());
    let may_have_it = |name: &Node<'a>| {
        let own = code.definition(name.source(), name.text());
        own.zip(member).is_none_or(|(own, member)| {
            own.is(DeclarationKind::TypeAlias) || own.member(member).is_some()
        })
    };
    written
        .filter(may_have_it)
        .chain(declaring)
        .unique()
        .collect()
}

/// The written types of whatever may receive the value.
fn context<'a>(code: &'a Codebase, shorthand: Node<'a>) -> Vec<Node<'a>> {
    let mut types = Vec::new();
    for (inner, outer) in shorthand.ancestors().tuple_windows() {
        types.extend(outer.child(Kind::TypeArguments));
        match outer.kind() {
            Kind::Arguments => {
                let label = inner.argument_label().map(Node::text);
                let call = outer.parent().and_then(Node::as_call);
                let callees = call
                    .into_iter()
                    .flat_map(|call| code.declarations_named(call.name()));
                let is_meant = |one: &Parameter<'a>| one.is_named.then(|| one.label()) == label;
                for callee in callees {
                    let parameters = callee.parameters().into_iter().filter(is_meant);
                    types.extend(parameters.filter_map(|one| type_of(code, callee, one)));
                }
            }
            Kind::Assignment => {
                let name = outer.field(Field::Left).and_then(Node::last_name);
                types.extend(name.and_then(|name| name.binding()?.type_()));
                let fields = name
                    .into_iter()
                    .flat_map(|name| code.declarations_named(name.text()));
                types.extend(fields.filter_map(Declaration::type_));
            }
            Kind::VariableDeclaration | Kind::FunctionDeclaration | Kind::Member => {
                for found in outer.declared() {
                    types.extend(found.type_());
                    // A constructor's default values and initialisers fill its fields.
                    let fields = found
                        .owner()
                        .filter(|_| found.is(DeclarationKind::Constructor));
                    let fields = fields.into_iter().flat_map(Declaration::members);
                    let fields = fields.filter(|field| outer.has_name(field.name()));
                    types.extend(fields.filter_map(Declaration::type_));
                }
                break;
            }
            _ => {}
        }
    }
    types
}

fn type_of<'a>(
    code: &'a Codebase,
    callee: Declaration<'a>,
    parameter: Parameter<'a>,
) -> Option<Node<'a>> {
    let field = || code.member_of(callee.owner()?, parameter.name)?.type_();
    parameter.type_.or_else(field)
}

#[cfg(test)]
mod tests {
    use crate::{
        semantic::{Gestures, Semantics, Walk},
        testing::codebase,
    };

    /// Whether running `f` reads the clock, and whether it reaches outside.
    fn effects(f: &str) -> (bool, bool) {
        let text = format!(
            "import 'dart:io'; import 'dart:math';
             class Stamp {{ Stamp() {{ DateTime.now(); }} }} class Day {{ const Day.fixed(); }}
             class Vault {{ static Vault open() {{ exit(1); }} }}
             class Box {{ Box({{required this.file}}); final File file; }}
             enum Tone {{ light }}
             {f}"
        );
        let code = codebase(&[("lib/a.dart", &text)]);
        let model = Semantics::new(&code);
        let mut walk = Walk::possible(&model, Gestures::Any);
        walk.use_declaration(code.declarations_named("f")[0]);
        walk.fold((false, false), |(chance, outside), mention| {
            let effects = model.effects(&mention);
            (
                chance || effects.chance.is_some(),
                outside || effects.outside.is_some(),
            )
        })
    }

    #[test]
    fn a_shorthand_does_what_its_long_form_does() {
        for (f, expected) in [
            ("DateTime f() => .now();", (true, false)),
            ("f() => pick(start: .now());", (true, false)),
            ("f() { final Random dice = .new(); }", (true, false)),
            ("List<Stamp> f() => [.new()];", (true, false)),
            ("f(Stamp? stamp) { stamp ??= .new(); }", (true, false)),
            ("f() => Box(file: .new('a'));", (false, true)),
            ("f(use) => use(.open());", (false, true)),
            ("Day f() => const .fixed();", (false, false)),
            ("bool f(Tone tone) => tone == .light;", (false, false)),
        ] {
            assert_eq!(effects(f), expected, "{f}");
        }
    }
}
