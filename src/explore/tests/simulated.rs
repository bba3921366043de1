//! Apps with no Flutter in them: a state, and a function that lays it out.

use anyhow::Result;

use crate::explore::{
    app::{App, Move, Response, Screen},
    step::{Action, GoalStep},
};

/// What one state shows, and the state that each move leads to. A move that leads to none crashes.
pub struct Page<S> {
    lines: Vec<String>,
    moves: Vec<(GoalStep, Option<S>)>,
    is_goal: bool,
}

impl<S> Page<S> {
    pub fn titled(title: impl Into<String>) -> Self {
        Self {
            lines: vec![title.into()],
            moves: Vec::new(),
            is_goal: false,
        }
    }

    pub fn offering(mut self, step: GoalStep, next: impl Into<Option<S>>) -> Self {
        self.moves.push((step, next.into()));
        self
    }

    pub fn button(self, label: &str, next: impl Into<Option<S>>) -> Self {
        self.offering(tap(label), next)
    }

    pub fn goal_if(self, is_goal: bool) -> Self {
        Self { is_goal, ..self }
    }
}

pub fn tap(label: &str) -> GoalStep {
    GoalStep {
        action: Action::Tap,
        label: Some(label.to_owned()),
        key: None,
        near: None,
        index: None,
        argument: None,
    }
}

pub fn back() -> GoalStep {
    GoalStep {
        action: Action::Back,
        label: None,
        ..tap("")
    }
}

pub struct Simulated<S, Layout> {
    layout: Layout,
    /// `None` after a crash.
    state: Option<S>,
    walked: usize,
    pub longest_walk: usize,
    pub actions: usize,
    pub starts: usize,
}

impl<S: Default, Layout: Fn(&S) -> Page<S>> Simulated<S, Layout> {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            state: None,
            walked: 0,
            longest_walk: 0,
            actions: 0,
            starts: 0,
        }
    }

    fn page(&self) -> Page<S> {
        (self.layout)(
            self.state
                .as_ref()
                .expect("the app must be restarted first"),
        )
    }

    fn screen(&self) -> Screen {
        let Page {
            lines,
            moves,
            is_goal,
        } = self.page();
        let offer = |(position, (step, _))| Move {
            step,
            position,
            context: Vec::new(),
            state: None,
            is_obscured: false,
        };
        let objection = (!is_goal).then(|| "not yet".to_owned());
        Screen {
            lines,
            moves: moves.into_iter().enumerate().map(offer).collect(),
            unseen: 0,
            objection,
        }
    }
}

impl<S: Default, Layout: Fn(&S) -> Page<S>> App for Simulated<S, Layout> {
    async fn restart(&mut self) -> Result<Screen> {
        (self.state, self.walked) = (Some(S::default()), 0);
        self.starts += 1;
        Ok(self.screen())
    }

    async fn take(&mut self, step: &GoalStep) -> Result<Response> {
        let Some((_, next)) = self
            .page()
            .moves
            .into_iter()
            .find(|(offered, _)| offered == step)
        else {
            return Ok(Response::Missing);
        };
        self.actions += 1;
        self.walked += 1;
        self.longest_walk = self.longest_walk.max(self.walked);
        self.state = next;
        Ok(if self.state.is_some() {
            Response::Screen(self.screen())
        } else {
            Response::Crash("boom".to_owned())
        })
    }

    fn restarts_slowly(&self) -> bool {
        false
    }

    async fn idle<T>(&mut self, wait: impl Future<Output = T>) -> T {
        wait.await
    }
}
