//! The last word on safety: each probe is judged as it is written, with the harness as the user left it.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::drafts::Drafts;
use crate::{
    generate::{
        account::{Skip, SkipKind},
        draft::Form,
        files::blocks_in,
    },
    probe::Safety,
    semantic::Gestures,
    syntax::{
        Node, Source,
        TestBlockKind::{Group, Test},
    },
};

/// Leaves only probes that were read and found safe.
pub fn drop_unsafe(drafts: &mut Drafts<'_>) {
    let code = drafts.files.code();
    let safety = Safety::new(&code);
    for index in drafts.standing() {
        let suite = &mut drafts.suites[index];
        let Some(root) = code.source(&suite.path).and_then(Source::valid_root) else {
            let skip = SkipKind::Fails.because("its draft is too large or cannot be parsed");
            drafts.drop_suite(index, &skip);
            continue;
        };
        let hooks = root
            .test_blocks()
            .filter(|block| !matches!(block.kind, Test | Group));
        let hooks = hooks.map(|hook| hook.call.node()).collect_vec();
        let (mut by_words, mut verdicts) = (HashMap::new(), HashMap::new());
        for probe in blocks_in(root.source(), Test) {
            let (node, name) = (probe.call.node(), probe.full_name().unwrap_or_default());
            let Some((series, _)) = suite.place_of(&name) else {
                continue;
            };
            let form = &mut suite.series[series].form;
            let gestures = match form {
                Form::Gesture => Gestures::Any,
                _ => Gestures::None,
            };
            let judge = || safety.of(&[&hooks[..], &[node]].concat(), gestures);
            // Probes that differ only in their numbers and strings reach the same code.
            let words: BTreeSet<&str> = node.identifiers().map(Node::text).collect();
            let mut risks = by_words.entry(words).or_insert_with(judge).clone();
            if let Form::Show { is_chancy, steady } = form {
                *is_chancy |= risks.chance.is_some();
                risks.chance.take_if(|_| !steady.is_empty());
            }
            verdicts.insert(name, Skip::for_risks(&risks));
        }
        let unjudged = Some(SkipKind::Unsafe.because("it was not judged"));
        drafts.drop_tests(index, |_, name, _| {
            verdicts.get(name).unwrap_or(&unjudged).clone()
        });
    }
}
