//! Live progress on standard error.

use std::{
    cell::Cell,
    io::{self, IsTerminal},
    rc::Rc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    DIM, WARNING, coloured_diff, eprint,
    escape::safe_block,
    event::{Line, line_for},
    paragraph, safe, safe_line,
};
use crate::{
    event::{Event, Events},
    outcome::TestCounts,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub struct Progress {
    verbosity: Verbosity,
    /// Absent where there is no terminal; steps are then printed as lines.
    spinner: Option<ProgressBar>,
    counts: Cell<TestCounts>,
}

impl Progress {
    pub fn new(verbosity: Verbosity) -> Rc<Self> {
        let spinner = (verbosity == Verbosity::Normal && io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix} {wide_msg}")
                .expect("the template is valid");
            ProgressBar::new_spinner()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        });
        Rc::new(Self {
            verbosity,
            spinner,
            counts: Cell::default(),
        })
    }

    pub fn events(self: &Rc<Self>) -> Events {
        let progress = self.clone();
        Rc::new(move |event| progress.show(event))
    }

    /// Clears the spinner until the next step, so that a result or a question can be printed.
    pub fn pause(&self) {
        if let Some(spinner) = &self.spinner {
            spinner.disable_steady_tick();
            spinner.finish_and_clear();
        }
    }

    pub fn show(&self, event: Event) {
        let Some(line) = line_for(event) else { return };
        match (line, &self.spinner) {
            (Line::Step(step), Some(spinner)) => {
                if spinner.is_finished() {
                    spinner.reset();
                }
                self.counts.take();
                spinner.set_message("");
                spinner.set_prefix(safe_line(&step));
                spinner.enable_steady_tick(Duration::from_millis(100));
            }
            (Line::Step(step), None) => self.say(
                Verbosity::Normal,
                &format!("{DIM}{}{DIM:#}\n", safe_line(&step)),
            ),
            (Line::TestEnded(status), Some(spinner)) => {
                let mut counts = self.counts.get();
                counts.add(status);
                self.counts.set(counts);
                spinner.set_message(format!(
                    "{} passed, {} failed",
                    counts.passed, counts.failed
                ));
            }
            (Line::TestEnded(_), None) => {}
            (Line::Notice(notice), _) => {
                self.say(Verbosity::Normal, &paragraph(0, &format!("note: {notice}")))
            }
            (Line::Warning(warning), _) => self.say(
                Verbosity::Quiet,
                &format!("{WARNING}warning:{WARNING:#} {}\n", safe(&warning)),
            ),
            (Line::Detail(detail), _) => self.say(Verbosity::Verbose, &paragraph(2, &detail)),
            (Line::Prompt(prompt), _) => self.say(
                Verbosity::Verbose,
                &format!("{DIM}Sent to the model:{DIM:#}\n{}\n", safe_block(&prompt)),
            ),
            (Line::Provisional { summary, patch }, _) => {
                let heading = paragraph(
                    0,
                    &format!(
                        "Not yet checked against the whole suite, but its tests pass: {summary}"
                    ),
                );
                self.say(
                    Verbosity::Normal,
                    &format!("{heading}{}\n", coloured_diff(&patch.unified_diff())),
                );
            }
        }
    }

    fn say(&self, least: Verbosity, text: &str) {
        match &self.spinner {
            _ if self.verbosity < least => {}
            Some(spinner) => spinner.suspend(|| eprint(text)),
            None => eprint(text),
        }
    }
}
