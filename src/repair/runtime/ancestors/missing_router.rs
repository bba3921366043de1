use super::{lack::places_at, missing_app::app_class};
use crate::{
    diagnose::explain::{NO_ROUTER_ERRORS, Situation},
    patch::Edit,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            wrap::{constant_around, deleting, make_variable, replace_with_room, unindented},
        },
        runtime::script::{Script, Tree},
    },
    semantic::library::Role,
    syntax::{Call, Node},
    wiring::{App, Writer, indented},
};

pub const RULE: Rule = Rule {
    name: "missing-router",
    about: "Pumps a widget that asks go_router for its state as the only route of a `GoRouter`.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let Situation { code, cause, .. } = situation;
    let app = cause
        .says_any(NO_ROUTER_ERRORS)
        .then(|| App::around(code, cause.suite()))?;
    if !app.roots().is_empty() && app.calls("GoRouter").is_empty() {
        tracing::debug!("the app has no GoRouter either");
        return None;
    }
    let (mut draft, mut name) = (Draft::of(situation), None);
    for tree in Script::all(situation)
        .iter()
        .flat_map(Tree::all)
        .filter(|tree| !tree.subject_is_app())
    {
        if let Some(app) = tree.app() {
            let edits = routed(draft.writer(app.node()), app)?;
            draft.edit(app.node(), edits);
        } else {
            let place = *places_at(&tree, tree.below_scopes()).first()?;
            let writer = draft.writer(place);
            let (class, config) = (
                writer.library_name(app_class(situation)),
                router_config(writer, place),
            );
            let app = format!("{class}.router(\n  {},\n)", indented(&config, "  "));
            draft.edit(
                place,
                [
                    replace_with_room(place, |_| app.clone()),
                    make_variable(place),
                ]
                .concat(),
            );
        }
        name = name.or(Some(tree.name()));
    }
    let name = name?;
    let diagnosis = format!("The test pumps {name} without a GoRouter, which it needs above it.");
    Some(Proposal::new(
        diagnosis,
        format!("Pump {name} as a route of a GoRouter"),
        draft.finish(),
    ))
}

/// Turns an app widget with a `home` into one with a router.
fn routed<'a>(writer: &mut Writer<'a>, app: Call<'a>) -> Option<Vec<Edit>> {
    let home = app
        .arguments()
        .find(|argument| argument.label == Some("home"))?;
    if app
        .arguments()
        .filter_map(|argument| argument.label)
        .any(|label| Role::NavigatorSetting.has(label))
    {
        return None;
    }
    let config = router_config(writer, home.value);
    let mut edits = replace_with_room(home.node, |_| config.clone());
    edits.push(Edit::insert(app.name_node()?.range().end, ".router"));
    edits.extend(make_variable(app.node()));
    edits.extend(app.const_keyword().map(deleting));
    Some(edits)
}

fn router_config<'a>(writer: &mut Writer<'a>, widget: Node<'a>) -> String {
    let is_in_constant = constant_around(widget).is_some();
    let keyword = match widget.as_call() {
        Some(call) if is_in_constant && call.const_keyword().is_none() => "const ",
        _ => "",
    };
    let (router, route) = (
        writer.library_name("GoRouter"),
        writer.library_name("GoRoute"),
    );
    let widget = indented(&unindented(widget), "      ");
    format!(
        "routerConfig: {router}(\n  routes: [\n    {route}(\n      path: '/',\n      \
         builder: (_, __) => {keyword}{widget},\n    ),\n  ],\n)"
    )
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn pumping(widget: &str) -> Sample {
        widget_test(
            "",
            &format!("await t.pumpWidget({widget});"),
            "No GoRouter found in context",
        )
    }

    #[test]
    fn the_widget_becomes_the_only_route() {
        let route = |widget| {
            format!("routerConfig:GoRouter(routes:[GoRoute(path:'/',builder:(_,__)=>{widget},),],)")
        };
        for (pumped, start, widget) in [
            (
                "const MaterialApp(home: Scaffold(body: Tile()))",
                "(MaterialApp.router(",
                "constScaffold(body:Tile())",
            ),
            (
                "MaterialApp(theme: dark, home: P(create: (_) => 1, child: Tile()))",
                ".router(theme:dark,",
                "P(create:(_)=>1,child:Tile())",
            ),
            ("Tile()", "(MaterialApp.router(", "Tile()"),
        ] {
            let repaired = pumping(pumped)
                .repaired(&RULE, SUITE)
                .split_whitespace()
                .join("");
            assert!(
                repaired.contains(&format!("{start}{}", route(widget))),
                "{repaired}"
            );
        }
    }

    #[test]
    fn a_navigator_of_the_tests_own_and_an_app_without_a_router_are_left_alone() {
        pumping("MaterialApp(navigatorObservers: [spy], home: Tile())").is_left_alone_by(&RULE);
        let main = "import 'tile.dart'; void main() => runApp(MaterialApp(home: Tile()));";
        pumping("Tile()")
            .with("lib/main.dart", main)
            .is_left_alone_by(&RULE);
    }
}
