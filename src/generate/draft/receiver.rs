//! The object whose method is called: how it is made, and what can be read from it.

use heck::{ToLowerCamelCase, ToSnakeCase};
use itertools::Itertools;

use super::{
    drafter::Drafter,
    member,
    series::{Aspect, Watched},
};
use crate::{
    generate::account::{Skip, SkipKind},
    probe::{Hints, Input, Merit, Topic, grid::Dimensions},
    project::Codebase,
    semantic::{
        Names,
        library::Role,
        value::{Constructor, Expression, Slot},
    },
    syntax::{
        Declaration,
        DeclarationKind::{Enum, Extension, Getter, Setter, Variable},
        Kind, Node, Source, Type,
    },
};

const MAX_WATCHED: usize = 10;

const TAKEN_NAMES: &str = "result test group container expect find notifications assert await break case catch class \
    const continue default do else enum extends false final finally for if in is new null rethrow return super \
    switch this throw true try var void while with yield";

#[derive(Default)]
pub struct Receiver<'a> {
    pub variable: String,
    /// The first dimensions of a series.
    pub dimensions: Dimensions,
    /// What shows its state.
    pub watched: Watched,
    pub is_mutable: bool,
    /// The readings that are lists, each with the class of its elements.
    lists: Vec<(String, Declaration<'a>)>,
    making: Making<'a>,
    before: Vec<String>,
    after: Vec<String>,
}

#[derive(Default)]
enum Making<'a> {
    Constructor(Constructor<'a>),
    /// It is the value of its one dimension.
    #[default]
    Value,
    Fixed(Expression),
}

impl<'a> Receiver<'a> {
    pub fn new(
        drafter: &mut Drafter<'_, 'a>,
        class: Declaration<'a>,
        hints: &Hints<'a>,
    ) -> Result<Self, Skip> {
        let (code, variable) = (drafter.code, variable_for(class));
        let lineage = code.lineage(class).into_iter().map(Declaration::node);
        let before = drafter.registrations(&lineage.collect_vec())?;
        let mut own = Self {
            before,
            variable: variable.clone(),
            ..Self::default()
        };
        if let Some(provider) = provider_of(code, class) {
            let state = read_from_container(drafter, provider, &mut own.before);
            own.watch(code, state, "state", class.superclass());
            own.making = Making::Fixed(Expression::computed(notifier_of(provider.name())));
        } else {
            let lacking = || SkipKind::NoInput.because(format!("no {} can be made", class.name()));
            (own.making, own.dimensions) = making(drafter, class, hints).ok_or_else(lacking)?;
        }
        own.is_mutable = match &own.making {
            Making::Constructor(constructor) => !constructor.is_const,
            Making::Value => false,
            Making::Fixed(_) => true,
        };
        if let Some(container) = code.container(class).filter(|one| !one.content.is_empty()) {
            let content = format!("{variable}.{}", container.content);
            own.watch(code, content, container.content, class.superclass());
            if container.ending == "close" {
                own.after.push(format!("addTearDown({variable}.close);"));
            }
        }
        for found in member::all_of(code, class) {
            let (name, is_query) = (found.name(), member::is_query(found));
            let is_readable = (is_query || matches!(found.kind(), Variable | Getter))
                && !(found.is_private()
                    || found.has_modifier("static")
                    || Role::Equality.has(name));
            if is_readable && drafter.vet(found).is_ok() {
                let (property, content) = match is_query {
                    true => (format!("{name}()"), ""),
                    false => (name.to_owned(), member::content_of(found)),
                };
                let reading = format!("{variable}.{property}{content}");
                own.watch(code, reading, &property, found.type_().or(found.value()));
            }
        }
        own.watched.truncate(MAX_WATCHED);
        let assignments = late_assignments(drafter, class, &variable);
        own.after.extend(assignments);
        Ok(own)
    }

    /// `typed` is the type or the initialiser that tells what `reading` gives.
    fn watch(&mut self, code: &'a Codebase, reading: String, name: &str, typed: Option<Node<'a>>) {
        if let Some(class) = typed.and_then(|typed| element_class(code, typed)) {
            self.lists.push((reading.clone(), class));
        }
        self.watched.insert(reading, Aspect::Property(name.into()));
    }

    /// One of its own elements, or that one's id. No made-up value would match it.
    pub fn element_for(&self, slot: &Slot<'_>) -> Option<Input> {
        let is_id = slot.name == "id" || slot.name.ends_with("Id");
        let code = self.lists.iter().find_map(|(list, class)| {
            if class.name() == slot.type_.name() {
                Some(format!("{list}.first"))
            } else {
                (is_id && class.member("id").is_some()).then(|| format!("{list}.first.id"))
            }
        })?;
        let says = format!("{} is its first element's", slot.name);
        Some(Input::new(Merit::Named, Expression::computed(code), says).about(Topic::OwnElement))
    }

    /// Those that make it from one input of each of its dimensions.
    pub fn statements(&self, inputs: &[&Input]) -> Vec<String> {
        let made = match &self.making {
            Making::Constructor(constructor) => {
                &constructor.with(inputs.iter().map(|one| &one.value))
            }
            Making::Value => &inputs[0].value,
            Making::Fixed(value) => value,
        };
        let declaration = [made.declared_as(&self.variable)];
        [&self.before[..], &declaration, &self.after].concat()
    }
}

/// A slot that takes an object of `class`.
pub fn slot_for<'a>(name: &str, class: Declaration<'a>) -> Slot<'a> {
    Slot::new(name, Type::named(class.name()), class.node().source())
}

/// Fills the `late` fields that have a public setter, as the class expects of its owner.
fn late_assignments<'a>(
    drafter: &mut Drafter<'_, 'a>,
    class: Declaration<'a>,
    variable: &str,
) -> Vec<String> {
    let late = class.members().filter(|field| field.has_modifier("late"));
    let unset = late.filter(|field| field.kind() == Variable && field.value().is_none());
    let assignment = |field: Declaration<'a>| {
        let (name, mut members) = (field.name().trim_start_matches('_'), class.members());
        members.find(|member| member.kind() == Setter && member.name() == name)?;
        let slot = Slot::new(name, field.type_()?.as_type(), field.node().source());
        let value = drafter.maker().value(&slot.within(class))?;
        Some(format!("{variable}.{name} = {};", value.code))
    };
    unset.filter_map(assignment).collect()
}

fn making<'a>(
    drafter: &mut Drafter<'_, 'a>,
    class: Declaration<'a>,
    hints: &Hints<'a>,
) -> Option<(Making<'a>, Dimensions)> {
    let mut slot = slot_for("this", class);
    if class.kind() == Extension {
        slot.type_ = class.supertypes().next()?.as_type().non_null();
    }
    if matches!(class.kind(), Enum | Extension) {
        let values = own_values(drafter, &slot.within(class), hints);
        return (!values.is_empty()).then(|| (Making::Value, vec![values]));
    }
    let mut constructors_of = |class| Constructor::all_of(&mut drafter.writer, class, Some(&slot));
    let mut constructors = constructors_of(class);
    if constructors.is_empty() {
        let subclasses = drafter.code.implementations(class).into_iter();
        constructors.extend(subclasses.flat_map(constructors_of));
    }
    Some(match drafter.inputs(hints).filled(constructors) {
        Some((constructor, dimensions)) => (Making::Constructor(constructor), dimensions),
        None => (Making::Fixed(drafter.maker().shared(class)?), Vec::new()),
    })
}

/// The values on which a member of an enum or an extension is called. Each must have that very type by itself.
fn own_values<'a>(drafter: &mut Drafter<'_, 'a>, slot: &Slot<'a>, hints: &Hints<'a>) -> Vec<Input> {
    let mut values = drafter.inputs(hints).for_slot(slot);
    let untyped = Expression::collection(slot.type_.name(), &[]);
    values.retain(|input| input.value != untyped);
    for Input { says, value, .. } in &mut values {
        *says = says.replacen("this.", "", 1).replacen("this", "it", 1);
        if slot.type_.name() == "double" && !value.code.contains('.') {
            *value = Expression::literal(format!("{}.0", value.code));
        }
    }
    values
}

/// The Riverpod provider that makes a notifier, unless it takes an argument.
pub fn provider_of<'a>(code: &'a Codebase, class: Declaration<'a>) -> Option<Declaration<'a>> {
    let (name, mut bases) = (class.name(), code.supertype_names(class));
    bases.find(|base| Role::Notifier.has(base) || *base == format!("_${name}"))?;
    let files = code.sources_where(|file| file.mentions(name) && !code.is_test_code(file.path()));
    let roots = files.into_iter().filter_map(Source::root);
    roots.flat_map(Node::declarations).find(|variable| {
        provider_kind(*variable).is_some_and(|kind| Role::NotifierProvider.has(kind))
            && variable.node().has_word(name)
    })
}

/// The expression for the notifier that the provider `name` makes.
pub fn notifier_of(name: &str) -> String {
    format!("container.read({name}.notifier)")
}

/// Adds the statements that start `provider` in a container, and gives the expression for its value.
pub fn read_from_container<'a>(
    drafter: &mut Drafter<'_, 'a>,
    provider: Declaration<'a>,
    statements: &mut Vec<String>,
) -> String {
    let name = drafter.writer.declared(provider).unwrap_or_default();
    let container = drafter.writer.library_name("ProviderContainer");
    statements.push(format!("final container = {container}();"));
    statements.push("addTearDown(container.dispose);".to_owned());
    let mut names = provider.node().identifiers();
    if names.any(|name| Role::AutoDispose.has(name.text())) {
        statements.push(format!("container.listen({name}, (_, __) {{}});"));
    }
    if provider_kind(provider).is_some_and(|kind| Role::AsyncProvider.has(kind)) {
        statements.push(format!("await container.read({name}.future);"));
        return format!("container.read({name}).value");
    }
    format!("container.read({name})")
}

/// Such as `NotifierProvider`, for a public variable that holds a Riverpod provider without an argument.
pub fn provider_kind(variable: Declaration<'_>) -> Option<&str> {
    let names = variable.value()?.as_call()?.names();
    let is_plain = !variable.is_private() && !names.iter().any(|name| Role::Family.has(name));
    Some(*names.first()?).filter(|kind| is_plain && Role::StateProvider.has(kind))
}

/// The project's class that a list in a type or an initialiser holds.
fn element_class<'a>(code: &'a Codebase, node: Node<'a>) -> Option<Declaration<'a>> {
    let is_list = |node: &Node<'_>| node.is(Kind::List) || node.type_name().ends_with("List");
    let mut lists = node.descendants().filter(is_list);
    let element = lists.find_map(|list| list.type_parameters().next())?;
    code.definition(node.source(), element.type_name())
}

fn variable_for(class: Declaration<'_>) -> String {
    let mut name = class.name().to_lower_camel_case();
    if name.len() > 12 {
        let words = class.name().to_snake_case();
        name = words.rsplit('_').next().unwrap_or_default().to_owned();
    }
    let is_free = name.starts_with(char::is_alphabetic) && !Names(TAKEN_NAMES).has(&name);
    if is_free && class.kind() != Extension {
        name
    } else {
        "value".to_owned()
    }
}
