//! The last word on safety: each probe is judged as it is written, with the harness as the user left it.

use std::collections::{BTreeSet, HashMap};

use super::Workshop;
use crate::{
    generate::{
        account::SkipKind,
        draft::{Case, Form},
        files::tests_in,
        safety::{Gestures, Safety},
    },
    syntax::{Node, TestBlockKind},
};

impl Workshop<'_> {
    /// Leaves only probes that were read and found safe.
    pub(super) fn vet(&mut self) {
        let code = self.files.code();
        let safety = Safety::new(&code);
        for index in self.standing() {
            let path = self.suites[index].path.clone();
            let Some(root) = code.source(&path).and_then(|it| it.valid_root()) else {
                self.drop_suite(
                    index,
                    &SkipKind::Fails.because("its draft is too large or cannot be parsed"),
                );
                continue;
            };
            let hooks = root
                .test_blocks()
                .filter(|it| !matches!(it.kind, TestBlockKind::Test | TestBlockKind::Group));
            let hooks: Vec<Node<'_>> = hooks.map(|it| it.call.node()).collect();
            let (mut by_words, mut reaches) = (HashMap::new(), HashMap::new());
            for test in tests_in(root.source()) {
                let node = test.call.node();
                let acts = node.text().contains(&format!("{}isUnique", Case::PROBE));
                let judge = || {
                    safety.of(
                        &[&hooks[..], &[node]].concat(),
                        if acts { Gestures::Any } else { Gestures::None },
                    )
                };
                // Probes that differ only in their numbers and strings reach the same code.
                let words: BTreeSet<&str> = node.identifiers().map(Node::text).collect();
                reaches.insert(
                    test.full_name().unwrap_or_default(),
                    by_words.entry(words).or_insert_with(judge).clone(),
                );
            }
            let suite = &mut self.suites[index];
            for (name, reach) in &mut reaches {
                let form = suite
                    .place_of(name)
                    .map(|(series, _)| &mut suite.series[series].form);
                if let Some(Form::Show { is_chancy, steady }) =
                    form.filter(|_| reach.chance.is_some())
                {
                    *is_chancy = true;
                    reach.chance.take_if(|_| !steady.is_empty());
                }
            }
            self.drop_tests(index, |name, _| {
                let Some(reach) = reaches.get(name) else {
                    return Some(SkipKind::Unsafe.because("it was not judged"));
                };
                let hazard = reach.hazard.as_ref().map(|it| SkipKind::Unsafe.because(it));
                hazard.or(reach.chance.as_ref().map(|it| SkipKind::Varies.because(it)))
            });
        }
    }
}
