//! Samples for the run-time rules.

use crate::repair::harness::Sample;

pub const SUITE: &str = "test/a_test.dart";
const TILE: &str = "class Tile extends StatelessWidget {}\n";

/// A widget test with the tester `t` that fails with `message`. `lib/tile.dart` has the widget `Tile`.
pub fn widget_test(helpers: &str, body: &str, message: &str) -> Sample {
    suite(
        TILE,
        &format!(
            "{helpers}\nvoid main() {{\n  testWidgets('a', (t) async {{\n    {body}\n  }});\n}}\n"
        ),
        message,
    )
}

/// The first test of `suite` fails with `message`. It imports `lib` as `lib/tile.dart`.
pub fn suite(lib: &str, suite: &str, message: &str) -> Sample {
    let imports = "import 'package:app/tile.dart';\nimport 'package:flutter/material.dart';\n\
                   import 'package:flutter_test/flutter_test.dart';\n";
    Sample::failing(
        &[
            ("lib/tile.dart", lib),
            (SUITE, &format!("{imports}\n{suite}")),
        ],
        message,
    )
}
