//! The uses of what is gone, and whether a test says that it is about that.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::cuts::Loss;
use crate::{
    semantic::{ApiChange, Symbol, subject_of},
    syntax::{Declaration, DeclarationKind, Kind, Node, Source},
    update::{
        Outdated,
        rewriting::{Resolver, Usage},
    },
};

/// Each use and override in `file` of a declaration that the app no longer has.
pub fn lost_in<'a>(
    outdated: Outdated<'a>,
    api: &'a ApiChange<'a>,
    file: &'a Source,
) -> Vec<Loss<'a>> {
    let Outdated { base, code, .. } = outdated;
    let resolver = Resolver::new(outdated, api, file);
    let gone = api
        .deleted()
        .iter()
        .filter(|old| !base.is_test_code(old.path()) && api.is_gone(**old));
    let gone = gone.copied().collect_vec();
    // Mockito's generator names a mock after its class.
    let may_mean = |name: &str| {
        gone.iter()
            .any(|old| [name, name.trim_start_matches("Mock")].contains(&old.name()))
    };
    let lost = |name: Node<'a>| {
        let usage = Usage::of(name);
        let old = match name.is_declared_here() {
            true => {
                let member = name
                    .enclosing_declaration()
                    .filter(|own| own.name_node() == Some(name))?;
                resolver.member(member.owner()?, name.text())?
            }
            false => resolver.target(usage)?,
        };
        let mocked = old.supertypes().filter(|_| base.is_generated(old.path()));
        let mocked =
            mocked.filter_map(|written| base.definition(written.source(), written.type_name()));
        let subject = mocked.chain([old]).find(|old| gone.contains(old))?;
        // A dependency or a supertype from one may provide it now.
        let is_provided = match subject.owner().map(|owner| api.successor(owner)) {
            None => code.can_see(file, None, Symbol::Name(subject.name())),
            Some(None) => false,
            Some(Some(owner)) if owner.is(DeclarationKind::Extension) => {
                code.can_see(file, None, Symbol::Member(name.text()))
            }
            Some(Some(_)) => subject.is_override() && !resolver.is_refused(usage),
        };
        (!is_provided).then_some(Loss {
            node: name,
            subject,
        })
    };
    let names = file.identifiers().filter(|name| may_mean(name.text()));
    let names =
        names.filter(|name| !name.is_argument_label() && name.enclosing(Kind::Directive).is_none());
    names.filter_map(lost).collect()
}

/// Whether the suite, a group, the test or a declaration around `node` is named after `subject`.
pub fn is_about(node: Node<'_>, subject: Declaration<'_>) -> bool {
    let titles = node
        .enclosing_test_blocks()
        .filter_map(|block| block.call.positional(0));
    let titles = titles
        .filter(|title| !title.is(Kind::Closure))
        .map(Node::text);
    let declared = node
        .ancestors()
        .flat_map(Node::declared)
        .map(Declaration::name);
    let mut all = titles.chain(declared).chain([subject_of(node.path())]);
    all.any(|title| has_words(title, subject.name()))
}

/// Whether `title` has each word of `name`, in any inflection.
fn has_words(title: &str, name: &str) -> bool {
    let title = title.to_snake_case();
    name.to_snake_case().split('_').all(|word| {
        let stem = word.trim_end_matches(['e', 's', 'y']);
        title
            .split('_')
            .any(|own| own == word || stem.len() > 2 && own.starts_with(stem))
    })
}
