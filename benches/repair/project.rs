//! A generated package with three logic bugs.

use crate::support::{Sandbox, pubspec};

#[derive(clap::Args)]
pub struct Shape {
    /// Widget tests under `flutter test`, instead of plain Dart
    #[arg(long)]
    pub flutter: bool,
    #[arg(long, default_value_t = 100)]
    suites: usize,
    /// Sources, if more than one per suite
    #[arg(long, default_value_t = 0)]
    sources: usize,
    /// Every test imports every source, as in most real packages
    #[arg(long)]
    barrel: bool,
    /// The bugs are old, so that no recent change points at them
    #[arg(long)]
    no_hint: bool,
}

pub struct Bug {
    pub path: String,
    pub faulty: String,
    pub right: String,
    pub wrong: String,
}

const FLUTTER_PUBSPEC: &str = "name: tariffs\nenvironment: {sdk: ^3.6.0}\ndependencies: {flutter: {sdk: flutter}}\ndev_dependencies: {flutter_test: {sdk: flutter}}\n";
const LOGIC: &str = "
class Tariff# {
  const Tariff#(this.minutes);

  static const base# = 30;
  final int minutes;

  int get cents => base# + 7 * minutes;
  bool get isShort => minutes < 5;
  Tariff# extended(int more) => Tariff#(minutes + more);
}
";
const WIDGET: &str = "
class Tariff#Label extends StatelessWidget {
  const Tariff#Label(this.tariff, {super.key});

  final Tariff# tariff;

  @override
  Widget build(BuildContext context) => Scaffold(body: Text('${tariff.cents} cents'));
}
";
const TESTS: &str = "
  test('charges by the minute', () => expect(const Tariff#(2).cents, 44));
  test('can be extended', () => expect(const Tariff#(2).extended(3).isShort, false));
";
const WIDGET_TEST: &str = "
  testWidgets('shows the price', (tester) async {
    await tester.pumpWidget(const MaterialApp(home: Tariff#Label(Tariff#(2))));
    expect(find.text('44 cents'), findsOneWidget);
  });
";

impl Shape {
    pub fn generate(&self) -> (Sandbox, Vec<Bug>) {
        let project = Sandbox::empty();
        let if_flutter = |text| if self.flutter { text } else { "" };
        let material = if_flutter("import 'package:flutter/material.dart';\n");
        let framework = if self.flutter {
            "flutter_test/flutter_test"
        } else {
            "test/test"
        };
        let sources = self.sources.max(self.suites);
        project.write(
            "pubspec.yaml",
            if self.flutter {
                FLUTTER_PUBSPEC.to_owned()
            } else {
                pubspec("tariffs", "")
            },
        );
        project.write(
            "lib/tariffs.dart",
            (0..sources)
                .map(|n| format!("export 'tariff_{n}.dart';\n"))
                .collect::<String>(),
        );
        for n in 0..sources {
            project.write(
                &format!("lib/tariff_{n}.dart"),
                [material, LOGIC, if_flutter(WIDGET)]
                    .concat()
                    .replace('#', &n.to_string()),
            );
        }
        for n in 0..self.suites {
            let library = if self.barrel { "tariffs" } else { "tariff_#" };
            let text = format!(
                "{material}import 'package:tariffs/{library}.dart';\nimport 'package:{framework}.dart';\n\nvoid main() {{{TESTS}{}}}\n",
                if_flutter(WIDGET_TEST)
            );
            project.write(
                &format!("test/tariff_{n}_test.dart"),
                text.replace('#', &n.to_string()),
            );
        }
        if !self.no_hint {
            project.commit();
        }
        let plant = |n: usize| {
            let formula = |operator| format!("minutes * 7 {operator} base{n};");
            let bug = Bug {
                path: format!("lib/tariff_{n}.dart"),
                faulty: formula('-'),
                right: formula('+'),
                wrong: formula('%'),
            };
            project.edit(&bug.path, &format!("base{n} + 7 * minutes;"), &bug.faulty);
            bug
        };
        let bugs = [1, 2, 3]
            .map(|quarter| plant(self.suites * quarter / 4))
            .into();
        (project, bugs)
    }
}
