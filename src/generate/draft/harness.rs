//! The one file of a package that holds what its generated tests share.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Drafter;
use crate::{
    generate::{
        account::{Skip, SkipKind},
        files::Files,
        inputs::{Hints, Inputs, Slot},
        safety::{Gestures, Safety},
    },
    patch::Edit,
    path::RelPath,
    project::{Codebase, Package, base_name},
    semantic::marks,
    syntax::{Call, Declaration, Node, Source},
    wiring::{App, AtHand, FLUTTER_TEST, Import, MATERIAL, Need, Writer, lookups, widget},
};

/// What a widget can tell about the app above it.
const APP_ARGUMENTS: [&str; 4] = [
    "localizationsDelegates",
    "supportedLocales",
    "locale",
    "theme",
];
const START_UP: [&str; 2] = ["initializeDateFormatting", "defaultLocale"];

pub struct Harness<'a> {
    /// An empty file at its path.
    blank: &'a Source,
    package: &'a Package,
    /// Fakes, scopes and registrations, by name.
    declarations: IndexMap<String, String>,
    imports: Vec<(Import, String)>,
}

/// The harness's functions that one subject needs, in order.
#[derive(Default)]
pub struct Surroundings {
    /// Statements.
    pub registrations: Vec<String>,
    pub scopes: Vec<String>,
}

impl<'a> Harness<'a> {
    pub fn new(blank: &'a Source, package: &'a Package) -> Self {
        Self {
            blank,
            package,
            declarations: IndexMap::new(),
            imports: Vec::new(),
        }
    }

    pub fn path(&self) -> &'a RelPath {
        self.blank.path()
    }

    fn is_flutter(&self) -> bool {
        self.package.depends_on("flutter_test")
    }

    pub(super) fn set_up_call(&self) -> &'static str {
        if self.is_flutter() {
            "  setUp(setUpApp);\n\n"
        } else {
            ""
        }
    }

    /// Takes over the fakes that `writer` spelled.
    pub(super) fn adopt(&mut self, writer: &Writer<'_>) {
        self.declarations.extend(
            writer
                .classes()
                .map(|(name, code)| (name.clone(), code.clone())),
        );
        self.imports.extend(writer.imports().cloned());
    }

    /// Declares a function whose code has `NAME` for its name, unless there is one like it. Gives the name.
    fn declare(&mut self, verb: &str, type_: &str, code: &str) -> String {
        let stem = format!(
            "{verb}{}",
            type_.replace(|c: char| !c.is_alphanumeric(), "")
        );
        let mut versions = (1..)
            .map(|n| {
                if n == 1 {
                    stem.clone()
                } else {
                    format!("{stem}{n}")
                }
            })
            .map(|name| (code.replacen("NAME", &name, 1), name));
        let free = versions.find(|(code, name)| {
            self.declarations
                .get(name)
                .is_none_or(|known| known == code)
        });
        let (code, name) = free.unwrap_or_default();
        self.declarations.insert(name.clone(), code);
        name
    }

    /// What the file already declares stays as the user left it, unless it lies in the region and `force` is given.
    /// Gives advice if its `pumpApp` has fallen behind the app.
    pub fn write(
        mut self,
        safety: &Safety<'a>,
        files: &mut Files<'a>,
        force: bool,
    ) -> Option<String> {
        let (code, path) = (files.original, self.path());
        let fresh = Source::new(path.clone(), self.template(code, safety));
        files.open(path, || fresh.text().to_string());
        // Deleting one of the template's functions is the way to have it written anew.
        let home = |name: &str| {
            Some(
                code.exported(code.source(path)?, name)?
                    .node()
                    .source()
                    .path(),
            )
        };
        let own = fresh.root().into_iter().flat_map(Node::declarations);
        let own = own.filter(|it| home(it.name()).is_none_or(|home| home == path));
        self.declarations
            .extend(own.map(|it| (it.name().to_owned(), it.node().text().to_owned())));

        let (file, region) = (files.source(path), files.region(path));
        let mut edits = Vec::new();
        for (name, declaration) in &self.declarations {
            match file
                .root()
                .and_then(|root| root.declarations().find(|it| it.name() == name))
                .map(Declaration::node)
            {
                None => edits.push(Edit::insert(region.end, format!("\n{declaration}\n"))),
                Some(old) if force && region.contains(&old.range().start) => {
                    edits.push(Edit::replace(old.range(), declaration))
                }
                Some(_) => {}
            }
        }
        files.edit(path, edits);
        files.tidy(path);
        files.import(path, &self.imports);
        advice(&files.source(path), &fresh)
    }

    fn template(&mut self, code: &'a Codebase, safety: &Safety<'a>) -> String {
        let (owner, begin, end) = (marks::OWNER, marks::BEGIN, marks::END);
        let (library, body) = match self.is_flutter() {
            true => (FLUTTER_TEST, self.app_set_up(code, safety) + "\n"),
            false => ("package:test/test.dart", String::new()),
        };
        format!(
            "{owner}\n\
             // What the generated tests share. Edit it freely: `testmend generate` only adds\n\
             // to the marked region, and only `--force` rewrites what it added there.\n\n\
             import '{library}';\n\n{body}{begin}\n{end}\n"
        )
    }

    fn app_set_up(&mut self, code: &'a Codebase, safety: &Safety<'a>) -> String {
        let (app, mut writer) = (
            App::around(code, self.path()),
            Writer::new(code, self.blank),
        );
        let is_safe = |it: &Node<'a>| {
            let reach = safety.of(&[*it], Gestures::None);
            let mut named = it
                .identifiers()
                .filter_map(|name| code.definition(name.source(), name.text()));
            reach.hazard.is_none()
                && reach.chance.is_none()
                && named.all(|it| super::missing_import(code, it.node().source()).is_none())
        };
        let root = app.roots().into_iter().next();
        let class = root
            .and_then(widget::constructed)
            .filter(|it| *it != "WidgetsApp")
            .unwrap_or("MaterialApp");
        let mut wrapper = writer.app(class);
        for label in APP_ARGUMENTS {
            let value = root
                .and_then(|it| it.named(label))
                .filter(is_safe)
                .and_then(|it| writer.copy(it));
            wrapper
                .arguments
                .extend(value.map(|it| format!("{label}: {it}")));
        }
        let home = if class.contains("Cupertino") {
            "widget".to_owned()
        } else {
            writer.scaffold().around("widget", None)
        };
        let main = app
            .calls("runApp")
            .into_iter()
            .find_map(|it: Call<'a>| it.node().enclosing_function()?.block());
        let statements = main
            .into_iter()
            .flat_map(Node::children)
            .map(Node::without_semicolon);
        let wanted = statements
            .filter(|it| {
                it.identifiers()
                    .take(2)
                    .any(|name| START_UP.contains(&name.text()))
            })
            .filter(is_safe);
        let start_up = wanted
            .filter_map(|it| writer.copy(it))
            .map(|it| format!("  {it};\n"))
            .join("");
        writer.name(
            "Widget",
            if class.contains("Cupertino") {
                crate::wiring::CUPERTINO
            } else {
                MATERIAL
            },
        );
        self.adopt(&writer);
        include_str!("harness.dart")
            .replace("  START_UP\n", &start_up)
            .replace("APP_WIDGET", &wrapper.around(&home, Some(80)))
    }
}

impl<'a> Drafter<'_, 'a> {
    /// Has the harness meet `needs`, with real objects where those are harmless.
    pub(super) fn surroundings(&mut self, needs: &[Need]) -> Result<Surroundings, Skip> {
        let (code, near) = (self.code, self.code.library_of(self.source));
        let mut writer = Writer::new(code, self.harness.blank).near(near);
        let classes = needs
            .iter()
            .filter_map(|need| code.type_named(near, base_name(type_of(need)?)));
        let inner = classes
            .flat_map(|it| lookups(code, it.node()))
            .map(|(need, _)| need)
            .filter(|it| matches!(it, Need::Service(..)));
        let needs = inner.chain(needs.iter().cloned()).unique().collect_vec();
        let at_hand = self.stand_ins(&needs, &mut writer);
        let lacking = |need: &Need| {
            SkipKind::NoInput.because(format!("it needs {need}, which testmend cannot make"))
        };

        let (mut surroundings, mut registered) = (Surroundings::default(), Vec::new());
        for need in &needs {
            let Need::Service(locator, type_) = need else {
                continue;
            };
            for statement in writer
                .register(*locator, type_, &at_hand, &mut registered)
                .ok_or_else(|| lacking(need))?
            {
                let type_ = statement
                    .split_once('<')
                    .and_then(|(_, rest)| rest.split_once(">("))
                    .map_or("", |it| it.0);
                let function = format!(
                    "void NAME() {{\n  {statement}\n  addTearDown({});\n}}",
                    writer.reset(*locator)
                );
                surroundings.registrations.push(format!(
                    "{}();",
                    self.harness.declare("register", type_, &function)
                ));
            }
        }
        let Some(wrappers) = writer.supply(&needs, &at_hand) else {
            let unmet = needs
                .iter()
                .find(|it| writer.supply(std::slice::from_ref(it), &at_hand).is_none());
            return Err(lacking(unmet.unwrap_or(&needs[0])));
        };
        for wrapper in wrappers {
            let type_ = wrapper
                .constructor
                .split_once('<')
                .and_then(|(_, rest)| rest.rsplit_once('>'));
            let type_ = type_.map_or(wrapper.constructor.trim_start_matches("Provider"), |it| {
                it.0
            });
            let function = format!(
                "Widget NAME(Widget child) => {};",
                wrapper.around("child", Some(80))
            );
            surroundings
                .scopes
                .push(self.harness.declare("provide", type_, &function));
        }
        self.harness.adopt(&writer);
        Ok(surroundings)
    }

    /// Values for what the wiring would get wrong for a generated test: it would make a service that reaches outside
    /// in ways that only [`Safety`] follows, or fake what takes no more than a made-up number.
    fn stand_ins(&self, needs: &[Need], writer: &mut Writer<'a>) -> Vec<AtHand> {
        let (code, near, hints) = (
            self.code,
            self.code.library_of(self.source),
            Hints::default(),
        );
        let asked = needs
            .iter()
            .filter_map(type_of)
            .map(str::to_owned)
            .collect_vec();
        let given = asked.iter().flat_map(|it| writer.dependencies(it));
        let mut at_hand = Vec::new();
        for type_ in given.chain(asked.iter().cloned()).unique().collect_vec() {
            let Some(class) = code.type_named(near, base_name(&type_)) else {
                continue;
            };
            let is_service =
                class.superclass().is_none() && !code.inherits(class, &["ChangeNotifier"]);
            let slot = Slot::new("value", &type_, class.node().source());
            let made = if is_service {
                let wired = writer.instance(&type_, &at_hand).unwrap_or_default();
                let own = Inputs {
                    code,
                    safety: self.safety,
                    writer,
                    hints: &hints,
                }
                .typical(&slot)
                .map(|it| it.code);
                own.filter(|own| {
                    own.starts_with("Fake") != wired.starts_with("Fake") || wired.is_empty()
                })
            } else if writer
                .instance(&type_, &at_hand)
                .is_none_or(|it| it.starts_with("Fake"))
            {
                // A fake cannot be listened to, so the real one gets its chance with the probe's own safety check.
                let mut inputs = Inputs {
                    code,
                    safety: self.safety,
                    writer,
                    hints: &hints,
                };
                inputs.makers(class).into_iter().find_map(|maker| {
                    let values: Vec<_> = maker
                        .slots
                        .iter()
                        .map(|it| inputs.typical(it))
                        .collect::<Option<_>>()?;
                    Some(maker.with(&values).code)
                })
            } else {
                None
            };
            at_hand.extend(made.map(|expression| AtHand { expression, type_ }));
        }
        for need in needs {
            let Need::Store(state) = need else { continue };
            let type_ = format!("Store<{state}>");
            let made = Inputs {
                code,
                safety: self.safety,
                writer,
                hints: &hints,
            }
            .store(&type_);
            at_hand.extend(made.map(|expression| AtHand { expression, type_ }));
        }
        at_hand
    }
}

/// What to do if the app widget in a `fresh` harness is given something that `harness` does not name.
fn advice(harness: &Source, fresh: &Source) -> Option<String> {
    let app = fresh
        .root()?
        .calls()
        .find(|it| widget::is_app(*it))
        .filter(|_| harness.declares("pumpApp"))?;
    let is_lacking = |label: &&str| {
        let names = |value: Node<'_>| {
            value
                .identifiers()
                .all(|name| harness.mentions(name.text()))
        };
        app.named(label)
            .is_some_and(|value| !harness.mentions(label) || !names(value))
    };
    let lacking = APP_ARGUMENTS
        .into_iter()
        .filter(is_lacking)
        .map(|label| format!("`{label}`"))
        .join(" and ");
    (!lacking.is_empty()).then(|| {
        format!(
            "`pumpApp` in {} lacks the app's {lacking}: edit it, or delete that function and \
             `testmend generate --force` writes it anew",
            harness.path()
        )
    })
}

fn type_of(need: &Need) -> Option<&str> {
    match need {
        Need::Provided(type_) | Need::Service(_, type_) => Some(type_),
        _ => None,
    }
}
