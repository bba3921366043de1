//! How promising a move looks before it is tried.

use std::sync::LazyLock;

use super::{
    app::{Goal, InputKind, Move, Screen},
    evidence::Criterion,
    step::{Action, GoalStep},
    weights as weight,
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
    hints: Vec<GoalStep>,
    wanted: Words,
}

impl<'a> Ranking<'a> {
    pub fn new(goal: &'a Goal, criterion: Criterion<'_>, hints: &[GoalStep]) -> Self {
        let mut texts = vec![goal.text.as_str()];
        texts.extend(goal.instruction.as_deref());
        texts.extend(hints.iter().flat_map(GoalStep::names));
        if let Criterion::Evidence(evidence) = criterion {
            texts.extend(evidence.shows.iter().map(String::as_str));
        }
        let wanted = texts.into_iter().flat_map(words).collect();
        Self {
            goal,
            hints: hints.iter().map(GoalStep::recurring).collect(),
            wanted,
        }
    }

    /// Takes in the texts that a failing `verify` looks for, which finders put in quotes.
    pub fn learn_from(&mut self, screen: &Screen) {
        let objection = screen.objection.as_deref().unwrap_or_default();
        let sought = objection.split('"').nth(1).unwrap_or_default();
        self.wanted.extend(words(sought));
    }

    pub fn wanted_on(&self, screen: &Screen) -> Words {
        self.wanted_in(screen.lines.iter().map(String::as_str))
    }

    /// Whether the move looks as if it changes the app's data. Typed text is lost with its page unless it is sent.
    pub fn may_last(&self, offered: &Move, stays_on_page: bool) -> bool {
        match offered.step.action {
            Action::Scroll | Action::Back | Action::Wait => false,
            Action::EnterText | Action::ClearText => false,
            Action::Custom | Action::Keyboard => true,
            Action::Tap if !label_of(offered).is_disjoint(&ONWARD) => true,
            _ => stays_on_page && (offered.state.is_some() || !self.served_by(offered).is_empty()),
        }
    }

    fn wanted_in<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Words {
        let all = texts.into_iter().flat_map(words);
        all.filter(|word| self.wanted.contains(word)).collect()
    }

    /// The wanted words that taking the move acts on. Each text that the test offers to type counts as one.
    pub fn served_by(&self, Move { step, .. }: &Move) -> Words {
        let is_worded =
            matches!(step.action, Action::EnterText | Action::Custom) && step.input().is_none();
        let typed = step.argument.as_deref().filter(|_| is_worded);
        let mut served = self.wanted_in(step.names().chain(typed));
        served.extend(step.input().and(step.argument.clone()));
        served
    }

    /// How many of the old steps `path` has taken.
    pub fn hints_taken(&self, path: &[GoalStep]) -> usize {
        self.hints.len() - self.hints_left(path).len()
    }

    /// The cost of `offered` after `path`, whose steps have already `served` some words.
    pub fn cost(&self, offered: &Move, path: &[GoalStep], served: &Words) -> f64 {
        let step = offered.step.recurring();
        let own = self.served_by(offered);
        let around = &self.wanted_in(offered.context.iter().map(String::as_str)) - &own;
        let fresh = |words: &Words| words.difference(served).count().min(2) as f64;
        let relevance = weight::FRESH_WORD * fresh(&own)
            + weight::FRESH_WORD_NEARBY * fresh(&around)
            + weight::ANY_WORD * f64::from(!own.is_empty());
        let is_repeat =
            step.action != Action::Scroll && path.iter().any(|earlier| earlier.recurring() == step);
        let hint = match self.hints_left(path).iter().position(|hint| **hint == step) {
            Some(0) => weight::NEXT_HINT,
            Some(_) => weight::LATER_HINT,
            None => 0.0,
        };
        self.effort(offered, path) + weight::REPEATED_MOVE * f64::from(is_repeat) - relevance - hint
    }

    fn hints_left(&self, path: &[GoalStep]) -> Vec<&GoalStep> {
        let mut left: Vec<&GoalStep> = self.hints.iter().collect();
        for step in path.iter().map(GoalStep::recurring) {
            if let Some(index) = left.iter().position(|hint| **hint == step) {
                left.remove(index);
            }
        }
        left
    }

    /// What the move costs whatever the goal is.
    fn effort(&self, offered: &Move, path: &[GoalStep]) -> f64 {
        let label = label_of(offered);
        let says = |common: &Words| !label.is_disjoint(common);
        let (state, argument) = (offered.state.as_deref(), offered.step.argument.as_deref());
        match offered.step.action {
            Action::EnterText => self.typing_effort(offered, &label, path),
            Action::Tap if says(&BACKWARD) && !says(&self.wanted) => weight::BACKWARD_MOVE,
            Action::Tap if says(&ONWARD) || state == Some("off") => weight::LIKELY_TAP,
            Action::Tap | Action::Keyboard | Action::Custom => weight::USUAL_MOVE,
            Action::Scroll if argument != Some("up") => weight::USUAL_MOVE,
            Action::Back | Action::Scroll | Action::ClearText => weight::BACKWARD_MOVE,
            Action::LongPress | Action::DoubleTap | Action::Drag => weight::RARE_MOVE,
            Action::PressKey | Action::Wait => weight::RARE_MOVE,
        }
    }

    /// A form is filled in before it is sent: each text once, in a field that suits it.
    fn typing_effort(&self, offered: &Move, label: &Words, path: &[GoalStep]) -> f64 {
        let Move { step, state, .. } = offered;
        let typed = || path.iter().filter(|old| old.action == Action::EnterText);
        let is_used = typed().any(|earlier| earlier.argument == step.argument);
        let overwrites = state.is_some() && typed().any(|earlier| earlier.names().eq(step.names()));
        let changes_nothing = state.is_some() && *state == step.argument;
        let wants_email = label.iter().any(|word| word.contains("mail"));
        let misfit = match self.goal.typed_by(step) {
            Some(InputKind::Email) if wants_email => weight::FITTING_FIELD,
            Some(InputKind::Email) if offered.is_obscured => weight::EMAIL_AS_PASSWORD,
            Some(InputKind::Number) if !label.is_disjoint(&NUMERIC) => weight::FITTING_FIELD,
            _ => 0.0,
        };
        misfit
            + weight::USED_TEXT * f64::from(is_used)
            + weight::OVERWRITING * f64::from(overwrites)
            + weight::SAME_TEXT * f64::from(changes_nothing)
    }
}

fn label_of(offered: &Move) -> Words {
    words(offered.step.label.as_deref().unwrap_or_default())
}
