//! The members that a hand-written fake lacks, or declares as they no longer are.

use itertools::Itertools;

use super::{Told, suite::Suite};
use crate::{
    diagnose::CompileError,
    patch::Edit,
    project::Codebase,
    repair::edit::{Draft, statement::appended},
    semantic::value::{Slot, Writer},
    syntax::{Declaration, DeclarationKind, Kind, Node, Source},
    update::{Outdated, supply::member::Member},
    wiring::indented,
};

pub fn complete<'a>(outdated: Outdated<'a>, suite: &Suite<'a>, draft: &mut Draft<'a>) -> Told {
    let (code, mut told) = (outdated.code, Vec::new());
    let classes = suite.files.iter().copied().flat_map(Source::top_level);
    for fake in classes.filter(|class| code.is_double(*class)) {
        let writer = draft.writer(fake.node());
        let (mut edits, mut added, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for (member, declared) in lacking(code, suite, fake) {
            writer.near = member.signature.result.file;
            let Some(text) = member.overriding(outdated, writer, declared) else {
                continue;
            };
            match fake.member(member.name).filter(|own| is_placeholder(*own)) {
                Some(_) if text.contains("UnimplementedError") => continue,
                Some(own) => edits.push(Edit::replace(
                    own.node().range(),
                    indented(&text, own.node().indent()),
                )),
                None => added.push(text),
            }
            names.push(member.name);
        }
        for own in fake.members() {
            let redeclared = redeclared(outdated, suite, writer, own);
            names.extend(redeclared.as_ref().map(|_| own.name()));
            edits.extend(redeclared);
        }
        if !names.is_empty() {
            draft.edit(fake.node(), edits.into_iter().chain(appended(fake, &added)));
            let (fake, names) = (fake.name(), names.iter().unique().join(", "));
            told.push((
                format!("{fake} does not have {names} as the code now needs."),
                format!("Give {fake} {names}"),
            ));
        }
    }
    told
}

/// The members that the compiler misses, or that the code now uses and that would throw.
fn lacking<'a>(
    code: &'a Codebase,
    suite: &Suite<'a>,
    fake: Declaration<'a>,
) -> Vec<(Member<'a>, Option<Declaration<'a>>)> {
    let errors = suite.errors_in(fake.node());
    let listed = errors.flat_map(CompileError::missing_members).collect_vec();
    let unanswered = suite
        .tests
        .iter()
        .flat_map(|test| test.unanswered(fake))
        .collect_vec();
    let may_throw =
        !code.is_mock(fake) && (suite.reached.contains(&fake) || !unanswered.is_empty());
    let throws = |name: &str| match code
        .member_of(fake, name)
        .filter(|found| is_inherited(code, fake, *found))
    {
        Some(own) => is_placeholder(own) && own.owner() == Some(fake),
        None => code.is_partial_fake(fake),
    };
    let mut lacking = Vec::new();
    for owner in Slot::doubled_by(fake) {
        let used = Member::all_in(
            code,
            &owner,
            suite.new_uses.iter().copied().filter(|_| may_throw),
        );
        let names = used
            .iter()
            .map(|member| member.name)
            .chain(unanswered.clone())
            .filter(|name| may_throw && throws(name));
        for name in listed.iter().copied().chain(names).unique() {
            let member = || {
                let uses = suite
                    .uses
                    .iter()
                    .copied()
                    .filter(|used| used.text() == name);
                Member::all_in(code, &owner, uses)
                    .pop()
                    .or_else(|| Member::named(code, &owner, name, Vec::new()))
            };
            let Some(first) = member() else { continue };
            // A getter and its setter have one name.
            let class = first.declaration(code).and_then(Declaration::owner);
            let mut forms = class
                .into_iter()
                .flat_map(Declaration::members)
                .filter(|form| form.name() == name)
                .map(Some)
                .collect_vec();
            forms.retain(|form| {
                form.is_some_and(|form| {
                    fake.members_of(form.kind())
                        .all(|own| own.name() != name || is_placeholder(own))
                })
            });
            forms.extend(class.is_none().then_some(None));
            lacking.extend(forms.into_iter().filter_map(|form| Some((member()?, form))));
        }
    }
    lacking
        .into_iter()
        .unique_by(|(member, form)| (member.name, form.map(Declaration::kind)))
        .collect()
}

/// Whether `fake` has the code of `member`, and does not only implement its type.
fn is_inherited<'a>(code: &'a Codebase, fake: Declaration<'a>, member: Declaration<'a>) -> bool {
    let mut bases = fake
        .bases()
        .filter_map(|written| code.definition(written.source(), written.type_name()));
    member.owner() == Some(fake)
        || bases.any(|base| code.lineage(base).contains(&member.owner().unwrap_or(fake)))
}

fn is_placeholder(member: Declaration<'_>) -> bool {
    let statements = member.body().map(Node::statements).unwrap_or_default();
    matches!(statements[..], [only] if only.without_semicolon().is(Kind::Throw) && only.has_name("UnimplementedError"))
}

/// The new heading of an override that the compiler rejects, if its body can stay.
fn redeclared<'a>(
    outdated: Outdated<'a>,
    suite: &Suite<'a>,
    writer: &mut Writer<'a>,
    own: Declaration<'a>,
) -> Option<Edit> {
    let (code, function) = (outdated.code, own.function()?);
    suite
        .errors_in(own.node())
        .find(|error| error.message.contains("overridden"))?;
    let mut members = Slot::doubled_by(own.owner()?).into_iter();
    let member = members.find_map(|owner| Member::named(code, &owner, own.name(), Vec::new()))?;
    let is_kept = |name: &str| {
        member
            .signature
            .parameters
            .iter()
            .flatten()
            .any(|slot| slot.name == name)
    };
    let loses_name = function
        .parameters()
        .iter()
        .any(|old| !is_kept(old.name) && function.body().has_name(old.name));
    writer.near = member.signature.result.file;
    let heading = member.owner.heading(
        member.name,
        writer,
        member
            .declaration(code)
            .filter(|_| !own.is(DeclarationKind::Setter)),
    )?;
    let is_future =
        |result: Option<Node<'_>>| result.is_some_and(|written| written.type_name() == "Future");
    let awaits = member.signature.result.type_.name() == "Future"
        && !is_future(own.type_())
        && !function.is_async();
    let start = own.type_().or(own.name_node())?.range().start;
    let text = format!("{heading} {}", if awaits { "async " } else { "" });
    (!loses_name && !own.is(DeclarationKind::Setter))
        .then(|| Edit::replace(start..function.body().range().start, text))
}
