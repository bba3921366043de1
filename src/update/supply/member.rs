//! What the app asks of a collaborator, and the stubs and overrides that answer it.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::{former::read_value, invented::invented};
use crate::{
    patch::Edit,
    project::Codebase,
    repair::{
        edit::statement::{before, own_statement},
        runtime::{Insertion, script::Phase},
    },
    semantic::{
        Names,
        mocking::Mocker,
        value::{Data, Expression, Limits, Signature, Slot, Writer, as_seen_from},
    },
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, Part, Shape, Type},
    update::Outdated,
};

/// The types for which mocktail has a fallback value of its own.
const NEED_NO_FALLBACK: Names =
    Names("bool int double num String List Iterable Map Set DateTime Object dynamic Function");
/// What every object has.
const NEED_NO_STUB: Names = Names("toString hashCode runtimeType");

/// A member of a type, with the places where the app uses it.
pub struct Member<'a> {
    pub name: &'a str,
    pub owner: Slot<'a>,
    pub signature: Signature<'a>,
    /// The member's name at each of them.
    pub uses: Vec<Node<'a>>,
}

/// The call of the member that `name` names.
pub fn call_of(name: Node<'_>) -> Option<Call<'_>> {
    name.enclosing_calls()
        .next()
        .filter(|call| call.name_node() == Some(name))
}

/// Whether `name` may read or call a member of an object of the type in `owner`.
pub fn is_used_on<'a>(code: &'a Codebase, name: Node<'a>, owner: &Slot<'a>) -> bool {
    let receiver = call_of(name)
        .and_then(Call::receiver)
        .or_else(|| name.qualifier());
    let Some(receiver) = receiver.filter(|_| !name.is_child_of(Kind::AssignmentTarget)) else {
        return false;
    };
    let wanted = owner.type_.name();
    let Some(type_) = code.type_of(receiver) else {
        // A short name such as `add` is the member of many types.
        let (words, written) = (wanted.to_snake_case(), receiver.text().to_snake_case());
        let is_hinted = words
            .split('_')
            .any(|word| word.len() > 2 && written.contains(word));
        let is_own =
            !receiver.is_capitalised() && !matches!(receiver.kind(), Kind::This | Kind::Super);
        return is_own && (is_hinted || name.text().contains(char::is_uppercase));
    };
    type_.name() == wanted
        || owner
            .class(code)
            .is_some_and(|class| code.inherits(class, &[type_.name()]))
}

impl<'a> Member<'a> {
    /// The members of the type in `owner` that `names` use.
    pub fn all_in(
        code: &'a Codebase,
        owner: &Slot<'a>,
        names: impl IntoIterator<Item = Node<'a>>,
    ) -> Vec<Self> {
        let names = names
            .into_iter()
            .filter(|name| name.is_member_name() && !NEED_NO_STUB.has(name.text()));
        let uses = names
            .filter(|name| is_used_on(code, *name, owner))
            .collect_vec();
        let member = |name: &'a str| {
            Self::named(
                code,
                owner,
                name,
                uses.iter()
                    .copied()
                    .filter(|used| used.text() == name)
                    .collect(),
            )
        };
        uses.iter()
            .map(|used| used.text())
            .unique()
            .filter_map(member)
            .collect()
    }

    /// Those that a new double must answer. Whoever is given a bloc reads its state, often through a library.
    pub fn for_double(
        code: &'a Codebase,
        owner: &Slot<'a>,
        names: impl IntoIterator<Item = Node<'a>>,
    ) -> Vec<Self> {
        let mut members = Self::all_in(code, owner, names);
        if owner.bloc(code).is_some() && members.iter().all(|member| member.name != "state") {
            members.extend(Self::named(code, owner, "state", Vec::new()));
        }
        members
    }

    pub fn named(
        code: &'a Codebase,
        owner: &Slot<'a>,
        name: &'a str,
        uses: Vec<Node<'a>>,
    ) -> Option<Self> {
        let types = uses.iter().find_map(|used| call_of(*used)).map(Call::types);
        let signature = Signature::of(code, owner, name, &types.unwrap_or_default())?;
        Some(Self {
            name,
            owner: owner.clone(),
            signature,
            uses,
        })
    }

    fn calls(&self) -> impl Iterator<Item = Call<'a>> {
        self.uses.iter().filter_map(|used| call_of(*used))
    }

    /// The parameters for which the app gives arguments.
    pub fn passed(&self) -> Vec<&Slot<'a>> {
        let is_passed = |(index, slot): &(usize, &Slot<'a>)| {
            let given = |call: Call<'a>| {
                if slot.is_named {
                    call.named(&slot.name)
                } else {
                    call.positional(*index)
                }
            };
            slot.is_required || self.calls().any(|call| given(call).is_some())
        };
        let parameters = self.signature.parameters.iter().flatten().enumerate();
        parameters.filter(is_passed).map(|(_, slot)| slot).collect()
    }

    /// Whether a mock fails without a stub for it.
    pub fn needs_stub(&self, mocker: Mocker) -> bool {
        let result = &self.signature.result;
        match mocker {
            Mocker::Mocktail => {
                !result.type_.is_nullable && !Names("void dynamic").has(result.type_.name())
            }
            Mocker::Mockito => result.awaited().type_.name() != "void",
        }
    }

    /// What it gives once that is awaited, for code at `places`. Empty if it gives nothing.
    pub fn result(
        &self,
        outdated: Outdated<'a>,
        writer: &mut Writer<'a>,
        places: &[Node<'a>],
    ) -> Option<Expression> {
        let slot = self.signature.result.awaited();
        if slot.type_.name() == "void" {
            return Some(Expression::default());
        }
        let read = |name: &Node<'a>| {
            let used = call_of(*name).map_or(name.with_qualifier(), Call::node);
            used.ancestors()
                .take_while(|outer| outer.bare() == used)
                .last()
                .unwrap_or(used)
        };
        let reads = self.uses.iter().map(read).collect_vec();
        read_value(outdated, writer, &slot, &reads)
            .or_else(|| writer.variable(&slot, places))
            .or_else(|| self.initial_state(writer))
            .or_else(|| invented(writer, &slot, &reads))
    }

    fn initial_state(&self, writer: &mut Writer<'a>) -> Option<Expression> {
        let code = writer.code;
        let class = self.owner.class(code).filter(|_| self.name == "state")?;
        let parts = class
            .members_of(DeclarationKind::Constructor)
            .flat_map(|constructor| constructor.node().descendants());
        let mut given = parts.filter_map(|part| {
            part.child(Kind::Super)
                .and(part.child(Kind::Arguments))?
                .children()
                .next()
        });
        writer.copied(given.find(|state| code.may_run(*state))?)
    }

    /// The statement that stubs it on `mock` at `place`, and the edits that its matchers need.
    pub fn stub(
        &self,
        outdated: Outdated<'a>,
        writer: &mut Writer<'a>,
        mocker: Mocker,
        mock: &str,
        place: Node<'a>,
    ) -> Option<(String, Vec<Edit>)> {
        let (mut arguments, mut edits) = (Vec::new(), Vec::new());
        for slot in self.passed() {
            let (any, needed) = matcher(writer, mocker, slot, place);
            arguments.push(slot.argument(&any).code);
            edits.extend(needed);
        }
        let mut expression = format!("{mock}.{}", self.name);
        if self.signature.parameters.is_some() {
            let types = self.calls().next().map(Call::types).unwrap_or_default();
            let types: Vec<_> = types
                .iter()
                .map(|type_| writer.type_(type_))
                .collect::<Option<_>>()?;
            if !types.is_empty() {
                expression += &format!("<{}>", types.join(", "));
            }
            expression += &format!("({})", arguments.join(", "));
        }
        let answer = answer(
            &self.signature.result.type_,
            &self.result(outdated, writer, &[place])?.code,
        );
        Some((
            format!("{}.{answer};", mocker.when(writer, &expression)),
            edits,
        ))
    }

    /// Its declaration, if that is the project's.
    pub fn declaration(&self, code: &'a Codebase) -> Option<Declaration<'a>> {
        code.member_of(self.owner.class(code)?, self.name)
    }

    /// The member as a fake declares it. `declared` tells a getter from its setter.
    pub fn overriding(
        &self,
        outdated: Outdated<'a>,
        writer: &mut Writer<'a>,
        declared: Option<Declaration<'a>>,
    ) -> Option<String> {
        let heading = self.heading(writer, declared)?;
        let is_async = self.signature.result.type_.name() == "Future";
        let is_generic = declared.is_some_and(|member| member.type_variables().next().is_some());
        let result = if is_generic {
            None
        } else {
            self.result(outdated, writer, &[])
        };
        let is_assignable = |field: Declaration<'_>| {
            field.is(DeclarationKind::Variable) && !field.has_modifier("final")
        };
        let keyword = if is_async { "async " } else { "" };
        Some(match result {
            _ if declared.is_some_and(|member| member.is(DeclarationKind::Setter)) => {
                format!("@override\n{heading} {{}}")
            }
            Some(value) if declared.is_some_and(is_assignable) => format!(
                "@override\n{} = {};",
                heading.replace(" get ", " "),
                value.code
            ),
            Some(nothing) if nothing.code.is_empty() => {
                format!("@override\n{heading} {keyword}{{}}")
            }
            Some(value) => format!("@override\n{heading} {keyword}=> {};", value.code),
            None => format!("@override\n{heading} => throw UnimplementedError();"),
        })
    }

    /// All before the body of an override. `declared` is the member, if it is the project's.
    pub fn heading(
        &self,
        writer: &mut Writer<'a>,
        declared: Option<Declaration<'a>>,
    ) -> Option<String> {
        let (code, name) = (writer.code, self.name);
        let variables = declared
            .into_iter()
            .flat_map(Declaration::type_variables)
            .collect_vec();
        let spelled = |writer: &mut Writer<'a>, type_: &Type| {
            let replaced = type_.replacing(&mut |named| match variables
                .iter()
                .any(|(name, _)| *name == named.name())
            {
                true => Some(named),
                false => Some(Type::generic(
                    &writer.type_name(named.name())?,
                    named.arguments().to_vec(),
                )),
            });
            Some(replaced?.to_string())
        };
        // Its own type variables stay, whatever the app gives for them.
        let signature = Signature::of(code, &self.owner, name, &[])?;
        if let Some(setter) = declared.filter(|member| member.is(DeclarationKind::Setter)) {
            let written = setter.parameters().first()?.written_type()?;
            let type_ = as_seen_from(
                code,
                self.owner.class(code)?,
                self.owner.type_.arguments(),
                setter,
                &written,
            );
            return Some(format!("set {name}({} value)", spelled(writer, &type_)?));
        }
        let result = spelled(writer, &signature.result.type_)?;
        let Some(slots) = &signature.parameters else {
            return Some(format!("{result} get {name}"));
        };
        let (mut parts, mut texts) = (Vec::new(), Vec::new());
        for (index, slot) in slots.iter().enumerate() {
            let default = declared.and_then(|member| member.parameters()[index].default_value());
            let default = default.and_then(|value| writer.copy(value));
            let is_nullable = slot.type_.is_nullable || !slot.is_required && default.is_none();
            let type_ = spelled(
                writer,
                &Type {
                    is_nullable,
                    ..slot.type_.clone()
                },
            )?;
            let keyword = if slot.is_named && slot.is_required {
                "required "
            } else {
                ""
            };
            texts.push(format!(
                "{keyword}{type_} {}{}",
                slot.name,
                String::from_iter(default.map(|value| format!(" = {value}")))
            ));
            parts.push(Part {
                label: slot.is_named.then(|| slot.name.clone()),
                type_: slot.type_.clone(),
                is_optional: !slot.is_required,
            });
        }
        let bounded = |(name, bound): &(&str, Option<Type>)| {
            bound
                .as_ref()
                .map_or(name.to_string(), |bound| format!("{name} extends {bound}"))
        };
        let generic = if variables.is_empty() {
            String::new()
        } else {
            format!("<{}>", variables.iter().map(bounded).join(", "))
        };
        Some(format!(
            "{result} {name}{generic}({})",
            Part::list(&parts, |index, _| texts[index].clone())
        ))
    }
}

/// The call with which a stub gives a `result`. `value` is what a future completes with, and empty for nothing.
pub fn answer(result: &Type, value: &str) -> String {
    match (result.name(), value) {
        ("Future" | "FutureOr", "") => "thenAnswer((_) async {})".to_owned(),
        ("Future" | "FutureOr", _) => format!("thenAnswer((_) async => {value})"),
        ("Stream", _) => format!("thenAnswer((_) => {value})"),
        (_, "") => "thenReturn(null)".to_owned(),
        _ => format!("thenReturn({value})"),
    }
}

/// What matches every argument for `slot` at `place`, and the edits that register a fallback value for it.
pub fn matcher<'a>(
    writer: &mut Writer<'a>,
    mocker: Mocker,
    slot: &Slot<'a>,
    place: Node<'a>,
) -> (Expression, Vec<Edit>) {
    let any = mocker.any(writer, slot.is_named.then_some(&slot.name));
    let edits = (mocker == Mocker::Mocktail)
        .then(|| fallback(writer, &slot.unaliased(writer.code).type_, place));
    (
        Expression::computed(any),
        edits.flatten().unwrap_or_default(),
    )
}

fn fallback<'a>(writer: &mut Writer<'a>, type_: &Type, place: Node<'a>) -> Option<Vec<Edit>> {
    let code = writer.code;
    let entry_points = code.entry_points(place.path());
    let files = entry_points
        .iter()
        .filter_map(|path| code.source(path))
        .flat_map(|file| code.test_files_of(file));
    let registered = files
        .flat_map(|file| file.calls())
        .filter(|call| call.name() == "registerFallbackValue");
    // One in another group may come too late.
    let is_in_time = |call: &Call<'a>| {
        let scope = call.node().enclosing_test_blocks().nth(1);
        scope.is_none_or(|group| group.call.node().contains(place))
    };
    let mut types = registered
        .filter(is_in_time)
        .filter_map(|call| code.type_of(call.positional(0)?));
    let is_built_in = type_.is_nullable
        || NEED_NO_FALLBACK.has(type_.name())
        || matches!(type_.shape, Shape::Function(..));
    if is_built_in || types.any(|given| writer.is_a(&given, type_)) {
        return None;
    }
    let value = writer.maker(Data::Empty).unused(type_)?.code;
    let lines = [format!(
        "{}({value});",
        writer.library_name("registerFallbackValue")
    )];
    let main = place
        .source()
        .top_level()
        .find(|found| found.name() == "main");
    let in_hook =
        main.and_then(|main| Insertion::first_in_hook(main.function()?.block()?, Phase::SetUpAll));
    match in_hook.filter(|_| !place.runs_while_declaring()) {
        // Several types may need the same hook, and their edits must not overlap.
        Some(Insertion::InArrow(only)) => {
            Some(Insertion::NewHook("setUpAll", only.statement()?).insert(&lines))
        }
        Some(insertion) => Some(insertion.insert(&lines)),
        None => Some(vec![before(own_statement(place)?, &lines)]),
    }
}
