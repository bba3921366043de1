//! How promising a move looks before it is tried. Costs are in steps: a move that costs 2 less is worth two detours.

use std::sync::LazyLock;

use super::{
    Action, Step,
    app::{Goal, Move, Screen, Shape},
    evidence::Criterion,
    words::{Words, words},
};

static ONWARD: LazyLock<Words> = LazyLock::new(|| {
    words("add apply confirm continue create done enter login next ok save send start submit yes")
});
static BACKWARD: LazyLock<Words> =
    LazyLock::new(|| words("back cancel close discard dismiss logout no reset undo"));
static NUMERIC: LazyLock<Words> =
    LazyLock::new(|| words("age amount card code count number phone pin price quantity year zip"));

pub struct Ranking<'a> {
    goal: &'a Goal,
    /// Steps that used to work.
    hints: Vec<Step>,
    wanted: Words,
}

impl<'a> Ranking<'a> {
    pub fn new(goal: &'a Goal, criterion: Criterion<'_>, hints: &[Step]) -> Self {
        let mut texts = vec![goal.text.as_str()];
        texts.extend(goal.instruction.as_deref());
        texts.extend(hints.iter().flat_map(Step::names));
        if let Criterion::Evidence(evidence) = criterion {
            texts.extend(evidence.shows.iter().map(String::as_str));
        }
        let wanted = texts.into_iter().flat_map(words).collect();
        Self {
            goal,
            hints: hints.iter().map(Step::recurring).collect(),
            wanted,
        }
    }

    /// Takes in the texts that a failing `verify` looks for, which finders put in quotes.
    pub fn learn_from(&mut self, screen: &Screen) {
        let sought = screen
            .objection
            .iter()
            .flat_map(|objection| objection.split('"').skip(1).step_by(2).take(1));
        self.wanted.extend(sought.flat_map(words));
    }

    pub fn wanted_on(&self, screen: &Screen) -> Words {
        self.wanted_in(screen.lines.iter().map(String::as_str))
    }

    /// Whether the move looks as if it changes the app's data. Typed text is lost with its page unless it is sent.
    pub fn may_last(&self, offered: &Move, stays_on_page: bool) -> bool {
        match offered.step.action {
            Action::Scroll
            | Action::Back
            | Action::Wait
            | Action::EnterText
            | Action::ClearText => false,
            Action::Custom | Action::Keyboard => true,
            Action::Tap if !label_of(offered).is_disjoint(&ONWARD) => true,
            _ => stays_on_page && (offered.state.is_some() || !self.served_by(offered).is_empty()),
        }
    }

    fn wanted_in<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Words {
        texts
            .into_iter()
            .flat_map(words)
            .filter(|word| self.wanted.contains(word))
            .collect()
    }

    /// The wanted words that taking the move acts on. Each text that the test offers to type counts as one.
    pub fn served_by(&self, Move { step, .. }: &Move) -> Words {
        let is_worded =
            matches!(step.action, Action::EnterText | Action::Custom) && step.input().is_none();
        let mut served = self.wanted_in(
            step.names()
                .chain(step.argument.as_deref().filter(|_| is_worded)),
        );
        served.extend(step.input().and(step.argument.clone()));
        served
    }

    /// How many of the old steps `path` has taken.
    pub fn hints_taken(&self, path: &[Step]) -> usize {
        self.hints.len() - self.hints_left(path).len()
    }

    /// The cost of `offered` after `path`, whose steps have already `served` some words.
    pub fn cost(&self, offered: &Move, path: &[Step], served: &Words) -> f64 {
        let step = offered.step.recurring();
        let own = self.served_by(offered);
        let around = &self.wanted_in(offered.context.iter().map(String::as_str)) - &own;
        let fresh = |words: &Words| words.difference(served).count().min(2) as f64;
        let relevance = 1.5 * fresh(&own) + 0.5 * fresh(&around) + 0.5 * own.len().min(1) as f64;
        let is_repeat =
            step.action != Action::Scroll && path.iter().any(|earlier| earlier.recurring() == step);
        let hint = match self.hints_left(path).iter().position(|hint| **hint == step) {
            Some(0) => 6.0,
            Some(_) => 3.0,
            None => 0.0,
        };
        self.effort(offered, path) + if is_repeat { 1.5 } else { 0.0 } - relevance - hint
    }

    fn hints_left(&self, path: &[Step]) -> Vec<&Step> {
        let mut left: Vec<&Step> = self.hints.iter().collect();
        for step in path.iter().map(Step::recurring) {
            if let Some(index) = left.iter().position(|hint| **hint == step) {
                left.remove(index);
            }
        }
        left
    }

    /// What the move costs whatever the goal is.
    fn effort(&self, offered: &Move, path: &[Step]) -> f64 {
        let label = label_of(offered);
        let says = |common: &Words| !label.is_disjoint(common);
        match offered.step.action {
            Action::EnterText => self.typing_effort(offered, &label, path),
            Action::Tap if says(&BACKWARD) && label.is_disjoint(&self.wanted) => 2.0,
            Action::Tap if says(&ONWARD) || offered.state.as_deref() == Some("off") => 0.5,
            Action::Tap | Action::Keyboard | Action::Custom => 1.0,
            Action::Scroll if offered.step.argument.as_deref() != Some("up") => 1.0,
            Action::Back | Action::Scroll | Action::ClearText => 2.0,
            Action::LongPress
            | Action::DoubleTap
            | Action::Drag
            | Action::PressKey
            | Action::Wait => 1.5,
        }
    }

    /// A form is filled in before it is sent: each text once, in a field that suits it.
    fn typing_effort(
        &self,
        Move {
            step,
            state,
            is_obscured,
            ..
        }: &Move,
        label: &Words,
        path: &[Step],
    ) -> f64 {
        let typed = || {
            path.iter()
                .filter(|earlier| earlier.action == Action::EnterText)
        };
        let is_used = typed().any(|earlier| earlier.argument == step.argument);
        let overwrites = state.is_some() && typed().any(|earlier| earlier.names().eq(step.names()));
        let shape = step
            .input()
            .and_then(|number| self.goal.inputs.get(number.checked_sub(1)?));
        let wants_email = label.iter().any(|word| word.contains("mail"));
        let misfit = match shape {
            Some(Shape::Email) if wants_email => -1.0,
            Some(Shape::Email) if *is_obscured => 2.0,
            Some(Shape::Number) if !label.is_disjoint(&NUMERIC) => -1.0,
            _ => 0.0,
        };
        let changes_nothing = state.is_some() && *state == step.argument;
        let penalties = [(is_used, 2.0), (overwrites, 3.0), (changes_nothing, 10.0)];
        misfit
            + penalties
                .iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, penalty)| penalty)
                .sum::<f64>()
    }
}

fn label_of(offered: &Move) -> Words {
    words(offered.step.label.as_deref().unwrap_or_default())
}
