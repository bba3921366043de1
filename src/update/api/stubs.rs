//! The answers of stubs, and the matchers of futures, for a result that has changed.

use super::{follower::Follower, result::ResultChange};
use crate::{
    patch::Edit,
    repair::edit::wrap::deleting,
    syntax::{Call, Node},
    update::rewriting::taker,
};

const EXPECT: &[&str] = &["expect", "expectLater"];

impl<'a> Follower<'a> {
    /// `answer` is the `thenReturn` or `thenAnswer` of a stub.
    pub fn follow_stub(
        &mut self,
        answer: Call<'a>,
        change: &ResultChange<'a>,
        hint: &str,
    ) -> Option<()> {
        let (name, given) = (answer.name_node()?, answer.positional(0)?);
        let closure = given.as_function().filter(|_| name.text() == "thenAnswer");
        let result = match closure {
            Some(closure) => closure.result(),
            None => Some(given).filter(|_| name.text() == "thenReturn"),
        };
        let of_future = |result: Node<'a>| {
            result
                .as_call()
                .filter(|call| call.names() == ["Future", "value"])
                .map_or(Some(result), |call| call.positional(0))
        };
        let value = result.and_then(of_future);
        let before = self.editor.text(answer.node());
        if let Some((value, converted)) = value.and_then(|value| {
            Some((
                value,
                self.converted(value, &change.from, &change.to, hint)
                    .filter(|_| self.was_written(answer))?,
            ))
        }) {
            self.editor.replace(value, converted);
        }
        let text = value.map_or("null".to_owned(), |value| self.editor.text(value));
        match (change.was_future, change.is_future, closure) {
            (false, true, None) if result.is_some() => {
                let body = if change.to.type_.name() == "void" {
                    "{}".to_owned()
                } else {
                    format!("=> {text}")
                };
                self.editor.replace(name, "thenAnswer");
                self.editor.replace(given, format!("(_) async {body}"));
            }
            (false, true, Some(closure)) if !closure.is_async() => self
                .editor
                .add([Edit::insert(closure.body().range().start, "async ")]),
            (true, false, Some(closure))
                if closure.parameters().iter().all(|own| own.name == "_")
                    && closure.block().is_none_or(Node::is_leaf) =>
            {
                self.editor.replace(name, "thenReturn");
                self.editor.replace(given, text);
            }
            (true, false, Some(closure)) => {
                self.editor.add(closure.body().token("async").map(deleting))
            }
            _ => {}
        }
        (self.editor.text(answer.node()) != before).then_some(())
    }

    /// Whether the file had this call at the base.
    fn was_written(&self, call: Call<'a>) -> bool {
        let mut former = self
            .outdated
            .base
            .source(self.file.path())
            .into_iter()
            .flat_map(|file| file.calls());
        former.any(|other| {
            other.name() == call.name()
                && other
                    .argument_list()
                    .spelling()
                    .eq(call.argument_list().spelling())
        })
    }

    /// Matchers of futures do not take the value that `node` now is.
    pub fn expect_at_once(&mut self, node: Node<'a>) -> Option<()> {
        let expectation = taker(node)
            .filter(|call| EXPECT.contains(&call.name()) && call.positional(0) == Some(node))?;
        let matcher = expectation.positional(1)?;
        let name = matcher.used_name()?.text();
        match matcher.as_call().and_then(|call| call.positional(0)) {
            Some(expected) if name == "completion" => {
                self.editor.replace(matcher, self.editor.text(expected))
            }
            _ if name == "completes" || name.starts_with("throws") => {
                self.editor
                    .replace(node, format!("() => {}", self.editor.text(node)));
                self.editor.add(
                    (name == "completes")
                        .then(|| Edit::replace(matcher.range(), "returnsNormally")),
                );
            }
            _ => return None,
        }
        Some(())
    }
}
