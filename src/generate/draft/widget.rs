//! Probes for widgets: what they show, and what gestures change.

use itertools::Itertools;

use super::{Case, Drafted, Drafter, Form, Series, gestures, grid, series::watch_list};
use crate::{
    generate::{
        account::SkipKind,
        inputs::{Hints, Input},
        safety::Gestures,
    },
    semantic::{
        library::Role,
        value::{Constructor, Expression},
    },
    syntax::{Call, Declaration, Kind, Node, Shape},
    wiring::{self, MATERIAL, widget},
};

const PROBES_PER_WIDGET: usize = 14;
const PROBES_PER_GESTURE: usize = 6;

/// How one widget is put on the screen.
struct Stage<'a> {
    constructor: Constructor<'a>,
    opening: Vec<String>,
    /// The code before and after the widget.
    pump: (String, String),
    watched: Vec<String>,
}

impl Stage<'_> {
    fn statements<'v>(&self, values: impl IntoIterator<Item = &'v Expression>) -> Vec<String> {
        let pump = format!(
            "{}{}{}",
            self.pump.0,
            self.constructor.with(values).code,
            self.pump.1
        );
        self.opening.iter().cloned().chain([pump]).collect()
    }
}

fn look(moment: &str, watched: &[String]) -> String {
    format!("{}look('{moment}', {});", Case::PROBE, watch_list(watched))
}

impl<'a> Drafter<'_, 'a> {
    pub(super) fn widget(&mut self, class: Declaration<'a>) -> Drafted {
        if class.is_abstract() {
            return Err(SkipKind::Indirect.because("it is abstract"));
        }
        if let Some(hazard) = self.safety.of_declaration(class, Gestures::None).hazard {
            return Err(SkipKind::Unsafe.because(hazard));
        }
        let parts = self.parts_of(class);
        let hints = Hints::of(self.code, &parts);
        let constructor = Constructor::all_of(&mut self.writer, class, None)
            .into_iter()
            .next();
        let constructor =
            constructor.ok_or_else(|| SkipKind::NoInput.because("it has no public constructor"))?;
        let dimensions: Vec<_> = constructor
            .slots
            .iter()
            .map(|slot| self.dimension(slot, &hints))
            .try_collect()?;
        let surroundings = self.surroundings(&wiring::needs_of(self.code, class))?;
        let pump = self.pump(&parts, &surroundings.scopes);
        let stage = Stage {
            constructor,
            opening: surroundings.registrations,
            pump,
            watched: self.watched_in(&parts),
        };

        let case = |choice: Vec<usize>| {
            let mut statements = stage.statements(
                dimensions
                    .iter()
                    .zip(&choice)
                    .map(|(all, at)| &all[*at].value),
            );
            statements.push(look("after", &stage.watched));
            Case {
                choice,
                statements,
                call: String::new(),
            }
        };
        let cases = grid::choices(&dimensions, PROBES_PER_WIDGET)
            .into_iter()
            .map(case)
            .collect();
        let form = Form::Show {
            steady: steady_texts(&parts),
            is_chancy: false,
        };
        let mut all = self.gestures(&stage, &dimensions, &parts);
        all.insert(
            0,
            Series {
                form,
                dimensions,
                cases,
                ..Series::default()
            },
        );
        Ok(all
            .into_iter()
            .map(|series| {
                Series {
                    group: class.name().to_owned(),
                    ..series
                }
                .with_vocabulary(&hints)
            })
            .collect())
    }

    /// The widget's classes, and those of the private widgets that only it can show.
    fn parts_of(&self, class: Declaration<'a>) -> Vec<Node<'a>> {
        let (mut parts, mut next) = (widget::parts(self.code, class), 0);
        while let Some(part) = parts.get(next) {
            let inner = part
                .calls()
                .filter_map(|call| widget::class_of(self.code, call))
                .filter(|class| class.is_private());
            let new = inner
                .flat_map(|class| widget::parts(self.code, class))
                .filter(|part| !parts.contains(part));
            parts.extend(new.unique().collect_vec());
            next += 1;
        }
        parts
    }

    fn pump(&mut self, parts: &[Node<'a>], scopes: &[String]) -> (String, String) {
        let builds = parts
            .iter()
            .take(2)
            .flat_map(|part| part.declared())
            .filter_map(|class| class.member("build")?.function());
        let root = builds
            .flat_map(|build| build.results())
            .find_map(|result| result.as_call()?.class_name())
            .unwrap_or_default();
        let parent = match root {
            "Expanded" | "Flexible" | "Spacer" => Some(("Column", "children")),
            "Positioned" | "AnimatedPositioned" => Some(("Stack", "children")),
            _ => root
                .starts_with("Sliver")
                .then_some(("CustomScrollView", "slivers")),
        };
        let (open, close) = parent.map_or_else(Default::default, |(name, label)| {
            (
                format!("{}({label}: [", self.writer.name(name, MATERIAL)),
                "])",
            )
        });
        let function = if parts
            .iter()
            .flat_map(|part| part.calls())
            .any(widget::is_app)
        {
            "pumpRoot"
        } else {
            "pumpApp"
        };
        let scopes = if scopes.is_empty() {
            String::new()
        } else {
            format!(", scopes: [{}]", scopes.join(", "))
        };
        (
            format!("await {function}(tester, {open}"),
            format!("{close}{scopes});"),
        )
    }

    /// Finders and properties to read, beside the texts that the probe finds by itself.
    fn watched_in(&mut self, parts: &[Node<'a>]) -> Vec<String> {
        let calls = parts.iter().flat_map(|part| part.calls()).collect_vec();
        let mut watched = calls
            .iter()
            .filter_map(|call| gestures::key_finder(*call))
            .take(6)
            .collect_vec();
        for call in &calls {
            let own = widget::class_of(self.code, *call).and_then(|own| self.writer.declared(own));
            let counted = widget::constructed(*call).filter(|name| Role::Counted.has(name));
            let Some(name) = own.or_else(|| Some(self.writer.name(counted?, MATERIAL))) else {
                continue;
            };
            watched.push(format!("find.byType({name})"));
            let is_switchable = call
                .named("onPressed")
                .is_some_and(|handler| handler.is(Kind::Conditional));
            let finder =
                gestures::key_finder(*call).unwrap_or_else(|| format!("find.byType({name})"));
            match counted {
                Some("Checkbox" | "Switch" | "Slider" | "LinearProgressIndicator") => {
                    watched.push(format!("tester.widget<{name}>({finder}).value"))
                }
                Some(_) if is_switchable => {
                    watched.push(format!("tester.widget<{name}>({finder}).onPressed != null"))
                }
                _ => {}
            }
        }
        let icons = parts
            .iter()
            .flat_map(|part| part.descendants())
            .filter(|node| gestures::is_icon(*node));
        watched.extend(
            icons
                .map(|icon| format!("find.byIcon({})", icon.text()))
                .unique()
                .take(8),
        );
        ["Key", "Icons", "TextField", "TextFormField"]
            .into_iter()
            .for_each(|name| drop(self.writer.name(name, MATERIAL)));
        watched.into_iter().unique().collect()
    }

    fn gestures(
        &mut self,
        stage: &Stage<'a>,
        dimensions: &[Vec<Input>],
        parts: &[Node<'a>],
    ) -> Vec<Series> {
        let mut values = dimensions
            .iter()
            .map(|all| all[0].value.clone())
            .collect_vec();
        let (mut recorders, mut watched) = (Vec::new(), stage.watched.clone());
        for (slot, value) in stage.constructor.slots.iter().zip(&mut values) {
            let calls = format!("{}Calls", slot.name);
            let Shape::Function(result, parameters) = slot.unaliased(self.code).type_.shape else {
                continue;
            };
            let (start, listener) = match (result.name(), parameters.len()) {
                ("void" | "dynamic", 0) => {
                    (format!("var {calls} = 0;"), format!("() => {calls}++"))
                }
                ("void" | "dynamic", 1) => (
                    format!("final {calls} = <Object?>[];"),
                    format!("{calls}.add"),
                ),
                _ => continue,
            };
            *value = Expression::computed(listener);
            recorders.push(start);
            watched.push(calls);
        }
        let opening = [recorders, stage.statements(&values)].concat();
        let series = |gesture: gestures::Gesture| {
            let case = |(index, history): (usize, &Input)| {
                let mut statements = opening.clone();
                statements.extend(history.value.code.lines().map(str::to_owned));
                statements.push(look("before", &watched));
                statements.extend(gesture.statements.lines().map(str::to_owned));
                statements.push(look("after", &watched));
                Case {
                    choice: vec![index],
                    statements,
                    call: String::new(),
                }
            };
            let histories = [Input::at_first()]
                .into_iter()
                .chain(gesture.histories.iter().cloned())
                .take(PROBES_PER_GESTURE)
                .collect_vec();
            let cases = histories.iter().enumerate().map(case).collect();
            Series {
                doing: gesture.name.clone(),
                form: Form::Gesture,
                dimensions: vec![histories],
                cases,
                ..Series::default()
            }
        };
        self.gestures_in(parts).into_iter().map(series).collect()
    }
}

/// The literal texts of a `build` that has no branch above them.
fn steady_texts(parts: &[Node<'_>]) -> Vec<String> {
    let is_steady = |call: &Call<'_>| {
        let is_branch = |node: Node<'_>| {
            matches!(
                node.kind(),
                Kind::If | Kind::Conditional | Kind::Switch | Kind::Loop | Kind::Closure
            )
        };
        let build = call
            .node()
            .enclosing_declaration()
            .filter(|member| member.name() == "build")
            .and_then(Declaration::function);
        build.is_some_and(|build| build.results().count() == 1)
            && !call.node().ancestors().any(is_branch)
    };
    let texts = parts
        .iter()
        .take(2)
        .flat_map(|part| part.calls())
        .filter(|call| call.name() == "Text")
        .filter(is_steady);
    texts
        .filter_map(|call| call.positional(0)?.string_value())
        .collect()
}
