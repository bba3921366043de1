//! Letting go of something in the method that ends its owner's life.

use std::fmt;

use crate::{
    patch::{Edit, Patch},
    project::Codebase,
    repair::edit::{
        Draft,
        statement::{after, before, own_statement, remove},
        wrap::unindented,
    },
    semantic::library::Role,
    syntax::{Binding, Call, Declaration, DeclarationKind, Field, Kind, Node},
    wiring::indented,
};

/// A class whose objects are disposed of.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    code: &'a Codebase,
    pub class: Declaration<'a>,
    pub ending: &'static str,
}

/// The method that ends its life, such as `Cart.dispose`.
impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class.name(), self.ending)
    }
}

impl<'a> Owner<'a> {
    pub fn of(code: &'a Codebase, class: Declaration<'a>) -> Option<Self> {
        let inherited = if code.inherits_role(class, Role::WidgetState) {
            Some("dispose")
        } else {
            code.container(class).map(|container| container.ending)
        };
        let own = ["dispose", "close"]
            .into_iter()
            .find(|name| class.member(name).is_some());
        let ending = inherited.filter(|ending| !ending.is_empty()).or(own)?;
        Some(Self {
            code,
            class,
            ending,
        })
    }

    /// The field in which the result of `call` is kept, alone or in a list.
    pub fn field_holding(self, call: Call<'a>) -> Option<Declaration<'a>> {
        let mut around = call.node().enclosing_calls();
        let adding =
            around.find(|adder| adder.name() == "add" && adder.positional(0) == Some(call.node()));
        let list = adding.and_then(Call::receiver).map(Node::text);
        let is_it = |value: Node<'_>| value.range().start == call.node().range().start;
        self.fields()
            .find(|field| list == Some(field.name()) || self.values_of(*field).any(is_it))
    }

    pub fn fields(self) -> impl Iterator<Item = Declaration<'a>> {
        self.class.members().filter(|member| {
            member.kind() == DeclarationKind::Variable && !member.has_modifier("static")
        })
    }

    pub fn values_of(self, field: Declaration<'a>) -> impl Iterator<Item = Node<'a>> {
        let assigned = self.class.node().assignments_to(field.name());
        field.value().into_iter().chain(assigned)
    }

    /// Whether the end of its life calls `method` on `field`, itself or through another method, and in time.
    pub fn releases(self, field: &str, method: &str) -> bool {
        let Some(ending) = self.class.member(self.ending) else {
            return false;
        };
        let limit = self.super_call().filter(|_| method == "dispose");
        let is_in_time = |call: &Call<'_>| {
            limit.is_none_or(|limit| call.node().range().start < limit.range().end)
        };
        ending.node().calls().filter(is_in_time).any(|call| {
            let own = call
                .receiver()
                .is_none()
                .then(|| self.class.member(call.name()));
            let helper = own.flatten().map(Declaration::node);
            let code = helper.or(call.node().statement()).unwrap_or(call.node());
            code.has_name(field) && code.has_name(method)
        })
    }

    /// Calls `method` on `field`. A `late` one that may never be set is left alone, since reading it would throw.
    pub fn release(self, field: Declaration<'a>, method: &str) -> Option<Vec<Edit>> {
        let (name, written) = (field.name(), field.type_().map(Node::as_type));
        let is_always_set = |value| field.value() == Some(value) || self.always_runs(value);
        let is_set = !field.has_modifier("late") || self.values_of(field).any(is_always_set);
        let type_ = self.code.type_of_binding(Binding::Declared(field));
        let is_list = field.value().is_some_and(|value| value.is(Kind::List))
            || type_.is_some_and(|type_| type_.name() == "List");
        let statement = if is_list {
            format!("for (final item in {name}) {{\n  item.{method}();\n}}")
        } else if written.is_some_and(|type_| type_.is_nullable) {
            format!("{name}?.{method}();")
        } else {
            format!("{name}.{method}();")
        };
        is_set.then(|| self.ending_with(&statement))?
    }

    /// Keeps the result of `call` in a new field, and cancels it. `call` must run once and be a statement.
    pub fn keep_and_cancel(self, call: Call<'a>, type_: &str, name: &str) -> Option<Vec<Edit>> {
        let is_dropped = call.node().parent()?.is(Kind::ExpressionStatement);
        if !is_dropped || !self.runs_once(call.node()) || self.class.member(name).is_some() {
            return None;
        }
        let field = format!("{type_}? {name};");
        let declared = match self.fields().last() {
            Some(last) => after(last.node(), &[field]),
            None => before(self.class.members().next()?.node(), &[field, String::new()]),
        };
        let kept = Edit::insert(call.node().range().start, format!("{name} = "));
        let cancelled = self.ending_with(&format!("{name}?.cancel();"))?;
        Some([vec![declared, kept], cancelled].concat())
    }

    /// Makes `statement` the last thing that the class itself does at the end of its life.
    pub fn ending_with(self, statement: &str) -> Option<Vec<Edit>> {
        let lines = [statement.to_owned()];
        let Some(ending) = self.class.member(self.ending) else {
            return self.new_ending(statement).map(|edit| vec![edit]);
        };
        let body = ending.function()?.block()?;
        let late = body
            .children()
            .filter(|line| unindented(*line) == statement);
        let next = self.super_call().or(body.children().next())?;
        Some(
            [before(next, &lines)]
                .into_iter()
                .chain(late.map(remove))
                .collect(),
        )
    }

    /// `names` are the names from `dart:async` that the edits use.
    pub fn patch(self, edits: Vec<Edit>, names: &[&str]) -> Patch {
        let node = self.class.node();
        let mut draft = Draft::new(self.code, node.source().path());
        for name in names {
            draft.writer(node).library_name(name);
        }
        draft.edit(node, edits);
        draft.finish()
    }

    fn new_ending(self, statement: &str) -> Option<Edit> {
        let (name, returned, keyword) = match self.ending {
            "close" => ("close", "Future<void>", "return "),
            other => (other, "void", ""),
        };
        let method = format!(
            "@override\n{returned} {name}() {{\n  {}\n  {keyword}super.{name}();\n}}",
            indented(statement, "  ")
        );
        Some(match self.class.member("build") {
            Some(build) => before(build.node(), &[method, String::new()]),
            None => after(
                self.class.members().last()?.node(),
                &[String::new(), method],
            ),
        })
    }

    fn super_call(self) -> Option<Node<'a>> {
        let mut calls = self.class.member(self.ending)?.node().calls();
        let call =
            calls.find(|call| call.receiver().is_some_and(|object| object.is(Kind::Super)))?;
        own_statement(call.node())
    }

    fn always_runs(self, node: Node<'a>) -> bool {
        let is_branch =
            |around: Node<'_>| around.is(Kind::If) || around.field(Field::Condition).is_some();
        self.runs_once(node) && !node.ancestors().any(is_branch)
    }

    /// Whether `node` is in the start of the object's life, or in a method that only that calls.
    fn runs_once(self, node: Node<'a>) -> bool {
        let member_of = |node: Node<'a>| {
            let is_direct = node.enclosing(Kind::Closure).is_none();
            node.enclosing_declaration().filter(|_| is_direct)
        };
        let starts = |member: Declaration<'_>| {
            matches!(member.name(), "initState" | "onInit")
                || member.kind() == DeclarationKind::Constructor
        };
        let Some(method) = member_of(node) else {
            return false;
        };
        let names = self.class.node().identifiers();
        let mut uses =
            names.filter(|used| used.text() == method.name() && Some(*used) != method.name_node());
        starts(method) || uses.next().and_then(member_of).is_some_and(starts)
    }
}
