//! What a prompt shows: the failures, their tests, and the code that most likely holds the fault.

mod budget;
mod changes;
mod excerpts;
mod failures;
mod outdated;
mod relatives;
mod requests;
mod suspects;
mod vocabulary;
mod weights;

use std::iter;

use itertools::Itertools;

pub use excerpts::{GAP, Shown};
pub use failures::{Run, describe, describe_compile_errors};
pub use requests::is_named;
pub use suspects::suspects;

use super::{Question, message::shortened, view::View};
use crate::{
    diagnose::{Breakage, Cause, Failure, Symptom},
    guard::Intent,
    project::History,
    syntax::{Declaration, DeclarationKind, Kind, Language, Node},
};
use budget::{PRIME_SUSPECTS, USUAL_OPENING};
use excerpts::{Excerpts, Lines, shell};
use suspects::Suspect;

const FAILURE_BYTES: usize = 2600;
/// Tests after the first mostly repeat it, and are shown only while the total is below this.
const FURTHER_TESTS_BYTES: usize = 2200;
/// The rest of the likeliest file is worth more: a repair often takes in the neighbours of the fault.
const PRIME_REST: usize = 6000;
/// A file is shown whole if that adds no more than this. Gaps cost a model more than a few spare lines do.
const SMALL_REST: usize = 1500;
const MAX_TESTS: usize = 4;
/// Lines on each side of a stack frame, where its declaration is too long to show.
const FRAME_MARGIN: usize = 12;

/// Text for a prompt, and the lines of files that it shows.
#[derive(Default)]
pub struct Passage {
    pub text: String,
    pub shown: Shown,
}

/// A question, kept for the length of a conversation.
pub struct Context {
    pub view: View,
    history: History,
    causes: Vec<Cause>,
    hints: Vec<String>,
    breakage: Option<Breakage>,
    intent: Intent,
}

impl Context {
    pub fn new(question: &Question<'_>) -> Self {
        Self {
            view: View::new(question.code, question.settings),
            history: question.history.clone(),
            causes: question.causes.to_vec(),
            hints: question.hints.to_vec(),
            breakage: question.breakage.cloned(),
            intent: question.intent,
        }
    }

    /// The first prompt, in at most `limit` bytes.
    pub fn opening(&self, limit: usize) -> Passage {
        if let Some(breakage) = self
            .breakage
            .as_ref()
            .filter(|_| self.intent != Intent::Repair)
        {
            return self.opening_of_update(breakage, limit);
        }
        let failures = representatives(&self.causes);
        let suspects = self.suspects();
        let limit = limit.min(budget::opening_for(&suspects));
        let for_failures = (limit / 5).min(FAILURE_BYTES);
        let mut text = describe(&self.view, &failures, Run::Unpatched, for_failures);
        if !self.hints.is_empty() {
            let hints = shortened(&self.hints.iter().unique().join(" "), limit / 10);
            text += &format!("Known so far: {hints}\n");
        }
        if let Some(breakage) = &self.breakage {
            text += &changes::culprits(&self.view, &self.history, breakage, limit / 5);
        }
        let has_changes = self.breakage.is_none() && !self.history.uncommitted.is_empty();
        let for_changes = if has_changes { limit / 20 } else { 0 };
        let for_code = (limit - for_changes).saturating_sub(text.len());
        let code = self.code_behind(&suspects, &Shown::default(), for_code);
        text += &code.text;
        text += &changes::describe(&self.view, &self.history, &code.shown, for_changes);
        Passage { text, ..code }
    }

    /// The next likeliest code for the causes, after a patch to what was shown has failed.
    pub fn more(&self, shown: &Shown, limit: usize) -> Passage {
        self.code_behind(&self.suspects(), shown, limit)
    }

    /// The tests of some failures, without the code that they lead to.
    pub fn tests(&self, failures: &[&Failure], shown: &Shown, limit: usize) -> Passage {
        let mut excerpts = Excerpts::new(&self.view, shown);
        self.add_tests(&mut excerpts, failures, limit);
        excerpts.finish().into()
    }

    pub fn requested(&self, requests: &[String], shown: &Shown, limit: usize) -> Passage {
        let mut excerpts = Excerpts::new(&self.view, shown);
        let mut text = requests::answer(&self.view, requests, &mut excerpts, limit);
        let (code, shown) = excerpts.finish();
        text += &code;
        if text.is_empty() {
            text += "You have seen all that.\n";
        }
        Passage { text, shown }
    }

    fn suspects(&self) -> Vec<Suspect<'_>> {
        let code = &self.view.code;
        let suspects = suspects(code, &self.history, &representatives(&self.causes));
        budget::by_worth(relatives::with_relatives(code, &suspects))
    }

    /// Spends the budget in order of need: tests, suspects, then what makes their files readable.
    fn code_behind<'a>(&'a self, suspects: &[Suspect<'a>], shown: &Shown, limit: usize) -> Passage {
        let (code, failures) = (&self.view.code, &representatives(&self.causes));
        let mut excerpts = Excerpts::new(&self.view, shown);
        self.add_tests(&mut excerpts, failures, limit.min(USUAL_OPENING) / 4);
        let for_suspects = limit - limit.min(USUAL_OPENING) / 16;
        for (rank, Suspect { declaration, .. }) in suspects.iter().enumerate() {
            let is_added = add_declaration(&mut excerpts, *declaration, rank, for_suspects);
            if !is_added {
                add_frames(&mut excerpts, declaration.node(), failures, for_suspects);
            }
        }
        for failure in failures.iter().filter(|failure| may_lack_code(failure)) {
            let broken = suspects::places(failure).filter_map(|at| code.source(&at.path));
            for source in broken.chain(suspects::imported_by(code, failure)) {
                excerpts.add_file(source, limit.min(excerpts.bytes() + SMALL_REST));
            }
        }
        if let Some(prime) = suspects.first() {
            let source = prime.declaration.node().source();
            excerpts.add_file(source, limit.min(excerpts.bytes() + PRIME_REST));
        }
        let files = excerpts.files().into_iter();
        let (tests, app): (Vec<_>, Vec<_>) = files.partition(|file| code.is_test_code(file.path()));
        for source in app.iter().chain(&tests) {
            if !excerpts.add_file(source, limit.min(excerpts.bytes() + SMALL_REST)) {
                let parts = source.root().into_iter().flat_map(Node::children);
                let directives = parts.filter(|part| part.is(Kind::Directive)).map(lines_of);
                excerpts.add(source, directives, limit.min(excerpts.bytes() + 600));
            }
        }
        for source in app {
            excerpts.add_outline(source, limit.min(excerpts.bytes() + SMALL_REST));
        }
        excerpts.finish().into()
    }

    fn add_tests<'a>(&'a self, excerpts: &mut Excerpts<'a>, failures: &[&Failure], limit: usize) {
        let limits = iter::once(limit).chain(iter::repeat(limit.min(FURTHER_TESTS_BYTES)));
        for (failure, limit) in failures.iter().take(MAX_TESTS).zip(limits) {
            for node in suspects::test_code(&self.view.code, failure) {
                if !excerpts.add_node(node, node.line(), limit) {
                    add_frames(excerpts, node, &[failure], limit);
                }
            }
        }
    }
}

impl From<(String, Shown)> for Passage {
    fn from((text, shown): (String, Shown)) -> Self {
        Self { text, shown }
    }
}

/// All failures, taking one from each cause in turn.
pub fn representatives(causes: &[Cause]) -> Vec<&Failure> {
    let ranked = causes.iter().flat_map(|cause| (0..).zip(&cause.failures));
    let sorted = ranked.sorted_by_key(|(rank, _)| *rank);
    sorted.map(|(_, failure)| failure).collect()
}

/// In JavaScript, calling what does not exist is no compile error.
fn may_lack_code(failure: &Failure) -> bool {
    failure.symptom == Symptom::CompileError || !Language::is_dart(&failure.test.suite)
}

/// A type is shown as its state: its heading and fields. Its other members are suspects of their own.
fn add_declaration<'a>(
    excerpts: &mut Excerpts<'a>,
    found: Declaration<'a>,
    rank: usize,
    limit: usize,
) -> bool {
    let node = found.node();
    if found.is_type() {
        let kinds = [DeclarationKind::Variable, DeclarationKind::EnumValue];
        let fields = found.members().filter(|one| kinds.contains(&one.kind()));
        let lines = fields.map(Declaration::node).map(lines_of);
        let limit = limit.min(excerpts.bytes() + SMALL_REST);
        return excerpts.add(node.source(), lines.chain(shell(found)), limit);
    }
    let is_added = excerpts.add_node(node, node.line(), limit);
    if is_added && rank < PRIME_SUSPECTS {
        let limit = limit.min(excerpts.bytes() + 400);
        excerpts.add_node(node, found.first_line_with_comment(), limit);
    }
    is_added
}

/// The start of a node that is too long, and the lines around the places in it that the failures name.
fn add_frames<'a>(
    excerpts: &mut Excerpts<'a>,
    node: Node<'a>,
    failures: &[&Failure],
    limit: usize,
) {
    let (source, first, failures) = (node.source(), node.line(), failures.iter().take(MAX_TESTS));
    let places = failures.flat_map(|failure| suspects::places(failure));
    for at in places.filter(|at| at.path == *source.path() && lines_of(node).contains(&at.line)) {
        for margin in [FRAME_MARGIN, 2] {
            let around = at.line.saturating_sub(margin)..=at.line + margin;
            if excerpts.add(source, [first..=first, around], limit) {
                break;
            }
        }
    }
}

fn lines_of(node: Node<'_>) -> Lines {
    node.line()..=node.last_line()
}

#[cfg(test)]
mod tests;
