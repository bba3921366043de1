//! What the app asks of a collaborator, and the stubs and overrides that answer it.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::{former::read_value, invented::invented, matcher::matcher};
use crate::{
    patch::Edit,
    project::Codebase,
    semantic::{
        Names,
        mocking::Mocker,
        value::{Expression, Limits, Signature, Slot, Writer},
    },
    syntax::{Call, Declaration, Kind, Node, Type},
    update::Outdated,
};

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
        let mut given = class.first_super_arguments();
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
