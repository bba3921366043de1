//! The instruments that tell through which rounds of loops and calls of helpers a test came to a site.

use super::{PREFIX, edits::FileEdits};
use crate::{
    repair::edit::wrap::constant_around,
    syntax::{Call, Field, Function, Kind, Node},
    update::record::shape::{helper_name, iterated},
};

impl<'a> FileEdits<'_, 'a> {
    /// The arguments that tell the library where `node` is, and how the test came there.
    pub(super) fn origin(&mut self, node: Node<'a>) -> String {
        format!("{}, {}", self.places.add(node), self.trail(node))
    }

    fn trail(&self, node: Node<'a>) -> String {
        let nearest = self.trails.iter().rfind(|(body, _)| body.contains(node));
        nearest
            .map_or("const []", |(_, variable)| variable)
            .to_owned()
    }

    pub(super) fn helper_call(&mut self, call: Call<'a>) -> Option<()> {
        self.of.helpers.get(call.name())?;
        let last = call
            .values()
            .last()
            .filter(|last| constant_around(*last).is_none())?;
        let origin = self.origin(call.node());
        self.wrap(last, &format!("passing({origin}, "));
        Some(())
    }

    /// Gives a loop or a helper a trail of its own.
    pub(super) fn scope(&mut self, node: Node<'a>) -> Option<()> {
        let is_loop = node.is(Kind::Loop) || iterated(node).is_some();
        if !(is_loop || takes_arguments(node)) || !self.of.leads_to_site(node) {
            return None;
        }
        let (outer, place) = (self.trail(node), self.places.add(node));
        let trail = if is_loop {
            format!("round({place}, {outer})")
        } else {
            format!("entered({outer})")
        };
        let (variable, function) = (format!("$trail{place}"), node.as_function());
        let declaration = format!(" final {variable} = {PREFIX}.{trail}; ");
        let body = match function {
            Some(function) => function.block().or(function.expression())?,
            None => node.field(Field::Body)?,
        };
        match function {
            _ if body.is(Kind::Block) => self.open(body.range().start + 1, declaration),
            Some(function) => self.give_block(node, function, &declaration)?,
            None => {
                body.if_kind(Kind::ExpressionStatement)?;
                self.open(body.range().start, format!("{{{declaration}"));
                self.close(body.range().end, " }");
            }
        }
        self.trails.push((body, variable));
        Some(())
    }

    /// Turns `=> value` into a block that starts with `declaration`.
    fn give_block(
        &mut self,
        node: Node<'a>,
        function: Function<'a>,
        declaration: &str,
    ) -> Option<()> {
        let (body, result) = (
            function.body(),
            function.return_type().map_or("", Node::text),
        );
        // A block may not return the value that an asynchronous arrow may drop.
        let may_return = !function.is_async() || !result.contains("void");
        let arrow = body.token("=>").filter(|_| may_return)?;
        let returns = result != "void" && iterated(node).is_none();
        let keyword = if returns { "return " } else { "" };
        self.replace(node, arrow.range(), &format!("{{{declaration}{keyword}"));
        self.close(
            body.range().end,
            if body.token(";").is_some() {
                " }"
            } else {
                "; }"
            },
        );
        Some(())
    }
}

pub fn takes_arguments(node: Node<'_>) -> bool {
    let is_function = matches!(
        node.kind(),
        Kind::Closure | Kind::FunctionDeclaration | Kind::Member
    );
    let function = is_function.then(|| node.as_function()).flatten();
    function.is_some_and(|function| !function.parameters().is_empty())
        && helper_name(node).is_some_and(|name| name != "main")
}
