use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::{
    model::{
        Question,
        context::{Context, Shown},
    },
    project::{History, config::Settings},
    testing::{codebase, path, seeded},
};

const CART: &str = "class Cart {
  /// The sum.
  @override
  int get total {
    return a - b;
  }

  set total(int cents) {}

  int gap() {
    return a - b;
  }
}
";

/// The text of `lib/cart.dart` after some edits to it, when the model has seen what `seen` asks for.
fn edit_seeing(seen: &str, text: &str, edits: &[(&str, &str, &str)]) -> Result<String, String> {
    let code = codebase(&[("lib/cart.dart", text)]);
    let (history, settings) = (History::default(), Settings::default());
    let context = Context::new(&Question {
        breakage: None,
        intent: crate::guard::Intent::Repair,
        code: &code,
        history: &history,
        settings: &settings,
        causes: &[],
        hints: &[],
    });
    let shown = context
        .requested(&[seen.to_owned()], &Shown::default(), 9999)
        .shown;
    let edits = edits.iter().map(|(operation, target, content)| {
        json!({ "path": "./lib/cart.dart", "operation": operation, "target": target, "content": content })
    });
    let patch = patch_of(
        &serde_json::from_value::<Vec<_>>(edits.collect()).unwrap(),
        &context.view,
        &shown,
    )?;
    Ok(patch
        .change(&path("lib/cart.dart"))
        .unwrap()
        .after
        .as_deref()
        .unwrap()
        .to_owned())
}

fn edit(operation: &str, target: &str, content: &str) -> Result<String, String> {
    edit_seeing("lib/cart.dart", CART, &[(operation, target, content)])
}

const ANSWER: &str =
    r#"{"diagnosis": "a </think> b", "outcome": "cannot_fix", "requests": [], "edits": []}"#;

#[test]
fn a_class_keeps_its_annotations_whatever_its_members_have() {
    let edit = (
        "replace_declaration",
        "A",
        "class A {\n  @override\n  int n = 2;\n}",
    );
    let edited = edit_seeing("lib/cart.dart", "@immutable\nclass A {}\n", &[edit]).unwrap();
    assert_eq!(edited, format!("@immutable\n{}\n", edit.2));
}

#[test]
fn finds_the_answer_behind_thinking_prose_and_fences() {
    for text in [
        ANSWER.to_owned(),
        format!("<think>maybe {{\"a\": 1}}</think>\n{ANSWER}"),
        format!("the opening tag was in the template</think>{ANSWER}"),
        format!("```json\n{ANSWER}\n```\nHope that {{helps}}."),
    ] {
        assert_eq!(
            Proposal::parse(without_thinking(&text)).unwrap().diagnosis,
            "a </think> b",
            "{text}"
        );
    }
    assert_eq!(without_thinking("<think>never done {\"diagnosis\""), "");
}

#[test]
fn a_schema_error_names_the_field() {
    let error = |text: &str| Proposal::parse(text).unwrap_err();
    assert!(
        error(&ANSWER.replace("cannot_fix", "done")).contains("/outcome: \"done\" is not one of")
    );
    assert!(
        error(&ANSWER.replace("\"edits\": []", "\"edits\": [{}]"))
            .contains("/edits/0: \"path\" is a required")
    );
    assert!(error(&ANSWER[..40]).contains("not valid JSON"));
}

#[test]
fn the_schema_that_is_sent_keeps_to_what_every_server_enforces() {
    fn check(schema: &Value) {
        for keyword in schema.as_object().unwrap().keys() {
            assert!(
                [
                    "type",
                    "enum",
                    "items",
                    "properties",
                    "required",
                    "additionalProperties"
                ]
                .contains(&keyword.as_str())
            );
        }
        if let Some(fields) = schema["properties"].as_object() {
            assert_eq!(
                (json!(fields.keys().collect_vec()), json!(false)),
                (
                    schema["required"].clone(),
                    schema["additionalProperties"].clone()
                )
            );
            fields.values().for_each(check);
        }
        schema.get("items").into_iter().for_each(check);
    }
    check(wire_schema());
}

#[test]
fn a_target_may_drift_in_indentation_and_line_endings() {
    let edited = edit(
        "replace",
        "int gap() {\r\n  return a-b;\r\n}",
        "int gap() {\r\n  return b;\r\n}",
    );
    assert_eq!(
        edited.unwrap(),
        CART.replace("gap() {\n    return a - b;", "gap() {\n    return b;")
    );
}

#[test]
fn a_target_must_occur_once_in_what_was_shown() {
    assert!(
        edit("replace", "a - b", "a + b")
            .unwrap_err()
            .contains("occurs 2 times")
    );
    let edited = edit_seeing("Cart.gap", CART, &[("replace", "a - b", "a + b")]);
    assert_eq!(
        edited.unwrap(),
        CART.replace("gap() {\n    return a - b;", "gap() {\n    return a + b;")
    );
    assert!(
        edit("replace", "set total(int cent) {}", "")
            .unwrap_err()
            .ends_with("is `set total(int cents) {}`")
    );
}

#[test]
fn a_declaration_keeps_its_comment_and_annotation_unless_they_are_rewritten() {
    let old = "int get total {\n    return a - b;\n  }";
    let edited = edit(
        "replace_declaration",
        "Cart.total",
        "int get total {\n  return 1;\n}",
    );
    assert_eq!(
        edited.unwrap(),
        CART.replace(old, "int get total {\n    return 1;\n  }")
    );
    let edited = edit(
        "replace_declaration",
        "total",
        "```dart\n/// One.\n@override\nint get total => 1;\n```",
    );
    assert_eq!(
        edited.unwrap(),
        CART.replace(old, "int get total => 1;")
            .replace("The sum", "One")
    );
}

#[test]
fn a_new_name_adds_a_member_or_a_function() {
    let edits = [
        (
            "replace_declaration",
            "Cart.clear",
            "void clear() {\n  a = 0;\n}",
        ),
        ("replace_declaration", "tax", "int tax() => 1;"),
    ];
    assert_eq!(
        edit_seeing("Cart", "class Cart {\n  int a = 1;\n}\n", &edits).unwrap(),
        "class Cart {\n  int a = 1;\n\n  void clear() {\n    a = 0;\n  }\n}\n\nint tax() => 1;\n"
    );
    assert!(
        edit("replace_declaration", "Cart.totl", "int get total => 1;")
            .unwrap_err()
            .contains("Cart.total")
    );
}

#[test]
fn code_that_was_not_shown_cannot_be_written_over() {
    assert_eq!(
        edit("overwrite", "", "class Cart {}").unwrap(),
        "class Cart {}\n"
    );
    for (operation, target) in [
        ("overwrite", ""),
        ("replace_declaration", "Cart"),
        ("create", ""),
    ] {
        assert!(
            edit_seeing("Cart.gap", CART, &[(operation, target, "class Cart {}")]).is_err(),
            "{operation}"
        );
    }
}

#[test]
fn placeholders_are_refused_but_spreads_are_not() {
    for placeholder in [
        "// ... existing code ...",
        "...",
        "⋮",
        "/* rest of the class */",
        "int gap() { ... }",
        "// other methods",
    ] {
        let error = edit(
            "overwrite",
            "",
            &format!("class Cart {{\n  {placeholder}\n}}"),
        )
        .unwrap_err();
        assert!(error.contains("is a placeholder"), "{placeholder}");
    }
    assert!(
        edit(
            "overwrite",
            "",
            "// Other code may call this.\nvar a = {...b, 'Wait...'};"
        )
        .is_ok()
    );
}

#[test]
fn edits_apply_together_or_not_at_all() {
    let set = ("replace", "set total(int cents) {}", "");
    assert!(edit_seeing("Cart", CART, &[set, set]).is_ok());
    assert!(
        edit_seeing("Cart", CART, &[set, ("replace", "int cents", "num cents")])
            .unwrap_err()
            .contains("overlap")
    );
    assert!(
        edit("replace", "int gap", "int gap")
            .unwrap_err()
            .contains("change nothing")
    );
}

#[test]
fn new_files_stay_inside_the_project_and_out_of_withheld_places() {
    let view = crate::model::view::View::new(&codebase(&[]), &Settings::default());
    let create = |file: &str| {
        let edit = ProposedEdit {
            path: file.into(),
            operation: Operation::Create,
            target: String::new(),
            content: "int a;".into(),
        };
        patch_of(&[edit], &view, &Shown::default())
    };
    assert_eq!(
        create("package:app/é b.dart"),
        Ok(crate::patch::Patch::creating(
            path("lib/é b.dart"),
            "int a;\n"
        ))
    );
    for file in [
        "../a.dart",
        "lib\\..\\..\\a.dart",
        "/tmp/a.dart",
        ".env",
        "lib/a.g.dart",
        "",
    ] {
        assert!(create(file).is_err(), "{file}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_edit_panics(
        operation in "replace|replace_declaration|create|overwrite",
        text in "(class A \\{|\\}|int a;|/// é|@x |\r\n|\n| |\u{feff}){0,9}",
        target in "(A|a|\\.|int|é|\n| ){0,3}",
        content in "(int a;|///|@y|```|é|\n| ){0,4}",
    ) {
        if let Ok(edited) = edit_seeing("lib/cart.dart", &text, &[(&operation, &target, &content)]) {
            prop_assert_ne!(edited, text);
        }
    }

    #[test]
    fn only_an_object_with_an_outcome_parses(text in "(\\{|\\}|\"|é|:|</think>|<think>| ){0,12}") {
        prop_assert!(Proposal::parse(without_thinking(&text)).is_err());
    }
}
