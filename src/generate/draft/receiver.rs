//! The object whose method is called: how it is made, and what can be read from it.

use heck::{ToLowerCamelCase, ToSnakeCase};
use itertools::Itertools;

use super::Drafter;
use crate::{
    generate::{
        account::{Skip, SkipKind},
        inputs::{Expression, Hints, Input, Maker, Role, Slot, heirs},
    },
    project::base_name,
    syntax::{Declaration, DeclarationKind, Field, Kind, Node},
    wiring::{self, BLOCS},
};

const MAX_WATCHED: usize = 10;

const RIVERPOD_NOTIFIERS: &str =
    "Notifier AutoDisposeNotifier AsyncNotifier AutoDisposeAsyncNotifier StateNotifier";
/// Types and functions of ValueNotifier, GetX, MobX and Signals whose content is read as `.value`.
const HOLDERS: &str = "ValueNotifier ValueListenable Rx Rxn RxInt RxDouble RxNum RxBool RxString RxnInt RxnString \
    Observable Computed Signal ReadonlySignal FlutterSignal signal computed listSignal mapSignal setSignal";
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
    Constructor(Maker<'a>),
    /// It is the value of its one dimension.
    Value,
    Fixed(String),
}

impl Receiver<'_> {
    /// One of its own elements, or that one's id. No made-up value would match it.
    pub fn own_element(&self, slot: &Slot<'_>) -> Option<Input> {
        let is_id = slot.name == "id" || slot.name.ends_with("Id");
        let code = self.lists.iter().find_map(|(list, class)| match () {
            () if class.name() == base_name(&slot.type_) => Some(format!("{list}.first")),
            () => class
                .member("id")
                .filter(|_| is_id)
                .map(|_| format!("{list}.first.id")),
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
            Making::Constructor(maker) => maker.with(values.iter().copied()),
            Making::Value => values[0].clone(),
            Making::Fixed(code) => Expression::computed(code),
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
        let variable = variable_for(class);
        let needs = self
            .code
            .lineage(class)
            .into_iter()
            .flat_map(|it| wiring::lookups(self.code, it.node()));
        let needs = needs
            .map(|(need, _)| need)
            .filter(|it| matches!(it, wiring::Need::Service(..)))
            .unique()
            .collect_vec();
        let mut before = self.surroundings(&needs)?.registrations;
        let (mut watched, mut after) = (self.properties(class, &variable), Vec::new());
        let (making, dimensions) = if let Some(provider) = self.provider_of(class) {
            let state = self.read_from_container(provider, &mut before);
            watched.insert(0, state);
            (
                Making::Fixed(format!("container.read({}.notifier)", provider.name())),
                Vec::new(),
            )
        } else {
            self.making(class, hints).ok_or_else(|| {
                SkipKind::NoInput.because(format!("no {} can be made", class.name()))
            })?
        };
        if self.code.inherits(class, BLOCS) {
            watched.insert(0, format!("{variable}.state"));
            after.push(format!("addTearDown({variable}.close);"));
        } else if self.code.inherits(class, &["ValueNotifier", "Signal"]) {
            watched.insert(0, format!("{variable}.value"));
        }
        after.extend(self.late_assignments(class, &variable));
        let list_of = |expression: &String| {
            let member = class.member(
                expression
                    .strip_prefix(&format!("{variable}."))?
                    .trim_end_matches(".value"),
            );
            member
                .filter(|it| it.node().text().contains("List<") || it.node().text().contains(">["))
                .and_then(|it| {
                    it.node()
                        .descendants()
                        .find(|it| it.is(Kind::TypeArguments))
                })
        };
        let element = |(index, expression): (usize, &String)| {
            let written = list_of(expression).or_else(|| {
                class
                    .superclass()
                    .filter(|it| index == 0 && it.text().contains("List<"))
            })?;
            let own = written
                .identifiers()
                .filter_map(|it| self.code.definition(it.source(), it.text()))
                .last()?;
            Some((expression.clone(), own))
        };
        let lists = watched.iter().enumerate().filter_map(element).collect();
        watched.truncate(MAX_WATCHED);
        let is_constant = matches!(&making, Making::Constructor(maker) if maker.is_const)
            || matches!(making, Making::Value);
        Ok(Receiver {
            variable,
            dimensions,
            watched,
            is_mutable: !is_constant,
            lists,
            making,
            before,
            after,
        })
    }

    /// Fills the `late` fields that have a public setter, as the class expects of its owner.
    fn late_assignments(&mut self, class: Declaration<'a>, variable: &str) -> Vec<String> {
        let is_unset = |it: &Declaration<'_>| {
            it.kind() == DeclarationKind::Variable
                && it.has_modifier("late")
                && it.value().is_none()
        };
        let assignment = |field: Declaration<'a>| {
            let name = field.name().trim_start_matches('_');
            class
                .members()
                .find(|it| it.kind() == DeclarationKind::Setter && it.name() == name)?;
            let value = self.inputs(&Hints::default()).typical(&Slot::new(
                name,
                field.type_()?.text(),
                field.node().source(),
            ))?;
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
        let (code, file) = (self.code, class.node().source());
        let mut inputs = self.inputs(hints);
        if matches!(
            class.kind(),
            DeclarationKind::Enum | DeclarationKind::Extension
        ) {
            let type_ = class
                .supertypes()
                .next()
                .filter(|_| class.kind() == DeclarationKind::Extension);
            let mut values = inputs.for_slot(&Slot::new(
                "this",
                type_.map_or(class.name(), Node::text),
                file,
            ));
            // These would not have the extended type.
            values.retain(|it| !matches!(it.value.code.as_str(), "null" | "[]" | "{}"));
            for input in &mut values {
                input.says = input
                    .says
                    .replacen("this.", "", 1)
                    .replacen("this", "it", 1);
                if type_.is_some_and(|it| it.text() == "double") && !input.value.code.contains('.')
                {
                    input.value = Expression::literal(format!("{}.0", input.value.code));
                }
            }
            return (!values.is_empty()).then(|| (Making::Value, vec![values]));
        }
        let mut makers = inputs.makers(class);
        if makers.is_empty() {
            makers = heirs(code, class)
                .into_iter()
                .flat_map(|heir| inputs.makers(heir))
                .collect();
        }
        let mut filled = makers.into_iter().filter_map(|maker| {
            let mut dimensions = maker
                .slots
                .iter()
                .map(|slot| {
                    inputs.for_field(&Slot {
                        depth: 1,
                        ..slot.clone()
                    })
                })
                .collect_vec();
            dimensions
                .iter_mut()
                .flatten()
                .filter(|it| it.role == Role::Edge)
                .for_each(|it| it.role = Role::Spare);
            dimensions
                .iter()
                .all(|it| !it.is_empty())
                .then_some((Making::Constructor(maker), dimensions))
        });
        filled.next().or_else(|| {
            let is_shared = |it: &Declaration<'_>| {
                it.has_modifier("static") && matches!(it.name(), "instance" | "shared" | "I")
            };
            Some((
                Making::Fixed(format!(
                    "{}.{}",
                    class.name(),
                    class.members().find(is_shared)?.name()
                )),
                Vec::new(),
            ))
        })
    }

    fn properties(&self, class: Declaration<'a>, variable: &str) -> Vec<String> {
        let members = self
            .code
            .lineage(class)
            .into_iter()
            .flat_map(Declaration::members);
        let is_readable = |it: &Declaration<'a>| {
            (matches!(
                it.kind(),
                DeclarationKind::Variable | DeclarationKind::Getter
            ) || is_query(*it))
                && !(it.is_private()
                    || it.has_modifier("static")
                    || matches!(it.name(), "props" | "hashCode"))
                && self.vet(*it).is_ok()
        };
        let read = |it: Declaration<'_>| {
            format!(
                "{variable}.{}{}",
                it.name(),
                if is_query(it) {
                    "()"
                } else if is_holder(it) {
                    ".value"
                } else {
                    ""
                }
            )
        };
        members.filter(is_readable).map(read).unique().collect()
    }

    /// The Riverpod provider that makes a notifier, unless it takes an argument.
    pub(super) fn provider_of(&self, class: Declaration<'a>) -> Option<Declaration<'a>> {
        let generated = format!("_${}", class.name());
        let bases = RIVERPOD_NOTIFIERS
            .split(' ')
            .chain([generated.as_str()])
            .collect_vec();
        self.code.inherits(class, &bases).then_some(())?;
        let files = self.code.sources_where(|file| {
            file.mentions(class.name()) && !self.code.is_test_code(file.path())
        });
        let mut variables = files
            .into_iter()
            .filter_map(|file| file.root())
            .flat_map(Node::declarations);
        variables.find(|it| {
            provider_kind(*it).is_some_and(|kind| kind.ends_with("NotifierProvider"))
                && it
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
        let packages = ["flutter_riverpod", "hooks_riverpod"];
        let package = packages
            .into_iter()
            .find(|it| self.writer.depends_on(it))
            .unwrap_or("riverpod");
        let container = self.writer.name(
            "ProviderContainer",
            &format!("package:{package}/{package}.dart"),
        );
        statements.extend([
            format!("final container = {container}();"),
            "addTearDown(container.dispose);".to_owned(),
        ]);
        if provider
            .node()
            .text()
            .to_lowercase()
            .contains("autodispose")
        {
            statements.push(format!("container.listen({name}, (_, __) {{}});"));
        }
        if provider_kind(provider).is_some_and(|kind| {
            ["Async", "Future", "Stream"]
                .iter()
                .any(|it| kind.contains(it))
        }) {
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
        .filter(|it| it.ends_with("Provider") && !names.contains(&"family"))
}

/// A method that stands for a getter, such as `getItems() => _items`.
fn is_query(member: Declaration<'_>) -> bool {
    let result = member
        .function()
        .and_then(|it| it.results().exactly_one().ok());
    member.kind() == DeclarationKind::Function
        && member.parameters().is_empty()
        && member
            .type_()
            .is_some_and(|it| !matches!(it.type_name(), "void" | "Future" | "Stream"))
        && result.is_some_and(|it| it.is(Kind::Identifier) && it.text().starts_with('_'))
        && member.node().calls().next().is_none()
        && member
            .node()
            .descendants()
            .all(|it| it.assigned().is_none())
}

pub fn is_holder(member: Declaration<'_>) -> bool {
    let is_listed = |name: &str| HOLDERS.split_whitespace().any(|it| it == name);
    let made = |value: Node<'_>| match value.as_call() {
        Some(call) => is_listed(call.name()),
        // GetX's observable collections are read as they are.
        None => {
            value
                .field(Field::Property)
                .is_some_and(|it| it.text() == "obs")
                && value
                    .field(Field::Object)
                    .is_some_and(|it| !matches!(it.kind(), Kind::List | Kind::SetOrMap))
                || value.is(Kind::Unary) && value.text().ends_with(".obs")
        }
    };
    member.type_().map_or_else(
        || member.value().is_some_and(made),
        |it| is_listed(base_name(it.text())),
    )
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
    let is_taken =
        class.kind() == DeclarationKind::Extension || TAKEN_NAMES.split(' ').any(|it| it == name);
    if is_taken || !name.starts_with(char::is_alphabetic) {
        "value"
    } else {
        name
    }
    .to_owned()
}
