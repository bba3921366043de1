use itertools::Itertools;

use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        compile::{described, site::sites},
        edit::{Draft, statement::appended},
    },
    semantic::value::{Signature, Slot, Writer},
    syntax::{Declaration, DeclarationKind},
};

pub const RULE: Rule = Rule {
    name: "missing-override",
    about: "Gives a hand-written fake the members that it lacks. They throw, so a test that calls one still fails.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let (mut draft, mut steps) = (Draft::of(situation), Vec::new());
    for site in sites(situation).filter(|site| site.error.missing_members().next().is_some()) {
        let fake = site.node().and_then(|name| name.enclosing_type());
        let Some(fake) = fake.filter(|class| situation.code.is_double(*class)) else {
            continue;
        };
        let (names, writer) = (
            site.error.missing_members().unique().collect_vec(),
            draft.writer(fake.node()),
        );
        let members = names
            .iter()
            .flat_map(|name| overrides(writer, fake, name))
            .collect_vec();
        draft.edit(fake.node(), appended(fake, &members));
        let (fake, names) = (fake.name(), names.join(", "));
        steps.push((
            format!("{fake} does not implement {names}."),
            format!("Give {fake} {names}"),
        ));
    }
    described(draft.finish(), steps)
}

/// A getter and its setter have one name.
fn overrides<'a>(writer: &mut Writer<'a>, fake: Declaration<'a>, name: &str) -> Vec<String> {
    let (code, mut types) = (writer.code, Slot::doubled_by(fake).into_iter());
    let Some((owner, signature)) =
        types.find_map(|owner| Some((owner.clone(), Signature::of(code, &owner, name, &[])?)))
    else {
        return Vec::new();
    };
    writer.near = signature.result.file;
    let class = owner
        .class(code)
        .and_then(|class| code.member_of(class, name)?.owner());
    let declared = class
        .into_iter()
        .flat_map(Declaration::members)
        .filter(|form| form.name() == name);
    let mut headings = Vec::new();
    for form in declared.map(Some).chain(class.is_none().then_some(None)) {
        let is_own = |own: Declaration<'_>| {
            own.name() == name
                && form.is_none_or(|form| form.is(DeclarationKind::Variable) || own.is(form.kind()))
        };
        if fake.members().any(is_own) {
            continue;
        }
        let getter = owner.heading(name, writer, form);
        let is_assignable = form.is_some_and(|field| {
            field.is(DeclarationKind::Variable) && !field.has_modifier("final")
        });
        let type_ = getter
            .as_ref()
            .and_then(|heading| heading.split_once(" get "))
            .filter(|_| is_assignable);
        let setter = type_.map(|(type_, _)| format!("set {name}({type_} value)"));
        headings.extend(getter.into_iter().chain(setter));
    }
    let throwing = |heading| format!("@override\n{heading} => throw UnimplementedError();");
    headings.into_iter().map(throwing).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{compile::testing::broken, harness::Sample};

    fn lacking(file: &str) -> Sample {
        let lib = "abstract class Store<T> {\n  T? load(String key, {int tries = 3});\n  late bool isOpen;\n}\n";
        let fake = "import 'package:app/store.dart';\n\nclass «Fake|The non-abstract class 'Fake' is missing \
                    implementations for these members:» implements Store<int> {}\n";
        let mut sample = broken(&[(file, fake), ("lib/store.dart", lib)]);
        sample.cause.failures[0].compile_errors[0].details =
            " - Store.load\n - Store.isOpen\n - Store.isOpen=\nTry to either\n - provide an implementation,\n".to_owned();
        sample
    }

    #[test]
    fn a_fake_gets_members_that_throw_and_the_app_gets_none() {
        let repair = lacking("test/a_test.dart").repair(&RULE);
        for heading in [
            "int? load(String key, {int tries = 3})",
            "bool get isOpen",
            "set isOpen(bool value)",
        ] {
            assert!(
                repair.contains(&format!("{heading} => throw Unimpl")),
                "{repair}"
            );
        }
        lacking("lib/a.dart").is_left_alone_by(&RULE);
    }
}
