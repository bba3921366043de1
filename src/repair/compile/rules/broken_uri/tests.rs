use super::*;
use crate::repair::compile::testing::{broken, broken_with, once};
use crate::repair::harness::Sample;

const TAX: &str = "class Tax {}\n";
const USES_TAX: &str = "var a = «Tax|Method not found: 'Tax'.»();\n";

fn unreadable(directive: &str, rest: &str) -> String {
    format!("«{directive}|Error when reading 'x.dart': No such file or directory»;\n{rest}")
}

fn with(directive: &str, rest: &str, others: &[(&str, &str)]) -> Sample {
    broken(
        &[
            &[("lib/a.dart", unreadable(directive, rest).as_str())],
            others,
        ]
        .concat(),
    )
}

fn new_line(sample: &Sample) -> String {
    sample
        .repair(&RULE)
        .lines()
        .filter_map(|line| line.strip_prefix('+'))
        .join(" ")
}

#[test]
fn of_two_files_with_the_name_it_takes_the_one_that_is_used() {
    let others = [
        ("lib/b/util.dart", "class Other {}"),
        ("lib/c/util.dart", TAX),
    ];
    assert_eq!(
        new_line(&with("import \"util.dart\"", USES_TAX, &others)),
        "import \"c/util.dart\";"
    );
    assert_eq!(
        new_line(&with("import 'package:app/util.dart'", USES_TAX, &others)),
        "import 'package:app/c/util.dart';"
    );
}

#[test]
fn a_renamed_file_is_known_by_its_declarations_its_spelling_or_history() {
    assert_eq!(
        new_line(&with(
            "import 'tax.dart'",
            USES_TAX,
            &[("lib/levy.dart", TAX)]
        )),
        "import 'levy.dart';"
    );
    assert_eq!(
        new_line(&with(
            "export 'recipt.dart'",
            "",
            &[("lib/receipt.dart", TAX)]
        )),
        "export 'receipt.dart';"
    );
    let sample = with("export 'tax.dart'", "", &[("lib/levy.dart", TAX)]);
    sample.is_left_alone_by(&RULE);
    assert_eq!(
        new_line(&once(
            once(sample, "lib/tax.dart", Some(TAX)),
            "lib/levy.dart",
            None
        )),
        "export 'levy.dart';"
    );
}

#[test]
fn a_moved_file_has_its_own_imports_and_its_parts_mended_too() {
    let others = [
        (
            "lib/shop/cart.dart",
            "import 'tax.dart';\n\npart 'line.dart';\n",
        ),
        ("lib/line.dart", "part of 'cart.dart';\n"),
        ("lib/tax.dart", TAX),
    ];
    assert_eq!(
        new_line(&with("import 'cart.dart'", "", &others)),
        "import 'shop/cart.dart'; part of 'shop/cart.dart'; import '../tax.dart'; part '../line.dart';"
    );
}

#[test]
fn a_package_that_is_gone_gives_way_to_the_projects_file_of_that_name() {
    let importing = |package: &str, path: &str| {
        let code = format!(
            "«import|Couldn't resolve the package '{package}' in 'x'.» 'package:{package}/{path}';\n{USES_TAX}"
        );
        broken(&[("lib/a.dart", &code), ("lib/l10n/strings.dart", TAX)])
    };
    assert_eq!(
        new_line(&importing("old_name", "l10n/strings.dart")),
        "import 'package:app/l10n/strings.dart';"
    );
    assert_eq!(
        new_line(&importing("flutter_gen", "gen_l10n/strings.dart")),
        "import 'package:app/l10n/strings.dart';"
    );
    assert_eq!(
        new_line(&importing("test", "test.dart")),
        "import 'package:flutter_test/flutter_test.dart';"
    );
    importing("http", "http.dart").is_left_alone_by(&RULE);
}

#[test]
fn a_dependencys_library_is_corrected_within_that_dependency() {
    for wrong in ["lib/kit.dart", "ktt.dart"] {
        let code = unreadable(&format!("import 'package:kit/{wrong}'"), USES_TAX);
        let (_folder, sample) = broken_with(
            &[("lib/a.dart", &code)],
            &[("kit/kit.dart", TAX), ("kit/other.dart", "")],
        );
        assert_eq!(new_line(&sample), "import 'package:kit/kit.dart';");
    }
}

#[test]
fn an_import_of_a_deleted_file_goes_only_if_nothing_came_from_it() {
    assert_eq!(
        with("import 'gone.dart'", "\nvar a;\n", &[]).repaired(&RULE, "lib/a.dart"),
        "var a;\n"
    );
    with("import 'gone.dart'", USES_TAX, &[]).is_left_alone_by(&RULE);
    with(
        "part 'a.g.dart'",
        "",
        &[("lib/old/a.g.dart", "part of 'a.dart';")],
    )
    .is_left_alone_by(&RULE);
}
