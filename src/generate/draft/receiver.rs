//! The object whose method is called: how it is made, and what can be read from it.

use heck::{ToLowerCamelCase, ToSnakeCase};
use itertools::Itertools;

use super::{Drafter, harness::services_of};
use crate::{
    generate::{
        account::{Skip, SkipKind},
        inputs::{Hints, Input, Role},
    },
    project::Codebase,
    semantic::{
        library,
        value::{Constructor, Expression, Slot},
    },
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Type},
};

const MAX_WATCHED: usize = 10;

const TAKEN_NAMES: &str = "result test group container expect find notifications assert await break case catch class \
    const continue default do else enum extends false final finally for if in is new null rethrow return super \
    switch this throw true try var void while with yield";

pub struct Receiver<'a> {
    pub variable: String,
    /// The first dimensions of a series.
    pub dimensions: Vec<Vec<Input>>,
    /// The expressions that show its state.
    pub watched: Vec<String>,
    pub is_mutable: bool,
    /// Those of `watched` that are lists, each with the class of its elements.
    lists: Vec<(String, Declaration<'a>)>,
    making: Making<'a>,
    before: Vec<String>,
    after: Vec<String>,
}

enum Making<'a> {
    Constructor(Constructor<'a>),
    /// It is the value of its one dimension.
    Value,
    Fixed(Expression),
}

impl Receiver<'_> {
    /// One of its own elements, or that one's id. No made-up value would match it.
    pub fn own_element(&self, slot: &Slot<'_>) -> Option<Input> {
        let is_id = slot.name == "id" || slot.name.ends_with("Id");
        let code = self.lists.iter().find_map(|(list, class)| {
            if class.name() == slot.type_.name() {
                Some(format!("{list}.first"))
            } else {
                (is_id && class.member("id").is_some()).then(|| format!("{list}.first.id"))
            }
        })?;
        let says = format!("{} is its first element's", slot.name);
        Some(Input {
            value: Expression::computed(code),
            says,
            role: Role::Named,
        })
    }

    pub fn statements(&self, values: &[&Expression]) -> Vec<String> {
        let made = match &self.making {
            Making::Constructor(constructor) => constructor.with(values.iter().copied()),
            Making::Value => values[0].clone(),
            Making::Fixed(value) => value.clone(),
        };
        [
            self.before.clone(),
            vec![made.declared_as(&self.variable)],
            self.after.clone(),
        ]
        .concat()
    }
}

impl<'a> Drafter<'_, 'a> {
    pub(super) fn receiver(
        &mut self,
        class: Declaration<'a>,
        hints: &Hints<'a>,
    ) -> Result<Receiver<'a>, Skip> {
        let (code, variable) = (self.code, variable_for(class));
        let needs = services_of(code, code.lineage(class).into_iter().map(Declaration::node));
        let (mut before, mut after) = (self.surroundings(&needs)?.registrations, Vec::new());
        // Each expression comes with the node that tells its type.
        let mut readings = Vec::new();
        let (making, dimensions) = if let Some(provider) = self.provider_of(class) {
            readings.push((
                self.read_from_container(provider, &mut before),
                class.superclass(),
            ));
            let notifier = format!("container.read({}.notifier)", provider.name());
            (Making::Fixed(Expression::computed(notifier)), Vec::new())
        } else {
            let lacking = || SkipKind::NoInput.because(format!("no {} can be made", class.name()));
            self.making(class, hints).ok_or_else(lacking)?
        };
        if let Some(container) = code
            .container(class)
            .filter(|kind| !kind.content.is_empty())
        {
            readings.push((
                format!("{variable}.{}", container.content),
                class.superclass(),
            ));
            after.extend(
                (container.ending == "close").then(|| format!("addTearDown({variable}.close);")),
            );
        }
        readings.extend(self.properties(class, &variable));
        after.extend(self.late_assignments(class, &variable));
        let list = |(reading, typed): &(String, _)| {
            Some((reading.clone(), element_class(code, (*typed)?)?))
        };
        let is_mutable = match &making {
            Making::Constructor(constructor) => !constructor.is_const,
            Making::Value => false,
            Making::Fixed(_) => true,
        };
        Ok(Receiver {
            lists: readings.iter().filter_map(list).collect(),
            watched: readings
                .into_iter()
                .map(|(reading, _)| reading)
                .take(MAX_WATCHED)
                .collect(),
            variable,
            dimensions,
            is_mutable,
            making,
            before,
            after,
        })
    }

    /// Fills the `late` fields that have a public setter, as the class expects of its owner.
    fn late_assignments(&mut self, class: Declaration<'a>, variable: &str) -> Vec<String> {
        let is_unset = |field: &Declaration<'_>| {
            field.kind() == DeclarationKind::Variable
                && field.has_modifier("late")
                && field.value().is_none()
        };
        let assignment = |field: Declaration<'a>| {
            let name = field.name().trim_start_matches('_');
            class
                .members()
                .find(|member| member.kind() == DeclarationKind::Setter && member.name() == name)?;
            let slot = Slot::new(name, field.type_()?.as_type(), field.node().source());
            let value = self.maker().value(&slot.within(class))?;
            Some(format!("{variable}.{name} = {};", value.code))
        };
        class
            .members()
            .filter(is_unset)
            .filter_map(assignment)
            .collect()
    }

    fn making(
        &mut self,
        class: Declaration<'a>,
        hints: &Hints<'a>,
    ) -> Option<(Making<'a>, Vec<Vec<Input>>)> {
        let type_ = match class.kind() {
            DeclarationKind::Extension => class.supertypes().next()?.as_type(),
            _ => Type::named(class.name()),
        };
        let slot = Slot::new("this", type_.non_null(), class.node().source());
        if matches!(
            class.kind(),
            DeclarationKind::Enum | DeclarationKind::Extension
        ) {
            let values = self.own_values(&slot.within(class), hints);
            return (!values.is_empty()).then(|| (Making::Value, vec![values]));
        }
        let (code, writer) = (self.code, &mut self.writer);
        let mut constructors_of = |class| Constructor::all_of(writer, class, Some(&slot));
        let mut constructors = constructors_of(class);
        if constructors.is_empty() {
            constructors.extend(
                code.implementations(class)
                    .into_iter()
                    .flat_map(constructors_of),
            );
        }
        Some(match self.inputs(hints).filled(constructors) {
            Some((constructor, dimensions)) => (Making::Constructor(constructor), dimensions),
            None => (Making::Fixed(self.maker().shared(class)?), Vec::new()),
        })
    }

    /// The values on which a member of an enum or an extension is called. Each must have that very type by itself.
    fn own_values(&mut self, slot: &Slot<'a>, hints: &Hints<'a>) -> Vec<Input> {
        let mut values = self.inputs(hints).for_slot(slot);
        let untyped = Expression::collection(slot.type_.name(), &[]);
        values.retain(|input| input.value != untyped);
        for input in &mut values {
            input.says = input
                .says
                .replacen("this.", "", 1)
                .replacen("this", "it", 1);
            if slot.type_.name() == "double" && !input.value.code.contains('.') {
                input.value = Expression::literal(format!("{}.0", input.value.code));
            }
        }
        values
    }

    fn properties(
        &self,
        class: Declaration<'a>,
        variable: &str,
    ) -> Vec<(String, Option<Node<'a>>)> {
        let is_readable = |member: &Declaration<'a>| {
            let is_value = matches!(
                member.kind(),
                DeclarationKind::Variable | DeclarationKind::Getter
            );
            (is_value || is_query(*member))
                && !(member.is_private() || member.has_modifier("static"))
                && !matches!(member.name(), "props" | "hashCode")
                && self.vet(*member).is_ok()
        };
        let reading = |member: Declaration<'a>| {
            let suffix = if is_query(member) {
                "()"
            } else {
                content_of(member)
            };
            (
                format!("{variable}.{}{suffix}", member.name()),
                member.type_().or(member.value()),
            )
        };
        let lineage = self.code.lineage(class).into_iter();
        let readable = lineage.flat_map(Declaration::members).filter(is_readable);
        readable
            .map(reading)
            .unique_by(|(code, _)| code.clone())
            .collect()
    }

    /// The Riverpod provider that makes a notifier, unless it takes an argument.
    pub(super) fn provider_of(&self, class: Declaration<'a>) -> Option<Declaration<'a>> {
        let generated = format!("_${}", class.name());
        let mut bases = self.code.supertype_names(class);
        bases.find(|base| library::Role::Notifier.has(base) || *base == generated)?;
        let files = self.code.sources_where(|file| {
            file.mentions(class.name()) && !self.code.is_test_code(file.path())
        });
        let mut variables = files
            .into_iter()
            .filter_map(|file| file.root())
            .flat_map(Node::declarations);
        variables.find(|variable| {
            provider_kind(*variable).is_some_and(|kind| kind.ends_with("NotifierProvider"))
                && variable
                    .node()
                    .identifiers()
                    .any(|name| name.text() == class.name())
        })
    }

    /// Adds the statements that start `provider` in a container, and gives the expression for its value.
    pub(super) fn read_from_container(
        &mut self,
        provider: Declaration<'a>,
        statements: &mut Vec<String>,
    ) -> String {
        let name = self.writer.declared(provider).unwrap_or_default();
        let container = self.writer.library_name("ProviderContainer");
        statements.extend([
            format!("final container = {container}();"),
            "addTearDown(container.dispose);".to_owned(),
        ]);
        let mut names = provider.node().identifiers();
        if names.any(|name| library::Role::AutoDispose.has(name.text())) {
            statements.push(format!("container.listen({name}, (_, __) {{}});"));
        }
        if provider_kind(provider).is_some_and(|kind| library::Role::AsyncProvider.has(kind)) {
            statements.push(format!("await container.read({name}.future);"));
            return format!("container.read({name}).value");
        }
        format!("container.read({name})")
    }
}

/// Such as `NotifierProvider`, for a public variable that holds a Riverpod provider without an argument.
pub fn provider_kind(variable: Declaration<'_>) -> Option<&str> {
    let names = variable
        .value()
        .filter(|_| !variable.is_private())?
        .as_call()?
        .names();
    names
        .first()
        .copied()
        .filter(|kind| kind.ends_with("Provider") && !names.contains(&"family"))
}

/// A method that stands for a getter, such as `getItems() => _items`.
fn is_query(member: Declaration<'_>) -> bool {
    let result = member
        .function()
        .and_then(|function| function.results().exactly_one().ok());
    let is_inert = |node: Node<'_>| !node.is(Kind::Call) && node.assigned().is_none();
    member.kind() == DeclarationKind::Function
        && member.parameters().is_empty()
        && member
            .type_()
            .is_some_and(|written| !matches!(written.type_name(), "void" | "Future" | "Stream"))
        && result.is_some_and(|name| name.is(Kind::Identifier) && name.text().starts_with('_'))
        && member.node().descendants().all(is_inert)
}

/// What follows a member's name to read it: `.value` for a holder, or else nothing.
pub fn content_of(member: Declaration<'_>) -> &'static str {
    let wraps = |access: Node<'_>| {
        let (object, getter) = (access.field(Field::Object)?, access.field(Field::Property)?);
        // GetX's observable collections are read as they are.
        Some(
            library::Role::HolderGetter.has(getter.text())
                && !matches!(object.kind(), Kind::List | Kind::SetOrMap),
        )
    };
    let is_holder = match (member.type_(), member.value()) {
        (Some(written), _) => library::Role::Holder.has(written.type_name()),
        (_, Some(value)) if let Some(call) = value.as_call() => {
            library::Role::Holder.has(call.name())
        }
        (_, Some(value)) if value.is(Kind::Unary) => {
            value.operands().last().and_then(wraps) == Some(true)
        }
        (_, value) => value.and_then(wraps) == Some(true),
    };
    if is_holder { ".value" } else { "" }
}

/// The project's class that a list in a type or an initialiser holds.
fn element_class<'a>(code: &'a Codebase, node: Node<'a>) -> Option<Declaration<'a>> {
    let is_list = |node: &Node<'_>| node.is(Kind::List) || node.type_name().ends_with("List");
    let element = node
        .descendants()
        .filter(is_list)
        .find_map(|list| list.type_parameters().next())?;
    code.definition(node.source(), element.type_name())
}

fn variable_for(class: Declaration<'_>) -> String {
    let (whole, words) = (
        class.name().to_lower_camel_case(),
        class.name().to_snake_case(),
    );
    let name = if whole.len() <= 12 {
        &whole
    } else {
        words.rsplit('_').next().unwrap_or_default()
    };
    let is_taken = class.kind() == DeclarationKind::Extension
        || TAKEN_NAMES.split(' ').any(|taken| taken == name);
    if is_taken || !name.starts_with(char::is_alphabetic) {
        "value"
    } else {
        name
    }
    .to_owned()
}
