//! The values with which changed code does what it did before.

use itertools::Itertools;
use similar::{DiffTag, TextDiff};

use crate::{
    project::Codebase,
    semantic::value::{Expression, Limits, Slot, Writer},
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Type},
    update::Outdated,
};

/// How much of its spelling a part of the code keeps if it is the same part.
const MIN_LIKENESS: f32 = 0.4;
/// Constants that are defined by each other are followed only so far.
const MAX_HOPS: usize = 4;

/// What has the name of `declaration` in `other`, another version of the project. It may have moved.
pub fn namesake<'a>(other: &'a Codebase, declaration: Declaration<'_>) -> Option<Declaration<'a>> {
    let name = declaration.qualified_name();
    let is_meant = |found: &Declaration<'_>| {
        found.name() == declaration.name() && found.qualified_name() == name
    };
    let file = other.source(declaration.path()).into_iter();
    let in_file = file.flat_map(|file| file.declarations()).find(is_meant);
    in_file.or_else(|| {
        other
            .declarations_named(declaration.name())
            .into_iter()
            .filter(is_meant)
            .exactly_one()
            .ok()
    })
}

/// What stood at the base where `node` stands now.
pub fn predecessor<'a>(base: &'a Codebase, node: Node<'_>) -> Option<Node<'a>> {
    let member = node.enclosing_declaration()?;
    let descent = node
        .ancestors()
        .take_while(|outer| *outer != member.node())
        .collect_vec();
    descent
        .into_iter()
        .rev()
        .try_fold(namesake(base, member)?.node(), |old, child| {
            let new = child.parent().filter(|new| new.kind() == old.kind())?;
            let (olds, news) = (old.children().collect_vec(), new.children().collect_vec());
            let (old_texts, new_texts) = (spellings(&olds), spellings(&news));
            let index = news.iter().position(|other| *other == child)?;
            let steps =
                similar::capture_diff_slices(similar::Algorithm::Myers, &old_texts, &new_texts);
            let (tag, was, is) = steps
                .iter()
                .find(|step| step.new_range().contains(&index))?
                .as_tag_tuple();
            if tag == DiffTag::Equal || was.len() == is.len() {
                return Some(olds[was.start + index - is.start])
                    .filter(|old| label(*old) == label(child));
            }
            let likeness =
                |at: usize| TextDiff::from_slices(&old_texts[at], &new_texts[index]).ratio();
            let alike =
                was.filter(|at| label(olds[*at]) == label(child) && likeness(*at) >= MIN_LIKENESS);
            Some(olds[alike.max_by(|a, b| likeness(*a).total_cmp(&likeness(*b)))?])
        })
}

fn spellings<'a>(nodes: &[Node<'a>]) -> Vec<Vec<&'a str>> {
    nodes.iter().map(|node| node.spelling().collect()).collect()
}

fn label(node: Node<'_>) -> Option<&str> {
    node.argument_label().map(Node::text)
}

/// The places where the app reads a parameter, or the field that keeps it.
pub fn reads_of<'a>(
    outdated: Outdated<'a>,
    callee: Declaration<'a>,
    names: &[&str],
) -> Vec<Node<'a>> {
    let is_read = |name: &Node<'_>| {
        names.contains(&name.text()) && !name.is_label() && !name.is_declared_here()
    };
    let Some(class) = callee
        .owner()
        .filter(|_| callee.is(DeclarationKind::Constructor))
    else {
        return callee.node().bare_names().filter(is_read).collect();
    };
    let is_of_class = |name: &Node<'a>| match name.qualifier() {
        Some(object) => outdated
            .code
            .type_of(object)
            .is_none_or(|type_| type_.name() == class.name()),
        None => class.contains(*name),
    };
    let files = outdated
        .changed_app_files()
        .into_iter()
        .sorted_by_key(|file| file.path() != class.path());
    let all = files.flat_map(|file| file.identifiers()).filter(is_read);
    all.filter(is_of_class).map(Node::with_qualifier).collect()
}

/// The names under which `callee` knows its parameter `name`: its own, and those of the fields that it fills.
pub fn aliases<'a>(callee: Declaration<'a>, name: &'a str) -> Vec<&'a str> {
    let filled = initialisers(callee.node()).filter(|(_, value)| value.text() == name);
    [name]
        .into_iter()
        .chain(filled.map(|(field, _)| field))
        .unique()
        .collect()
}

/// Each `name = value` in `node`, be it a variable, a constructor's initialiser or an assignment.
fn initialisers(node: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    node.descendants().filter_map(|holder| {
        let sign = holder.token("=")?.range().start;
        let name = holder
            .children()
            .take_while(|part| part.range().end <= sign)
            .last()?;
        let value = holder.children().find(|part| part.range().start > sign)?;
        Some((name.last_name()?.text(), value))
    })
}

/// What the code at the base used for the parameter in `slot`: its default, or the value of one of its `names`.
pub fn own_value<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    callee: Declaration<'a>,
    slot: &Slot<'a>,
    names: &[&str],
) -> Option<Expression> {
    let old = namesake(outdated.base, callee);
    let parameters = old.map(Declaration::parameters).unwrap_or_default();
    let optional = parameters
        .iter()
        .find(|old| old.label() == slot.name && !old.is_required);
    if let Some(default) = optional.and_then(|old| old.default_value()) {
        return copied(outdated, writer, slot, default);
    }
    if optional.is_some() && slot.type_.is_nullable {
        return Some(Expression::literal("null"));
    }
    let is_meant = |name: &str| {
        names
            .iter()
            .any(|own| own.trim_start_matches('_') == name.trim_start_matches('_'))
    };
    let fallbacks = old.into_iter().flat_map(|old| old.node().descendants());
    let fallbacks = fallbacks.filter_map(|node| node.sides_of(&["??"]));
    let fallbacks = fallbacks
        .filter(|[given, _]| is_meant(given.text()))
        .map(|[_, value]| value);
    let set = old.into_iter().flat_map(|old| initialisers(old.node()));
    let set = set
        .filter(|(name, _)| is_meant(name))
        .map(|(_, value)| value);
    let owner = callee
        .owner()
        .and_then(|class| namesake(outdated.base, class));
    let top_level = outdated
        .base
        .source(callee.path())
        .into_iter()
        .flat_map(|file| file.top_level());
    let declared = owner
        .into_iter()
        .flat_map(Declaration::members)
        .chain(top_level);
    let declared = declared.filter(|found| is_meant(found.name()));
    let declared =
        declared.filter_map(|found| found.value().or_else(|| found.function()?.expression()));
    fallbacks
        .chain(set)
        .chain(declared)
        .find_map(|value| copied(outdated, writer, slot, value))
}

/// The value with which the expressions `reads` give what the code had in their place, or lead where it went.
pub fn read_value<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    slot: &Slot<'a>,
    reads: &[Node<'a>],
) -> Option<Expression> {
    let base = outdated.base;
    let mut replaced = |read: Node<'a>| {
        let call = read
            .parent()
            .and_then(Node::as_call)
            .filter(|call| !call.has_arguments());
        let Some(call) = call.filter(|_| slot.unaliased(outdated.code).type_.name().is_empty())
        else {
            return copied(outdated, writer, slot, predecessor(base, read)?);
        };
        let result = copied(
            outdated,
            writer,
            &Slot::new("", Type::named("dynamic"), slot.file),
            predecessor(base, call.node())?,
        )?;
        Some(Expression::computed(format!("() => {}", result.code)))
    };
    let found = reads.iter().find_map(|read| replaced(*read));
    found.or_else(|| match slot.type_.name() {
        "String" => reads
            .iter()
            .find_map(|read| words_replaced_by(base, *read))
            .map(Expression::string),
        "bool" => reads
            .iter()
            .find_map(|read| flag_for_old_path(base, *read))
            .map(|flag| Expression::literal(flag.to_string())),
        _ => None,
    })
}

/// An expression of the base, with the constants that a test cannot name written out.
fn copied<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    slot: &Slot<'a>,
    mut value: Node<'a>,
) -> Option<Expression> {
    let (base, code) = (outdated.base, outdated.code);
    let is_lost = |found: &Declaration<'a>| found.is_private() || namesake(code, *found).is_none();
    for _ in 0..MAX_HOPS {
        let named = value.last_name().and_then(|name| base.declaration_of(name));
        let is_own =
            |found: &Declaration<'a>| value.is(Kind::Identifier) && !found.node().is_top_level();
        let is_fixed =
            |found: &Declaration<'a>| found.has_modifier("const") || found.has_modifier("final");
        value = named
            .filter(|found| is_fixed(found) && (is_own(found) || is_lost(found)))
            .and_then(Declaration::value)
            .unwrap_or(value);
    }
    let mut named = value
        .identifiers()
        .filter_map(|name| base.declaration_of(name));
    // What a locator or a provider gave was the test's to supply.
    let is_looked_up = value.calls().any(|call| {
        call.type_arguments().is_some()
            && code
                .type_of(call.node())
                .is_some_and(|type_| Some(type_.name()) != call.class_name())
    });
    let is_other_type = base
        .type_of(value)
        .is_some_and(|type_| slot.type_.name() != "dynamic" && !writer.is_a(&type_, &slot.type_));
    let is_bound =
        value.has(Kind::This) || value.has(Kind::Await) || named.any(|found| is_lost(&found));
    let is_usable = slot.unaliased(code).admits(value)
        && !(is_looked_up || is_other_type || is_bound)
        && base.may_run(value);
    is_usable.then(|| writer.copied(value))?
}

/// `World` for the `$name` of `'Hello, $name'`, if that was `'Hello, World'`.
fn words_replaced_by<'a>(base: &'a Codebase, read: Node<'_>) -> Option<&'a str> {
    let hole = read.parent()?.if_kind(Kind::Interpolation)?;
    let string = hole.enclosing(Kind::String)?;
    let around = string.text_around([hole].into_iter());
    let old = predecessor(base, string)?.text();
    let words = old.strip_prefix(around[0])?.strip_suffix(around[1])?;
    (!words.contains(['$', '\\'])).then_some(words)
}

/// The value of a condition's part with which the code takes the branch that it had at the base.
fn flag_for_old_path(base: &Codebase, read: Node<'_>) -> Option<bool> {
    let (mut part, mut is_negated) = (read, false);
    for _ in 0..2 * MAX_HOPS {
        let outer = part.parent()?;
        if outer.condition() == Some(part) {
            let old = namesake(base, outer.enclosing_declaration()?).map(Declaration::node);
            let is_exit = |node: &Node<'_>| {
                node.is_leaf() && matches!(node.kind(), Kind::Return | Kind::Jump)
            };
            let was_there = |new: Node<'_>| {
                old.iter()
                    .flat_map(|old| old.descendants())
                    .any(|old| old.spelling().eq(new.spelling()))
            };
            let taken = outer
                .field(Field::Consequence)
                .or_else(|| outer.children().nth(1))?
                .statements();
            return Some(
                taken
                    .into_iter()
                    .filter(|node| !is_exit(node))
                    .any(was_there)
                    != is_negated,
            );
        }
        is_negated ^= outer.without_negation() != outer;
        part = match outer.operator() {
            operator @ ("&&" | "||") => return Some((operator == "&&") != is_negated),
            "=" => {
                let name = outer.field(Field::Name)?;
                let mut uses = outer.enclosing(Kind::Block)?.bare_names();
                uses.find(|used| {
                    used.text() == name.text() && used.range().start > outer.range().end
                })?
            }
            _ if matches!(
                outer.kind(),
                Kind::Unary | Kind::Await | Kind::Parenthesized
            ) =>
            {
                outer
            }
            _ => return None,
        };
    }
    None
}
