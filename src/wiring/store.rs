//! Redux stores. A fake one is of no use: every connector listens to its store as soon as it is built.

use itertools::Itertools;

use super::{App, Writer, instance::MAX_DEPTH, outside::reaches_outside};
use crate::{
    project::{base_name, is_same_type, type_arguments},
    syntax::{Call, Node},
};

/// The arguments that give a store its behaviour, apart from the reducer and the state.
const SIDE_EFFECTS: [&str; 2] = ["middleware", "persistor"];

impl<'a> Writer<'a> {
    /// If `type_` is a store, a new one as the app makes it, less the middleware that a test must not or cannot have.
    pub fn store(&mut self, type_: &str, is_safe: impl Fn(Node<'a>) -> bool) -> Option<String> {
        let (code, type_) = (self.code, type_.trim_end_matches('?'));
        if base_name(type_) != "Store" || type_arguments(type_).len() != 1 {
            return None;
        }
        let is_fit = |node: Node<'a>| !reaches_outside(code, node, MAX_DEPTH) && is_safe(node);
        let mut sites = App::around(code, self.near.path()).calls("Store");
        sites.retain(|site| {
            site.name() == "Store"
                && code
                    .type_of(site.node())
                    .is_some_and(|made| is_same_type(&made, type_))
        });
        sites
            .into_iter()
            .find_map(|site| self.store_like(site, type_, is_fit))
    }

    fn store_like(
        &mut self,
        site: Call<'a>,
        type_: &str,
        is_fit: impl Fn(Node<'a>) -> bool,
    ) -> Option<String> {
        let mut arguments = Vec::new();
        for argument in site.arguments() {
            let copied = Some(argument.value)
                .filter(|it| is_fit(*it))
                .and_then(|it| self.copy(it));
            let value = match (copied, argument.label) {
                (Some(value), _) => value,
                (None, Some(label)) if SIDE_EFFECTS.contains(&label) => continue,
                // An app may start from a state that it has loaded.
                (None, Some("initialState")) => self.sample(type_arguments(type_)[0], &[])?,
                (None, _) => return None,
            };
            arguments.push(
                argument
                    .label
                    .into_iter()
                    .chain([value.as_str()])
                    .join(": "),
            );
        }
        Some(format!("{}({})", self.type_(type_)?, arguments.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{path, resolved};

    fn store(main: &str) -> Option<String> {
        let text = format!(
            "import 'package:redux/redux.dart';
             class Score {{ const Score(); }}
             class Upload {{ call() => http.post(url); }}
             Score reduce(Score score, action) => score;
             void log(store, action, next) => next(action);
             void main() async {{ {main} }}"
        );
        let (_folder, code) = resolved(
            &[
                ("lib/main.dart", &text),
                ("test/a_test.dart", "import 'package:app/main.dart';"),
            ],
            &[("redux/redux.dart", "class Store<State> {}")],
        );
        Writer::new(&code, code.source(&path("test/a_test.dart")).unwrap())
            .store("Store<Score>", |_| true)
    }

    const PLAIN: &str = "Store<Score>(reduce, initialState: const Score())";

    #[test]
    fn is_made_as_the_app_makes_it() {
        let logged = "Store<Score>(reduce, initialState: const Score(), middleware: [log])";
        assert_eq!(store(&format!("final store = {logged};")).unwrap(), logged);
        assert_eq!(
            store("Store(reduce, initialState: const Score());").unwrap(),
            PLAIN
        );
        assert_eq!(store("Store<int>(count, initialState: 0);"), None);
    }

    #[test]
    fn does_without_what_a_test_cannot_have() {
        for main in [
            "Store<Score>(reduce, initialState: const Score(), middleware: [Upload()]);",
            "final own = [log]; Store<Score>(reduce, initialState: const Score(), middleware: own);",
            "final saved = await load(); Store<Score>(reduce, initialState: saved);",
        ] {
            assert_eq!(store(main).unwrap(), PLAIN, "{main}");
        }
    }
}
