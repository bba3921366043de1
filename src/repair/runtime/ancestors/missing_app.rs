use super::lack::Lack;
use crate::{
    diagnose::{Cause, explain::Situation},
    repair::{Proposal, Rule},
    wiring::{App, Need, Wrapper},
};

pub const RULE: Rule = Rule {
    name: "missing-app",
    about: "Wraps a widget that lacks a text direction, media query, overlay, navigator or Flutter's own \
            localisations in the kind of app widget that the app uses.",
    propose: |situation| propose(situation).into_iter().collect(),
};

const MESSAGES: &[&str] = &[
    "No Directionality widget found",
    "No MediaQuery widget",
    "MediaQuery.of() called with a context that does not contain",
    "textDirection != null",
    "has a null textDirection",
    "textDirection must not be null",
    "No TextDirection found",
    "No Overlay widget found",
    "No ScaffoldMessenger widget found",
    "No MaterialLocalizations found",
    "No CupertinoLocalizations found",
    "No WidgetsLocalizations found",
    "does not include a Navigator",
    "does not include a Localizations ancestor",
];

pub fn need(cause: &Cause) -> Option<Need> {
    cause.says_any(MESSAGES).then_some(Need::App)
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let lack = Lack::of(situation, need(situation.cause)?)?;
    let class = app_class(situation);
    let what = format!("a {class}");
    Some(lack.wrapping(&what, |writer| vec![Wrapper::app(writer, class)]))
}

pub fn app_class(Situation { code, cause, .. }: Situation<'_>) -> &'static str {
    let roots = App::around(code, cause.suite()).roots();
    match roots.first().and_then(|root| root.class_name()) {
        Some("GetMaterialApp") => "GetMaterialApp",
        _ if cause.says("Material") => "MaterialApp",
        Some("CupertinoApp" | "GetCupertinoApp") => "CupertinoApp",
        None if cause.says("Cupertino") => "CupertinoApp",
        _ => "MaterialApp",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const ERROR: &str = "No Directionality widget found.";

    #[test]
    fn wraps_the_recorded_widgets_in_their_kind_of_app() {
        let badge = Sample::recorded("flutter-no-directionality").repair(&RULE);
        assert!(
            badge.contains("+import 'package:flutter/material.dart';"),
            "{badge}"
        );
        assert!(
            badge.contains("const MaterialApp(home: StatusBadge(ParcelStatus.inTransit)),"),
            "{badge}"
        );
        assert!(
            Sample::recorded("flutter-cupertino-localizations")
                .repair(&RULE)
                .contains("CupertinoApp(")
        );
    }

    #[test]
    fn finds_the_tree_however_the_test_pumps_it() {
        for (helpers, body, repaired) in [
            (
                "",
                "await t.pumpWidget(ProviderScope(child: Tile()));",
                "Scope(child: MaterialApp(home: Tile()))",
            ),
            (
                "Widget subject() => Tile();",
                "await t.pumpWidget(subject());",
                "=> MaterialApp(home: Tile());",
            ),
            (
                "class Robot {\n  void pumpWidget() => t.pumpWidget(Tile());\n}",
                "Robot().pumpWidget();",
                "(home: Tile())",
            ),
            (
                "Tile subject() => Tile();",
                "await t.pumpWidget(subject());",
                "(MaterialApp(home: subject()))",
            ),
            (
                "",
                "const tile = Tile();\n    await t.pumpWidget(tile);",
                "(const MaterialApp(home: tile))",
            ),
            (
                "class Robot {\n  show() => t.pumpWidget(Tile());\n}",
                "await Robot(t).show();",
                "MaterialApp(home: Tile())",
            ),
        ] {
            let repair = widget_test(helpers, body, ERROR).repair(&RULE);
            assert!(repair.contains(repaired), "{repair}");
        }
    }

    #[test]
    fn a_tree_that_only_unmounts_stays_as_it_is() {
        let body = "await t.pumpWidget(Tile());\n    await t.pumpWidget(SizedBox());";
        assert!(
            !widget_test("", body, ERROR)
                .repair(&RULE)
                .contains("SizedBox")
        );
    }

    #[test]
    fn an_app_that_runs_the_bare_widget_has_the_fault() {
        let sample = widget_test("", "await t.pumpWidget(Tile());", ERROR);
        let sample = sample.with(
            "lib/main.dart",
            "import 'tile.dart'; void main() => runApp(Tile());",
        );
        sample.is_left_alone_by(&RULE);
        assert!(
            super::super::fault_in_app(sample.situation())
                .unwrap()
                .contains("lib/main.dart:1")
        );
    }
}
