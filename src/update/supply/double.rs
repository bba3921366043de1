//! A mock or a fake for a new collaborator, declared as the suite declares its others.
//!
//! Each choice depends on the file and its blocks more than on the call, so that calls agree on their edits.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use itertools::Itertools;

use super::member::Member;
use crate::{
    patch::Edit,
    project::Codebase,
    repair::{
        edit::{
            statement::{after, before, own_statement},
            wrap::insert_item,
        },
        runtime::{Insertion, script::Phase},
    },
    semantic::{
        Names,
        library::Role,
        mocking::{MockCall, Mocker},
        value::{Limits, Slot, Writer},
    },
    syntax::{
        Binding, Call, Declaration, DeclarationKind, Field, Kind, Node, Source, TestBlockKind,
    },
    update::Outdated,
    wiring::indented,
};

/// Whether the tests in `file` would put a double in `slot`, and not the real thing.
pub fn is_collaborator<'a>(code: &'a Codebase, file: &'a Source, slot: &Slot<'a>) -> bool {
    let is_named_so = Role::Collaborator.has(slot.type_.name());
    let Some(class) = slot.class(code) else {
        return is_named_so;
    };
    let is_closed = ["sealed", "final", "base"]
        .iter()
        .any(|word| class.has_modifier(word));
    if is_closed || !class.is(DeclarationKind::Class) || code.inherits_role(class, Role::WidgetBase)
    {
        return false;
    }
    let is_container = code.container(class).is_some();
    let methods = || class.members_of(DeclarationKind::Function);
    let is_interface = class.is_abstract() && methods().any(|method| method.function().is_none());
    let is_async = methods()
        .filter_map(Declaration::type_)
        .any(|result| Names("Future Stream").has(result.type_name()));
    let does_work = is_named_so || is_async || is_container;
    (is_container || !code.has_equality(class))
        && (is_interface || does_work && code.mocker(file).is_some() || !code.may_construct(class))
}

/// An expression for `place` that gives a double for `slot`, and the edits that make it and answer its `members`.
pub fn double<'a>(
    outdated: Outdated<'a>,
    writer: &mut Writer<'a>,
    slot: &Slot<'a>,
    members: &[Member<'a>],
    place: Node<'a>,
) -> Option<(String, Vec<Edit>)> {
    let (code, home) = (outdated.code, Home::of(outdated.code, place));
    let existing = existing_class(code, place.source(), slot);
    if let Some(fake) = existing.filter(|class| !code.is_mock(*class)) {
        return Some((writer.declared(fake)? + "()", Vec::new()));
    }
    let mocker = match existing {
        Some(class) => code.mocker(class.node().source()),
        None => code.mocker(place.source()).or_else(|| {
            let has_fakes = doubles_in(code, place.source()).next().is_some();
            (writer.depends_on("mocktail") && !has_fakes).then_some(Mocker::Mocktail)
        }),
    };
    let can_make = |mocker: &Mocker| {
        *mocker == Mocker::Mocktail
            || existing.is_some()
            || outdated.has_generator && generated_list(place.source()).is_some()
    };
    let Some((mocker, home)) = mocker.filter(can_make).zip(home) else {
        return Some((
            fake_class(outdated, writer, slot, members)? + "()",
            Vec::new(),
        ));
    };
    let (class, mut edits) = match existing {
        Some(class) => (writer.declared(class)?, Vec::new()),
        None => mock_class(writer, mocker, slot)?,
    };
    let (name, mut lines) = (variable_name(code, slot, place), Vec::new());
    for member in members.iter().filter(|member| member.needs_stub(mocker)) {
        if let Some((stub, needed)) =
            member.stub(outdated, writer, mocker, &name, home.insertion.node())
        {
            lines.push(stub);
            edits.extend(needed);
        }
    }
    let Some(scope) = home.shared_in else {
        lines.insert(0, format!("final {name} = {class}();"));
        edits.extend(home.insertion.insert(&lines));
        return Some((name, edits));
    };
    let is_double = |written: Node<'a>| {
        code.definition(written.source(), written.type_name())
            .is_some_and(|class| code.is_double(class))
    };
    let has_own_type = mocker == Mocker::Mockito
        || variables_in(place.source())
            .filter_map(Declaration::type_)
            .any(is_double);
    let type_ = if has_own_type {
        class.clone()
    } else {
        writer.type_(&slot.type_.non_null())?
    };
    let declaration = format!("late {type_} {name};");
    let first_use = scope.children().position(|statement| {
        statement.test_blocks().next().is_some() || statement.is(Kind::FunctionDeclaration)
    });
    let variables = scope
        .children()
        .take(first_use?)
        .filter(|statement| statement.is(Kind::VariableDeclaration))
        .collect_vec();
    let last_double = variables.iter().rfind(|statement| {
        statement
            .declared()
            .into_iter()
            .any(|variable| holds_double(code, variable))
    });
    edits.push(match last_double.or(variables.last()) {
        Some(last) => after(*last, &[declaration]),
        None => before(scope.children().next()?, &[declaration, String::new()]),
    });
    lines.insert(0, format!("{name} = {class}();"));
    edits.extend(home.insertion.insert(&lines));
    Some((name, edits))
}

/// Where a mock is made and stubbed.
struct Home<'a> {
    insertion: Insertion<'a>,
    /// The body of `main` or a group that declares its variable. Without one, the variable is a local.
    shared_in: Option<Node<'a>>,
}

impl<'a> Home<'a> {
    fn of(code: &'a Codebase, place: Node<'a>) -> Option<Self> {
        let passed = place.as_call().into_iter().flat_map(Call::values);
        let others = passed.filter_map(|value| value.binding().and_then(Binding::variable));
        let sibling = others
            .filter(|variable| holds_double(code, *variable))
            .last();
        let block = sibling.and_then(|variable| variable.node().parent()?.if_kind(Kind::Block));
        let is_local = sibling.is_some_and(|variable| {
            variable.value().is_some() || !variable.node().runs_while_declaring()
        });
        let is_in_set_up_all = place
            .enclosing_test_blocks()
            .any(|block| block.kind == TestBlockKind::SetUpAll);
        let local = |block: Node<'a>| {
            Some(Self {
                insertion: among_doubles(code, block, place)?,
                shared_in: None,
            })
        };
        if let Some(block) = block.filter(|_| is_local) {
            return local(block);
        }
        let blocks = place.ancestors().filter(|outer| outer.is(Kind::Block));
        let scopes = blocks
            .filter(|block| block.runs_while_declaring())
            .collect_vec();
        if scopes.is_empty() || place.runs_while_declaring() || is_in_set_up_all {
            return local(own_statement(place)?.parent()?);
        }
        let is_alike = |other: &Call<'a>| match place.as_call() {
            Some(call) => other.names() == call.names(),
            None => other
                .as_test_block()
                .is_some_and(|block| block.kind == TestBlockKind::Test),
        };
        let alike = place.source().calls().filter(is_alike).collect_vec();
        let holds_all = |scope: &&Node<'a>| alike.iter().all(|call| scope.contains(call.node()));
        let has_doubles = |scope: &&Node<'a>| {
            scope
                .declarations()
                .any(|variable| holds_double(code, variable))
        };
        let scope = block.or(scopes
            .iter()
            .find(has_doubles)
            .or(scopes.iter().find(holds_all))
            .or(scopes.last())
            .copied())?;
        let insertion = match Insertion::first_in_hook(scope, Phase::SetUp)? {
            Insertion::Before(first) => among_doubles(code, first.parent()?, place)?,
            _ => Insertion::new_hook(scope, Phase::SetUp)?,
        };
        Some(Self {
            insertion,
            shared_in: Some(scope),
        })
    }
}

/// After the first run of statements in `block` that make and stub doubles, if that comes before `place`.
fn among_doubles<'a>(
    code: &'a Codebase,
    block: Node<'a>,
    place: Node<'a>,
) -> Option<Insertion<'a>> {
    let prepares = |statement: &Node<'a>| {
        let assigned = statement.without_semicolon().field(Field::Right);
        let mut values = statement
            .declared()
            .into_iter()
            .filter_map(Declaration::value)
            .chain(assigned);
        let is_stub = statement.is(Kind::ExpressionStatement)
            && statement.test_blocks().next().is_none()
            && statement
                .calls()
                .flat_map(MockCall::all_of)
                .any(MockCall::is_stub);
        is_stub || values.any(|value| code.double_in(value).is_some())
    };
    let last = block
        .children()
        .skip_while(|statement| !prepares(statement))
        .take_while(prepares)
        .last();
    match last.filter(|last| !block.contains(place) || last.range().end <= place.range().start) {
        Some(last) => Some(Insertion::After(last)),
        None => block.children().next().map(Insertion::Before),
    }
}

fn holds_double<'a>(code: &'a Codebase, variable: Declaration<'a>) -> bool {
    let scope = variable
        .node()
        .parent()
        .filter(|_| variable.is(DeclarationKind::Variable));
    let assigned = scope
        .into_iter()
        .flat_map(|scope| scope.assignments_to(variable.name()));
    variable
        .value()
        .into_iter()
        .chain(assigned)
        .any(|value| code.double_in(value).is_some())
}

fn variables_in(file: &Source) -> impl Iterator<Item = Declaration<'_>> {
    file.nodes()
        .filter(|node| node.is(Kind::VariableDeclaration))
        .flat_map(Node::declared)
}

fn doubles_in<'a>(code: &'a Codebase, file: &'a Source) -> impl Iterator<Item = Declaration<'a>> {
    file.top_level()
        .filter(|class| code.is_double(*class) && !code.inherits_role(*class, Role::WidgetBase))
}

fn variable_name<'a>(code: &'a Codebase, slot: &Slot<'a>, place: Node<'a>) -> String {
    let mut doubles = variables_in(place.source()).filter(|variable| holds_double(code, *variable));
    let is_marked = doubles
        .next()
        .is_some_and(|first| first.name().starts_with("mock"));
    let marked = format!("mock{}", slot.name.to_upper_camel_case());
    let plain = [slot.name.clone(), slot.type_.name().to_lower_camel_case()];
    let is_free = |name: &String| {
        !variables_in(place.source()).any(|variable| variable.name() == name)
            && place.bindings().all(|seen| seen.name() != name)
    };
    let mut names = plain
        .into_iter()
        .filter(|_| !is_marked)
        .chain([marked.clone()]);
    names.find(is_free).unwrap_or(marked + "2")
}

/// A double for `slot` that takes no arguments: one that `file` can see, or else one among the package's helpers.
fn existing_class<'a>(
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

fn mock_class<'a>(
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
fn generated_list(file: &Source) -> Option<Node<'_>> {
    let mut annotations = file.nodes().filter(|node| node.is(Kind::Annotation));
    let annotation = annotations.find(|node| {
        node.names()
            .any(|name| Names("GenerateMocks GenerateNiceMocks").has(name))
    })?;
    annotation.descendants_of(Kind::List).next()
}

fn fake_class<'a>(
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
