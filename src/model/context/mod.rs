//! What a prompt shows: the failures, their tests, and the code that most likely holds the fault.

mod changes;
mod excerpts;
mod failures;
mod requests;
mod suspects;

use itertools::Itertools;

pub use excerpts::{GAP, Shown};
pub use failures::{Run, describe, describe_compile_errors};
pub use requests::is_named;
pub use suspects::suspects;

use super::{Question, message::shortened, view::View};
use crate::{
    diagnose::{Cause, Failure, Symptom},
    project::History,
    syntax::{Declaration, DeclarationKind, Kind, Language, Node},
};
use excerpts::{Excerpts, shell};
use suspects::Suspect;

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
}

impl Context {
    pub fn new(question: &Question<'_>) -> Self {
        Self {
            view: View::new(question.code, question.settings),
            history: question.history.clone(),
            causes: question.causes.to_vec(),
            hints: question.hints.to_vec(),
        }
    }

    /// The first prompt, in at most `limit` bytes.
    pub fn opening(&self, limit: usize) -> Passage {
        let failures = representatives(&self.causes);
        let mut text = describe(&self.view, &failures, Run::Unpatched, limit / 5);
        if !self.hints.is_empty() {
            text += &format!("Known so far: {}\n", shortened(&self.hints.iter().unique().join(" "), limit / 10));
        }
        let code = self.code_behind(&failures, &Shown::default(), (limit - limit / 20).saturating_sub(text.len()));
        text += &code.text;
        text += &changes::describe(&self.view, &self.history, &code.shown, limit / 20);
        Passage { text, shown: code.shown }
    }

    /// The next likeliest code for the causes, after a patch to what was shown has failed.
    pub fn more(&self, shown: &Shown, limit: usize) -> Passage {
        self.code_behind(&representatives(&self.causes), shown, limit)
    }

    /// The tests of some failures, without the code that they lead to.
    pub fn tests(&self, failures: &[&Failure], shown: &Shown, limit: usize) -> Passage {
        let mut excerpts = Excerpts::new(&self.view, shown);
        self.add_tests(&mut excerpts, failures, limit);
        excerpts.finish().into()
    }

    pub fn requested(&self, requests: &[String], shown: &Shown, limit: usize) -> Passage {
        let mut excerpts = Excerpts::new(&self.view, shown);
        let remarks = requests::answer(&self.view, requests, &mut excerpts, limit);
        let (code, shown) = excerpts.finish();
        let text = if code.is_empty() && remarks.is_empty() { "You have seen all that.\n".to_owned() } else { remarks };
        Passage { text: text + &code, shown }
    }

    /// Spends the budget in order of need: tests, suspects, then what makes their files readable.
    fn code_behind(&self, failures: &[&Failure], shown: &Shown, limit: usize) -> Passage {
        let code = &self.view.code;
        let mut excerpts = Excerpts::new(&self.view, shown);
        self.add_tests(&mut excerpts, failures, limit / 4);
        let suspects = suspects(code, &self.history, failures);
        for (rank, suspect) in by_worth(&suspects).enumerate() {
            if !add_declaration(&mut excerpts, suspect.declaration, rank, limit - limit / 8) {
                add_frames(&mut excerpts, suspect.declaration.node(), failures, limit - limit / 8);
            }
        }
        for failure in failures.iter().filter(|failure| may_lack_code(failure)) {
            let broken = suspects::places(failure).filter_map(|at| code.source(&at.path));
            for source in broken.chain(suspects::imported_by(code, &failure.test.suite)) {
                excerpts.add_file(source, limit.min(excerpts.bytes() + SMALL_REST));
            }
        }
        let (tests, app): (Vec<_>, Vec<_>) = excerpts.files().into_iter().partition(|it| code.is_test_code(it.path()));
        for source in app.iter().chain(&tests) {
            if !excerpts.add_file(source, limit.min(excerpts.bytes() + SMALL_REST)) {
                let directives = source.root().into_iter().flat_map(Node::children).filter(|it| it.is(Kind::Directive));
                excerpts.add(
                    source,
                    directives.map(|it| it.line()..=it.last_line()),
                    limit.min(excerpts.bytes() + 600),
                );
            }
        }
        for source in app {
            excerpts.add_outline(source, limit.min(excerpts.bytes() + SMALL_REST));
        }
        excerpts.finish().into()
    }

    fn add_tests<'a>(&'a self, excerpts: &mut Excerpts<'a>, failures: &[&Failure], limit: usize) {
        for failure in failures.iter().take(MAX_TESTS) {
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
    let ranked = causes.iter().flat_map(|cause| cause.failures.iter().enumerate());
    ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, failure)| failure).collect()
}

/// In JavaScript, calling what does not exist is no compile error.
fn may_lack_code(failure: &Failure) -> bool {
    failure.symptom == Symptom::CompileError || !Language::is_dart(&failure.test.suite)
}

fn by_worth<'a, 'b>(suspects: &'b [Suspect<'a>]) -> impl Iterator<Item = &'b Suspect<'a>> {
    suspects.iter()
}

/// A type is shown as its state: its heading and fields. Its other members are suspects of their own.
fn add_declaration<'a>(excerpts: &mut Excerpts<'a>, found: Declaration<'a>, rank: usize, limit: usize) -> bool {
    /// The comments of the likeliest suspects say what they should do. Further down they only take room.
    const COMMENTED: usize = 6;
    let node = found.node();
    if found.is_type() {
        let is_state =
            |it: &Declaration<'_>| matches!(it.kind(), DeclarationKind::Variable | DeclarationKind::EnumValue);
        let fields = found.members().filter(is_state).map(|field| field.node().line()..=field.node().last_line());
        return excerpts.add(node.source(), fields.chain(shell(found)), limit.min(excerpts.bytes() + SMALL_REST));
    }
    let is_added = excerpts.add_node(node, node.line(), limit);
    if is_added && rank < COMMENTED {
        excerpts.add_node(node, found.first_line_with_comment(), limit.min(excerpts.bytes() + 400));
    }
    is_added
}

/// The start of a node that is too long, and the lines around the places in it that the failures name.
fn add_frames<'a>(excerpts: &mut Excerpts<'a>, node: Node<'a>, failures: &[&Failure], limit: usize) {
    let places = failures.iter().take(MAX_TESTS).flat_map(|failure| suspects::places(failure));
    for at in
        places.filter(|at| at.path == *node.source().path() && (node.line()..=node.last_line()).contains(&at.line))
    {
        let around = |margin| [node.line()..=node.line(), at.line.saturating_sub(margin)..=at.line + margin];
        _ = [FRAME_MARGIN, 2].into_iter().any(|margin| excerpts.add(node.source(), around(margin), limit));
    }
}

#[cfg(test)]
mod tests;
