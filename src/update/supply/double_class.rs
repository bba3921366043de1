//! The class of a new double: one that the tests have, or else a new one, named as their others are.

use itertools::Itertools;

use super::member::Member;
use crate::{
    patch::Edit,
    project::Codebase,
    repair::edit::wrap::insert_item,
    semantic::{
        Names,
        library::Role,
        mocking::Mocker,
        value::{Slot, Writer},
    },
    syntax::{Declaration, Kind, Node, Source},
    update::Outdated,
    wiring::indented,
};

/// A double for `slot` that takes no arguments: one that `file` can see, or else one among the package's helpers.
pub fn existing_class<'a>(
    code: &'a Codebase,
    file: &'a Source,
    slot: &Slot<'a>,
) -> Option<Declaration<'a>> {
    let name = slot.type_.name();
    let is_helper = |other: &Source| {
        let path = other.path();
        code.lies_among_tests(path)
            && code.package_of(path) == code.package_of(file.path())
            && !other.declares("main")
            && !code.is_generated(path)
    };
    let helpers = code.sources_where(|other| other.mentions(name) && is_helper(other));
    let classes = code
        .test_files_of(file)
        .into_iter()
        .chain(helpers)
        .flat_map(Source::top_level);
    let needs_nothing = |class: &Declaration<'a>| match class.member(class.name()) {
        Some(constructor) => code.required_types(constructor).is_empty(),
        None => code.constructors(*class).is_none(),
    };
    let is_usable = |class: &Declaration<'a>| match code.definition(file, class.name()) {
        Some(visible) => visible == *class,
        None => !class.is_private() && is_helper(class.node().source()),
    };
    // Mockito's own fakes in a generated file are private.
    let mut doubles = classes.filter(|class| {
        class.supertypes().any(|above| above.type_name() == name) && !class.is_abstract()
    });
    doubles.find(|class| needs_nothing(class) && is_usable(class))
}

pub fn mock_class<'a>(
    writer: &mut Writer<'a>,
    mocker: Mocker,
    slot: &Slot<'a>,
) -> Option<(String, Vec<Edit>)> {
    let type_ = writer.type_(&slot.type_.non_null())?;
    if mocker == Mocker::Mockito {
        let list = generated_list(writer.file)?;
        let item = if list.has_name("MockSpec") && list.elements().all(|item| item.is(Kind::Call)) {
            format!("MockSpec<{type_}>()")
        } else {
            type_
        };
        return Some((
            format!("Mock{}", slot.type_.name()),
            vec![insert_item(list, None, &item)],
        ));
    }
    let (name, base) = (class_name(writer, "Mock", slot), bloc_base(writer, slot));
    let base = base.unwrap_or_else(|| mocker.name(writer, "Mock"));
    Some((
        writer.class(
            &name,
            format!("class {name} extends {base} implements {type_} {{}}"),
        ),
        Vec::new(),
    ))
}

pub fn fake_class<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    slot: &Slot<'a>,
    members: &[Member<'a>],
) -> Option<String> {
    let (name, type_) = (
        class_name(writer, "Fake", slot),
        writer.type_(&slot.type_.non_null())?,
    );
    let base = bloc_base(writer, slot).unwrap_or_else(|| writer.library_name("Fake"));
    let members = members.iter().filter_map(|member| {
        member.overriding(outdated, writer, member.declaration(outdated.code))
    });
    let body = members
        .map(|member| format!("\n  {}\n", indented(&member, "  ")))
        .join("");
    Some(writer.class(
        &name,
        format!("class {name} extends {base} implements {type_} {{{body}}}"),
    ))
}

/// `MockCart`, `_FakeCart` or `CartMock`, after the file's other doubles.
fn class_name(writer: &Writer<'_>, kind: &str, slot: &Slot<'_>) -> String {
    let other = doubles_in(writer.code, writer.file)
        .next()
        .map_or("", Declaration::name);
    let (mark, type_) = (
        if other.starts_with('_') { "_" } else { "" },
        slot.type_.as_identifier(),
    );
    if other.ends_with(kind) {
        format!("{mark}{type_}{kind}")
    } else {
        format!("{mark}{kind}{type_}")
    }
}

/// bloc_test's base class for the double of a bloc, which gives it a stream.
fn bloc_base<'a>(writer: &mut Writer<'a>, slot: &Slot<'a>) -> Option<String> {
    let (bloc, _) = slot
        .bloc(writer.code)
        .filter(|_| writer.depends_on("bloc_test"))?;
    let types: Vec<_> = bloc
        .arguments()
        .iter()
        .map(|type_| writer.type_(type_))
        .collect::<Option<_>>()?;
    let base = writer.library_name(if types.len() == 1 {
        "MockCubit"
    } else {
        "MockBloc"
    });
    Some(format!("{base}<{}>", types.join(", ")))
}

/// The list of the types that Mockito generates mocks of.
pub fn generated_list(file: &Source) -> Option<Node<'_>> {
    let mut annotations = file.nodes().filter(|node| node.is(Kind::Annotation));
    let annotation = annotations.find(|node| {
        node.names()
            .any(|name| Names("GenerateMocks GenerateNiceMocks").has(name))
    })?;
    annotation.descendants_of(Kind::List).next()
}

pub fn doubles_in<'a>(
    code: &'a Codebase,
    file: &'a Source,
) -> impl Iterator<Item = Declaration<'a>> {
    file.top_level()
        .filter(|class| code.is_double(*class) && !code.inherits_role(*class, Role::WidgetBase))
}
