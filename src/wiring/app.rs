//! How the app itself surrounds its widgets.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Need, widget};
use crate::{
    path::RelPath,
    project::Codebase,
    semantic::{Gestures, Semantics, Walk, library::Role, uses_of},
    syntax::{Call, Declaration, Kind, Node, Source},
};

/// How many of the project's own wrappers are looked into, one inside the other.
const WRAPPER_DEPTH: usize = 2;

/// The code under one package's `lib/`.
pub struct App<'a> {
    code: &'a Codebase,
    lib: Option<RelPath>,
    files: Vec<&'a Source>,
    /// Whether a need counts as met where the text does not tell.
    has_benefit_of_doubt: bool,
}

/// Where the way up from a widget's construction ends.
enum Above<'a> {
    /// The need is met, or may be.
    Enough,
    Nothing,
    /// It goes on from each of these.
    Places(Vec<Node<'a>>),
    /// It is a route, which has only what is above these app widgets.
    Route(Vec<Node<'a>>),
}

impl<'a> App<'a> {
    /// The app of the package that holds `path`.
    pub fn around(code: &'a Codebase, path: &RelPath) -> Self {
        let lib = code.package_of(path).map(|package| package.lib());
        let files =
            code.sources_where(|file| lib.as_ref().is_some_and(|lib| file.path().is_under(lib)));
        Self {
            code,
            lib,
            files,
            has_benefit_of_doubt: true,
        }
    }

    #[must_use]
    pub fn without_benefit_of_doubt(mut self) -> Self {
        self.has_benefit_of_doubt = false;
        self
    }

    /// The calls of a function or method, or of a class's constructors and static methods.
    pub fn calls(&self, name: &str) -> Vec<Call<'a>> {
        let is_named = |call: &Call<'_>| call.name() == name || call.class_name() == Some(name);
        let calls = self.mentioning(name).flat_map(Source::calls);
        calls.filter(is_named).collect()
    }

    pub fn mentioning(&self, word: &str) -> impl Iterator<Item = &'a Source> {
        let files = self.files.iter().copied();
        files.filter(move |file| file.mentions(word))
    }

    /// The calls in the files that mention a name with `role`. The others need not be parsed.
    fn calls_near(&self, role: Role) -> impl Iterator<Item = Call<'a>> {
        let names = role.all().collect_vec();
        let files = self
            .files
            .iter()
            .filter(move |file| names.iter().any(|name| file.mentions(name)));
        files.flat_map(|file| file.calls())
    }

    /// Its `MaterialApp` and the like.
    pub fn roots(&self) -> Vec<Call<'a>> {
        let calls = self.calls_near(Role::App);
        calls.filter(|call| widget::is_app(*call)).collect()
    }

    /// Whether something above the app's navigator meets `need`, so that every screen has it.
    pub fn has_at_root(&self, need: &Need) -> bool {
        let roots = self.roots();
        let is_in_screen = |node: Node<'_>| {
            let is_frame = |root: &Call<'_>| {
                root.named("builder")
                    .is_some_and(|frame| frame.contains(node))
            };
            roots
                .iter()
                .any(|root| root.node().contains(node) && !is_frame(root))
        };
        let starts = roots.iter().copied().chain(self.calls("runApp"));
        let mut calls = starts.flat_map(|start| start.node().source().calls());
        calls.any(|call| need.is_seen_in(self.code, call) && !is_in_screen(call.node()))
    }

    /// The `runApp` whose imports lead to `file`. A library has none.
    pub fn start_reaching(&self, file: &RelPath) -> Option<Call<'a>> {
        let reaches = |start: &Call<'_>| {
            let main = start.node().source().path().clone();
            self.code.closure([main]).files.contains(file)
        };
        self.calls("runApp").into_iter().find(reaches)
    }

    /// The place from which the app shows `widget` with nothing above it that meets `need`: its route, or the start.
    pub fn shows_without(&self, widget: Declaration<'a>, need: &Need) -> Option<Node<'a>> {
        let mut seen = HashSet::new();
        let sites = self.constructions(widget).into_iter();
        let mut unvisited = sites.map(|site| (site, None)).collect_vec();
        while let Some((site, route)) = unvisited.pop() {
            let (places, route) = match self.above(site, need) {
                Above::Enough => continue,
                Above::Nothing => return route.or(Some(site)),
                Above::Places(places) => (places, route),
                Above::Route(roots) => (roots, route.or(Some(site))),
            };
            for place in places {
                if seen.insert(place) {
                    unvisited.push((place, route));
                }
            }
        }
        None
    }

    /// The declarations that can run once the app has started.
    pub fn reachable(&self) -> HashSet<Declaration<'a>> {
        let model = Semantics::new(self.code);
        let mut walk = Walk::possible(&model, Gestures::Any);
        let declared = self.mentioning("main").flat_map(Source::top_level);
        for main in declared.filter(|found| found.name() == "main") {
            walk.use_declaration(main);
        }
        let reached = walk.declarations().into_iter();
        reached.map(|found| found.declaration).collect()
    }

    fn constructions(&self, class: Declaration<'a>) -> Vec<Node<'a>> {
        let mut calls = self.calls(class.name());
        calls.retain(|call| widget::class_of(self.code, *call) == Some(class));
        calls.into_iter().map(Call::node).collect()
    }

    /// Where a top-level declaration or a private method is called or passed on.
    fn uses(&self, function: Declaration<'a>) -> Vec<Node<'a>> {
        let (model, lib) = (Semantics::new(self.code), self.lib.as_ref());
        let in_app = |path: &RelPath| lib.is_some_and(|lib| path.is_under(lib));
        uses_of(self.code, function.name(), in_app)
            .filter(|name| Some(*name) != function.name_node())
            .filter(|name| model.meaning(*name).declarations().contains(&function))
            .map(Node::with_qualifier)
            .map(|name| {
                name.parent()
                    .and_then(Node::as_call)
                    .map_or(name, Call::node)
            })
            .collect()
    }

    fn above(&self, site: Node<'a>, need: &Need) -> Above<'a> {
        let around = || site.enclosing_calls().filter(|call| call.node() != site);
        for call in around() {
            if self.may_meet(call, need, WRAPPER_DEPTH) {
                return Above::Enough;
            }
            // A dialog's snack bar appears in the Scaffold behind it.
            let is_route =
                widget::is_route(call) || (widget::is_popup(call) && *need != Need::Scaffold);
            let starts_screen = is_route || widget::is_app(call);
            if starts_screen && self.may_have_frame(need, call) {
                return Above::Enough;
            }
            if call.name() == "runApp" || (starts_screen && need.is_per_screen()) {
                return Above::Nothing;
            }
            if is_route && !around().any(widget::is_app) {
                return self.above_route(need);
            }
        }
        self.above_member(site, need)
    }

    /// An app may have a second, bare app widget for while it loads, and the text does not tell which shows a route.
    fn above_route(&self, need: &Need) -> Above<'a> {
        let roots = self.roots();
        let is_met = roots.iter().any(|root| self.may_meet(*root, need, 0))
            || (roots.len() > 1 && self.has_at_root(need));
        if is_met {
            Above::Enough
        } else {
            Above::Route(roots.into_iter().map(Call::node).collect())
        }
    }

    /// Goes on from the function or method that holds `site`.
    fn above_member(&self, site: Node<'a>, need: &Need) -> Above<'a> {
        let Some(member) = site.enclosing_declaration() else {
            return Above::Enough;
        };
        let mut inside = site.ancestors().take_while(|node| *node != member.node());
        let is_returned = member.function().is_some()
            && inside.all(|node| !node.is(Kind::ExpressionStatement) && node.declared().is_empty());
        if is_returned && (member.owner().is_none() || member.is_private()) {
            return Above::Places(self.uses(member));
        }
        let Some(class) = member.owner() else {
            // What a top-level variable or function keeps may end up anywhere in it, or wherever it is used.
            let is_met = || self.holds(vec![member.node()], need, WRAPPER_DEPTH);
            return if self.has_benefit_of_doubt || is_met() {
                Above::Enough
            } else if member.name() == "main" {
                Above::Nothing
            } else {
                Above::Places(self.uses(member))
            };
        };
        let owner = widget::owner(self.code, class);
        // A widget that is kept in a variable or a list, or made for unknown callers, may end up anywhere in its class.
        let is_in_place = is_returned && member.name() == "build";
        if !is_in_place && self.holds(widget::parts(self.code, owner), need, WRAPPER_DEPTH) {
            return Above::Enough;
        }
        Above::Places(self.constructions(owner))
    }

    /// Whether something may stand between the app widget and the screen that `call` starts.
    fn may_have_frame(&self, need: &Need, call: Call<'a>) -> bool {
        let roots = self.roots().into_iter();
        let frames = roots.filter_map(|root| root.named("builder")).collect_vec();
        let mut unseen = frames.clone();
        unseen.retain(|builder| builder.as_function().is_none());
        if !widget::is_app(call) {
            // `Navigator.push` makes no navigator.
            let is_shell = |shell: &Call<'_>| match shell.class_name() {
                Some("Navigator") => shell.name() == "Navigator",
                class => class.is_some_and(|class| Role::Shell.has(class)),
            };
            let shells = self.calls_near(Role::Shell).filter(is_shell);
            unseen.extend(shells.map(Call::node));
        }
        let members = unseen.iter().flat_map(|node| node.enclosing_declaration());
        let is_near = || self.leads_to_supply(members.map(Declaration::node).collect(), need);
        (!unseen.is_empty() && (self.has_benefit_of_doubt || is_near()))
            || self.holds(frames, need, WRAPPER_DEPTH)
    }

    /// Whether `nodes`, or the lists and functions that they name, are seen to meet `need`.
    fn leads_to_supply(&self, mut nodes: Vec<Node<'a>>, need: &Need) -> bool {
        let named = self.code.reach(nodes.clone(), WRAPPER_DEPTH);
        nodes.extend(named.iter().map(|reached| reached.declaration.node()));
        nodes.into_iter().any(|node| match need {
            Need::Localizations(class) => node.has_name(class),
            _ => node.calls().any(|call| need.is_seen_in(self.code, call)),
        })
    }

    fn may_meet(&self, call: Call<'a>, need: &Need, depth: usize) -> bool {
        let inside = || {
            let class = || {
                self.code
                    .definition(call.node().source(), widget::constructed(call)?)
            };
            match class().or_else(|| self.code.declaration_of(call.name_node()?)) {
                Some(class) if class.is_type() => widget::parts(self.code, class),
                function => Vec::from_iter(function.map(Declaration::node)),
            }
        };
        let is_listed = || {
            let lists =
                ["providers", "localizationsDelegates", "delegates"].map(|label| call.named(label));
            self.leads_to_supply(lists.into_iter().flatten().collect(), need)
        };
        let untold = || self.has_benefit_of_doubt || *need == Need::App || is_listed();
        need.is_met_by(self.code, call).unwrap_or_else(untold)
            || (depth > 0 && self.holds(inside(), need, depth - 1))
    }

    fn holds(&self, nodes: Vec<Node<'a>>, need: &Need, depth: usize) -> bool {
        let mut calls = nodes.into_iter().flat_map(Node::calls);
        calls.any(|call| self.may_meet(call, need, depth))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    fn lacks(need: Need, main: &str, home: &str) -> bool {
        line_lacking(need, main, home).is_some()
    }

    fn line_lacking(need: Need, main: &str, home: &str) -> Option<usize> {
        let text = format!(
            "void main() => runApp({main});
             class Home extends StatelessWidget {{ Widget build(context) {{ {home} }} Widget _piece(context) => Piece(); }}
             Widget piece() => Piece();
             class Piece extends StatelessWidget {{ Widget build(context) => Part(); }}
             class Frame extends StatelessWidget {{ Widget build(context) => Scaffold(body: child); }}
             class Part extends StatelessWidget {{}}"
        );
        let code = codebase(&[("lib/main.dart", &text)]);
        let part = code.declarations_named("Part")[0];
        App::around(&code, &path("lib/main.dart"))
            .shows_without(part, &need)
            .map(Node::line)
    }

    const APP: &str = "MaterialApp(home: Home())";
    const PUSH: &str = "Link(onTap: () => push(MaterialPageRoute(builder: (_) => Part())))";

    #[test]
    fn each_screen_needs_its_own_material() {
        assert!(lacks(Need::Material, APP, "return Center(child: Part());"));
        assert!(lacks(
            Need::Material,
            APP,
            &format!("return Scaffold(body: {PUSH});")
        ));
        assert!(!lacks(
            Need::Material,
            APP,
            "return Scaffold(body: Part());"
        ));
        assert!(!lacks(Need::Material, APP, "return Frame(child: Part());"));
        assert!(!lacks(
            Need::Material,
            APP,
            "final part = Part(); return Scaffold(body: part);"
        ));
        let framed = "MaterialApp(builder: (_, child) => Material(child: child), home: Home())";
        assert!(!lacks(Need::Material, framed, "return Part();"));
    }

    #[test]
    fn a_pushed_screen_sees_only_the_providers_above_the_app() {
        let cart = || Need::Provided("Cart".into());
        let providing = |child: &str| format!("Provider(create: (_) => Cart(), child: {child})");
        assert!(lacks(cart(), APP, "return Part();"));
        assert!(lacks(cart(), APP, &format!("return {};", providing(PUSH))));
        assert!(!lacks(
            cart(),
            APP,
            &format!("return {};", providing("Part()"))
        ));
        assert!(!lacks(cart(), &providing(APP), &format!("return {PUSH};")));
        assert!(!lacks(
            cart(),
            &format!("MultiProvider(providers: all, child: {APP})"),
            "return Part();"
        ));
    }

    #[test]
    fn a_dialog_or_a_sheet_is_a_route_of_its_own() {
        let opening = |popup: &str, content: &str| {
            let link = format!("Link(onTap: () => {popup}(builder: (_) => {content}))");
            format!("return Provider(create: (_) => Cart(), child: Scaffold(body: {link}));")
        };
        let cart = || Need::Provided("Cart".into());
        assert_eq!(
            line_lacking(cart(), APP, &opening("showModalBottomSheet", "Part()")),
            Some(2)
        );
        assert!(!lacks(
            cart(),
            APP,
            &opening(
                "showDialog",
                "Provider<Cart>.value(value: cart, child: Part())"
            )
        ));
        assert!(lacks(Need::Material, APP, &opening("showDialog", "Part()")));
        assert!(!lacks(
            Need::Material,
            APP,
            &opening("showDialog", "AlertDialog(content: Part())")
        ));
        assert!(!lacks(
            Need::Material,
            APP,
            &opening("showModalBottomSheet", "Part()")
        ));
        assert!(!lacks(
            Need::Scaffold,
            APP,
            &opening("showDialog", "Part()")
        ));
    }

    #[test]
    fn a_widget_is_followed_through_the_functions_that_return_it() {
        for (home, is_bare) in [
            ("return Center(child: piece());", true),
            (
                "return Scaffold(body: Link(onTap: () => push(MaterialPageRoute(builder: _piece))));",
                true,
            ),
            ("return Scaffold(body: piece());", false),
            ("return Scaffold(body: Builder(builder: _piece));", false),
            (
                "Widget body; body = _piece(context); return Scaffold(body: body);",
                false,
            ),
            (
                "rows.add(Part()); return Scaffold(body: Column(children: rows));",
                false,
            ),
        ] {
            assert_eq!(lacks(Need::Material, APP, home), is_bare, "{home}");
        }
    }

    #[test]
    fn a_widget_in_a_top_level_variable_is_followed_to_where_that_is_used() {
        for (main, is_seen_to_lack) in [
            (
                "runApp(MaterialApp(routes: pages, home: withCart(Home())));",
                true,
            ),
            ("runApp(withCart(MaterialApp(routes: pages)));", false),
            ("final app = MaterialApp(routes: pages); runApp(app);", true),
            (
                "final app = MaterialApp(routes: pages); runApp(withCart(app));",
                false,
            ),
        ] {
            let text = format!(
                "void main() {{ {main} }}
                 Widget withCart(Widget child) => Provider(create: (_) => Cart(), child: child);
                 final pages = {{'/cart': (_) => Part()}};
                 class Part extends StatelessWidget {{}}"
            );
            let code = codebase(&[("lib/main.dart", &text)]);
            let app = App::around(&code, &path("lib/main.dart")).without_benefit_of_doubt();
            let place = app.shows_without(
                code.declarations_named("Part")[0],
                &Need::Provided("Cart".into()),
            );
            assert_eq!(place.is_some(), is_seen_to_lack, "{main}");
        }
    }

    #[test]
    fn a_method_is_not_reached_through_its_namesake() {
        let text = "void main() { Logs().install(); runApp(Home()); }
                    class Logs { void install() {} }
                    class Greetings { void install() {} }";
        let code = codebase(&[("lib/main.dart", text)]);
        let reached = App::around(&code, &path("lib/main.dart")).reachable();
        let installs = reached.iter().filter(|found| found.name() == "install");
        let owners = installs.filter_map(|found| Some(found.owner()?.name()));
        assert_eq!(owners.collect_vec(), ["Logs"]);
    }

    #[test]
    fn a_route_may_belong_to_any_of_several_navigators() {
        let (cart, push) = (|| Need::Provided("Cart".into()), format!("return {PUSH};"));
        let loaded = format!("Provider(create: (_) => Cart(), child: {APP})");
        assert!(!lacks(
            cart(),
            &format!("isLoading ? MaterialApp() : {loaded}"),
            &push
        ));
        assert!(lacks(
            cart(),
            &format!("isLoading ? MaterialApp() : {APP}"),
            &push
        ));
        let flow = "FlowBuilder(onGeneratePages: (_) => [MaterialPage(child: Part())])";
        assert!(!lacks(
            cart(),
            APP,
            &format!("return Provider(create: (_) => Cart(), child: {flow});")
        ));
    }
}
