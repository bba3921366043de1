//! What every rule is held to.
//!
//! A [`Sample`] is a project and one cause. Whatever a rule proposes for it must parse, satisfy the guard,
//! not be proposed again once it is applied, and be the same for a copy saved with CRLF and a BOM.

use itertools::Itertools;
use similar::{DiffTag, TextDiff};

use super::{Proposal, Rule};
use crate::{
    diagnose::{
        Cause, CompileError, Exception, Failure, Frame, Symptom, TestId, explain::Situation,
    },
    guard::{self, Intent, Submission, Verdict},
    patch::{Change, Origin, Patch},
    path::Location,
    project::{Codebase, History, config::Settings},
    runner::Stage,
    syntax::{Source, TestBlockKind},
    testing::{Case, codebase, path},
};

#[derive(Clone)]
pub struct Sample {
    pub code: Codebase,
    pub history: History,
    pub cause: Cause,
    /// What the guard must say of the first proposal.
    verdict: Verdict,
}

/// Describing a failure. A snippet stands for the place where it first occurs, in the order of the files' names.
impl Sample {
    /// The first cause of a case in `fixtures/cases`.
    pub fn recorded(name: &str) -> Self {
        let case = Case::recorded(name);
        Self::of(case.code, case.causes[0].clone())
    }

    pub fn of(code: Codebase, cause: Cause) -> Self {
        Self {
            code,
            history: History::default(),
            cause,
            verdict: Verdict::Accept,
        }
    }

    /// The first test of the first suite among `files` fails with `message`.
    pub fn failing(files: &[(&str, &str)], message: &str) -> Self {
        let code = codebase(files);
        let suite = path(
            files
                .iter()
                .find(|(name, _)| name.ends_with("_test.dart"))
                .expect("a suite")
                .0,
        );
        let root = code.source(&suite).and_then(Source::root).unwrap();
        let test = root
            .test_blocks()
            .find(|block| block.kind == TestBlockKind::Test);
        let symptom = if message.starts_with("Expected: ") {
            Symptom::Assertion
        } else {
            Symptom::Exception
        };
        let failure = Failure {
            test: TestId {
                name: test.and_then(|test| test.full_name()).unwrap_or_default(),
                suite,
            },
            stage: Stage::Test,
            declared_at: test.map(|test| test.call.node().location()),
            symptom,
            exception: Exception {
                message: message.to_owned(),
                ..Exception::default()
            },
            later: Vec::new(),
            compile_errors: Vec::new(),
            printed: String::new(),
            printed_frames: Vec::new(),
        };
        Self::of(
            code,
            Cause {
                symptom,
                failures: vec![failure],
            },
        )
    }

    /// Adds a file to the project.
    pub fn with(self, file: &str, text: &str) -> Self {
        Self {
            code: self.code.with(&Patch::creating(path(file), text)),
            ..self
        }
    }

    /// Makes the package depend on `name` too.
    pub fn depending_on(self, name: &str) -> Self {
        let mut packages = self.code.packages().to_vec();
        packages[0].dev_dependencies.insert(name.to_owned());
        let files = self
            .code
            .paths()
            .filter_map(|file| Some(Source::new(file.clone(), self.code.text(file)?)));
        Self {
            code: Codebase::in_memory(packages, files),
            ..self.clone()
        }
    }

    /// Names the member of the latest frame, as the VM does for one that a mock does not declare.
    pub fn named(mut self, member: &str) -> Self {
        self.last().exception.frames.last_mut().unwrap().member = member.to_owned();
        self
    }

    /// Adds the next stack frame, from the innermost outwards.
    pub fn at(mut self, snippet: &str) -> Self {
        let frame = self.frame(snippet);
        self.last().exception.frames.push(frame);
        self
    }

    /// Adds a stack frame outside the project.
    pub fn through(mut self, member: &str, library: &str) -> Self {
        self.last().exception.frames.push(Frame {
            member: member.into(),
            library: library.into(),
            location: None,
        });
        self
    }

    /// Flutter caught the error while it built the widget that `snippet` creates.
    pub fn building(mut self, snippet: &str) -> Self {
        let (widget, name) = (
            self.place(snippet),
            snippet.split(['(', '<', '.']).next().unwrap(),
        );
        self.cause.symptom = Symptom::WidgetException;
        self.last().symptom = Symptom::WidgetException;
        self.last().exception.widget = Some(widget);
        self.last().exception.preamble =
            format!("The following assertion was thrown building {name}(dirty):");
        self
    }

    /// The test printed `text`, and a stack that passes through `snippets`.
    pub fn printing(mut self, text: &str, snippets: &[&str]) -> Self {
        let frames = snippets.iter().map(|snippet| self.frame(snippet)).collect();
        self.last().printed = text.to_owned();
        self.last().printed_frames = frames;
        self
    }

    /// The test that holds `snippet` fails with the same message. Later frames are its own.
    pub fn also_in(mut self, snippet: &str) -> Self {
        let place = self.place(snippet);
        let node = self
            .code
            .source(&place.path)
            .and_then(|source| source.node_at(&place))
            .unwrap();
        let test = node.enclosing_test_blocks().next().unwrap();
        let mut failure = self.cause.first().clone();
        failure.test = TestId {
            suite: place.path.clone(),
            name: test.full_name().unwrap_or_default(),
        };
        failure.declared_at = Some(test.call.node().location());
        failure.exception.frames.retain(|frame| {
            frame
                .location
                .as_ref()
                .is_none_or(|at| !self.code.is_test_code(&at.path))
        });
        self.cause.failures.push(failure);
        self
    }

    /// The repair is one that a person must approve.
    pub fn for_review(self) -> Self {
        Self {
            verdict: Verdict::Review,
            ..self
        }
    }

    pub fn place(&self, snippet: &str) -> Location {
        let sources = self
            .code
            .sources_where(|source| source.text().contains(snippet));
        let source = sources
            .first()
            .unwrap_or_else(|| panic!("no file holds `{snippet}`"));
        source.location_of(source.text().find(snippet).unwrap())
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation {
            code: &self.code,
            history: &self.history,
            cause: &self.cause,
        }
    }

    fn frame(&self, snippet: &str) -> Frame {
        let place = self.place(snippet);
        let node = self
            .code
            .source(&place.path)
            .and_then(|source| source.node_at(&place));
        let member = node
            .and_then(|node| node.enclosing_declaration())
            .map(|found| found.qualified_name());
        Frame {
            member: member.unwrap_or_default(),
            library: place.path.to_string(),
            location: Some(place),
        }
    }

    fn last(&mut self) -> &mut Failure {
        self.cause.failures.last_mut().unwrap()
    }
}

/// Judging a rule.
impl Sample {
    /// All that `rule` proposes, each held to the invariants.
    #[track_caller]
    pub fn proposals(&self, rule: &Rule) -> Vec<Proposal> {
        let proposals = self.unchecked(rule);
        for (index, proposal) in proposals.iter().enumerate() {
            let diff = proposal.patch.unified_diff();
            assert!(
                !proposal.diagnosis.is_empty() && !proposal.summary.is_empty(),
                "unexplained:\n{diff}"
            );
            assert!(
                self.keeps_syntax(&proposal.patch),
                "does not parse:\n{diff}"
            );

            let findings = self.findings(rule, &proposal.patch);
            let verdict = findings
                .iter()
                .map(|finding| finding.verdict)
                .max()
                .unwrap_or(Verdict::Accept);
            let allowed = if index == 0 {
                self.verdict
            } else {
                Verdict::Review
            };
            assert!(
                verdict <= allowed,
                "the guard objects: {findings:#?}\n{diff}"
            );

            let again = self.after(&proposal.patch).unchecked(rule);
            assert!(
                again.iter().all(|next| next.summary != proposal.summary),
                "proposed again once applied:\n{diff}"
            );
        }
        let on_windows = self
            .saved_on_windows()
            .unchecked(rule)
            .into_iter()
            .map(|proposal| proposal.patch);
        let expected = proposals
            .iter()
            .map(|proposal| self.as_saved_on_windows(&proposal.patch));
        assert_eq!(
            on_windows.collect_vec(),
            expected.collect_vec(),
            "CRLF and a BOM change the repair"
        );
        proposals
    }

    /// The lines that the first proposal removes and adds, after `-` and `+`.
    #[track_caller]
    pub fn repair(&self, rule: &Rule) -> String {
        changed_lines(
            &self
                .proposals(rule)
                .first()
                .expect("the rule proposes nothing")
                .patch,
        )
    }

    /// The text of a file after the first proposal.
    #[track_caller]
    pub fn repaired(&self, rule: &Rule, file: &str) -> String {
        let patch = self
            .proposals(rule)
            .into_iter()
            .next()
            .expect("the rule proposes nothing")
            .patch;
        self.code
            .with(&patch)
            .text(&path(file))
            .unwrap()
            .to_string()
    }

    #[track_caller]
    pub fn is_left_alone_by(&self, rule: &Rule) {
        let diffs = self
            .unchecked(rule)
            .iter()
            .map(|proposal| proposal.patch.unified_diff())
            .join("\n");
        assert!(diffs.is_empty(), "the rule proposes:\n{diffs}");
    }

    /// The same failure in the patched project, with its places moved along.
    pub fn after(&self, patch: &Patch) -> Self {
        let mut moved = Self {
            code: self.code.with(patch),
            ..self.clone()
        };
        for place in moved.cause.failures.iter_mut().flat_map(places) {
            let sources = self
                .code
                .source(&place.path)
                .zip(moved.code.source(&place.path));
            if let Some(new) = sources.and_then(|(before, after)| follow(place, before, after)) {
                *place = new;
            }
        }
        moved
    }

    fn unchecked(&self, rule: &Rule) -> Vec<Proposal> {
        (rule.propose)(self.situation())
            .into_iter()
            .filter(|proposal| !proposal.patch.is_empty())
            .collect()
    }

    fn keeps_syntax(&self, patch: &Patch) -> bool {
        let has_error = |code: &Codebase, file| {
            code.source(file)
                .and_then(Source::root)
                .is_some_and(|root| root.has_error())
        };
        let patched = self.code.with(patch);
        patch
            .paths()
            .all(|file| !has_error(&patched, file) || has_error(&self.code, file))
    }

    fn findings(&self, rule: &Rule, patch: &Patch) -> Vec<guard::Finding> {
        let (origin, settings) = (Origin::Rule(rule.name.to_owned()), Settings::default());
        guard::inspect(Submission {
            intent: Intent::Repair,
            before: &self.code,
            patch,
            origin: &origin,
            history: &self.history,
            settings: &settings,
        })
    }

    fn saved_on_windows(&self) -> Self {
        let resave = |source: &Source| {
            let text = source.text();
            (
                source.path().clone(),
                Change {
                    before: Some(text.clone()),
                    after: Some(windows(text).into()),
                },
            )
        };
        let patch = self
            .code
            .sources_where(|_| true)
            .into_iter()
            .map(resave)
            .collect();
        Self {
            code: self.code.with(&patch),
            ..self.clone()
        }
    }

    fn as_saved_on_windows(&self, patch: &Patch) -> Patch {
        let resave = |change: &Change| match &change.before {
            Some(before) => Change {
                before: Some(windows(before).into()),
                after: change.after.as_deref().map(|after| windows(after).into()),
            },
            None => change.clone(),
        };
        patch
            .changes()
            .map(|(file, change)| (file.clone(), resave(change)))
            .collect()
    }
}

pub fn changed_lines(patch: &Patch) -> String {
    let is_change = |line: &&str| {
        line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---")
    };
    patch
        .unified_diff()
        .lines()
        .filter(is_change)
        .map(|line| format!("{line}\n"))
        .collect()
}

fn windows(text: &str) -> String {
    format!(
        "\u{feff}{}",
        text.trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\n', "\r\n")
    )
}

fn places(failure: &mut Failure) -> impl Iterator<Item = &mut Location> {
    let exceptions = std::iter::once(&mut failure.exception).chain(&mut failure.later);
    exceptions
        .flat_map(|exception| {
            exception
                .frames
                .iter_mut()
                .map(|frame| &mut frame.location)
                .chain([&mut exception.widget])
        })
        .chain(
            failure
                .printed_frames
                .iter_mut()
                .map(|frame| &mut frame.location),
        )
        .chain(
            failure
                .compile_errors
                .iter_mut()
                .map(|error: &mut CompileError| &mut error.location),
        )
        .chain([&mut failure.declared_at])
        .flatten()
}

/// Where the token at `place` went, or where its replacement starts.
fn follow(place: &Location, before: &Source, after: &Source) -> Option<Location> {
    let offset = before.offset_of(place.line, place.column)?;
    let [old, new] = [before.root()?, after.root()?].map(|root| root.tokens().collect_vec());
    let index = old.iter().position(|token| token.range().end > offset)?;
    let [old_words, new_words] =
        [&old, &new].map(|tokens| tokens.iter().map(|token| token.text()).collect_vec());
    let diff = TextDiff::from_slices(&old_words, &new_words);
    let step = diff
        .ops()
        .iter()
        .find(|step| step.old_range().contains(&index))?;
    let within = if step.tag() == DiffTag::Equal {
        index - step.old_range().start
    } else {
        0
    };
    Some(new.get(step.new_range().start + within)?.location())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patch::Edit;

    const FILES: &[(&str, &str)] = &[
        ("lib/a.dart", "int a() => 1\n;\n"),
        (
            "test/a_test.dart",
            "void main() {\n  test('a', () => a());\n}\n",
        ),
    ];

    fn inserting(situation: Situation<'_>, text: &str) -> Vec<Proposal> {
        let source = situation.code.source(&path("lib/a.dart")).unwrap();
        let patch = Patch::editing(source, [Edit::insert(0, text)]).unwrap();
        vec![Proposal {
            diagnosis: "Why.".into(),
            summary: "What".into(),
            patch,
        }]
    }

    fn judge(propose: fn(Situation<'_>) -> Vec<Proposal>) -> String {
        Sample::failing(FILES, "Oops").at("a()").repair(&Rule {
            name: "sample",
            about: "",
            propose,
        })
    }

    #[test]
    fn a_rule_that_settles_passes() {
        let once = |situation: Situation<'_>| {
            let is_done = situation.cause.location().unwrap().line == 2;
            if is_done {
                Vec::new()
            } else {
                inserting(situation, "// One.\n")
            }
        };
        assert_eq!(judge(once), "+// One.\n");
    }

    #[test]
    #[should_panic(expected = "proposed again")]
    fn a_rule_that_never_settles_fails() {
        judge(|situation| inserting(situation, "// One.\n"));
    }

    #[test]
    #[should_panic(expected = "does not parse")]
    fn a_rule_that_breaks_syntax_fails() {
        judge(|situation| inserting(situation, "class {"));
    }

    #[test]
    fn the_other_descriptions_reach_the_failure() {
        let sample = Sample::failing(FILES, "Oops")
            .through("f", "dart:core")
            .building("a()")
            .printing("Hm", &["test("]);
        let sample = sample.also_in("() => a()").for_review();
        assert_eq!(
            sample.cause.failures[1]
                .exception
                .widget
                .as_ref()
                .unwrap()
                .to_string(),
            "lib/a.dart:1"
        );
        assert_eq!(sample.cause.first().printed_frames[0].member, "main");
    }
}
