use super::{
    lack::Lack,
    supply::{mistyped, supplying},
};
use crate::{
    diagnose::{
        Cause,
        explain::{Situation, captured},
    },
    repair::{Proposal, Rule},
    syntax::Type,
    wiring::Need,
};

pub const RULE: Rule = Rule {
    name: "missing-provider",
    about: "Adds the `Provider`, `ChangeNotifierProvider`, `BlocProvider` or `RepositoryProvider` that a widget looks \
            up. It hands out the test's own object, or else a new one, with fakes for what would do I/O.",
    propose,
};

pub fn need(cause: &Cause) -> Option<Need> {
    let message = cause.message();
    let by_bloc = || {
        captured!(
            r"Provider\.of\(\) called with a context that does not contain a (?:.*? of type )?(.+?)\.(?: |$)",
            &message
        )
    };
    let by_provider = captured!(
        r"Could not find the correct Provider<(.+?)> above",
        &message
    );
    Type::parse(&by_provider.or_else(by_bloc)?).map(Need::Provided)
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let lack = need(situation.cause).and_then(|need| Lack::of(situation, need));
    supplying(lack.filter(|lack| mistyped(lack).is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const LIB: &str = "class Tile extends StatelessWidget {}\nclass Menu {}\n\
                       class Order extends Cubit<int> { Order(Menu menu) : super(0); }\n";
    const ERROR: &str = "Error: Could not find the correct Provider<Order> above this Tile Widget";

    fn pumping(body: &str) -> Sample {
        widget_test("", body, ERROR).with("lib/tile.dart", LIB)
    }

    #[test]
    fn hands_out_the_tests_own_object_or_a_new_one() {
        let own = Sample::recorded("flutter-provider-missing").repair(&RULE);
        assert!(
            own.contains("ChangeNotifierProvider<ReadingList>.value(")
                && own.contains("value: list,"),
            "{own}"
        );
        let new = Sample::recorded("flutter-bloc-provider-missing").repair(&RULE);
        assert!(
            new.contains("create: (_) => ThermostatCubit(),")
                && new.contains("child: const MaterialApp("),
            "{new}"
        );
    }

    #[test]
    fn goes_below_the_provider_that_it_reads() {
        let repair = pumping("await t.pumpWidget(Provider(create: (_) => Menu(), child: Tile()));")
            .repair(&RULE);
        assert!(
            repair.contains("child: BlocProvider<Order>(")
                && repair.contains("Order(context.read<Menu>())"),
            "{repair}"
        );
    }

    #[test]
    fn joins_a_list_of_providers() {
        let repair = pumping("await t.pumpWidget(MultiProvider(providers: [a], child: Tile()));")
            .repair(&RULE);
        assert!(
            repair.contains("providers: [BlocProvider<Order>(create: (_) => Order(Menu())), a]"),
            "{repair}"
        );
    }

    #[test]
    fn stays_out_of_a_helper_that_cannot_see_the_tests_mock() {
        let helpers = "class MockOrder extends MockCubit<int> implements Order {}\n\
                       Widget app(Widget home) => MaterialApp(home: home);";
        let sample = widget_test(
            helpers,
            "final order = MockOrder();\n    await t.pumpWidget(app(Tile()));",
            ERROR,
        );
        let repair = sample.with("lib/tile.dart", LIB).repair(&RULE);
        assert!(
            repair.contains("BlocProvider<Order>.value(value: order, child: app(Tile()))"),
            "{repair}"
        );
    }

    #[test]
    fn leaves_alone_what_the_app_does_not_provide_either() {
        let main = "import 'tile.dart'; void main() => runApp(MaterialApp(home: Tile()));";
        pumping("await t.pumpWidget(Tile());")
            .with("lib/main.dart", main)
            .is_left_alone_by(&RULE);
        Sample::recorded("flutter-mock-bloc-untyped").is_left_alone_by(&RULE);
    }

    #[test]
    fn a_widget_that_has_the_provider_in_the_wrong_place_is_not_said_to_lack_it() {
        let lib = "class Order {}\nvoid main() => runApp(MaterialApp(home: Tile()));\n\
                   class Tile extends StatelessWidget { build(_) => Provider(create: (_) => Order(), child: a); }";
        let sample = pumping("await t.pumpWidget(Tile());").with("lib/tile.dart", lib);
        let fault = super::super::fault_in_app(sample.situation()).unwrap();
        assert!(
            fault.starts_with("Tile builds a provider of Order (lib/tile.dart:3), but"),
            "{fault}"
        );
    }

    #[test]
    fn makes_no_new_object_beside_a_mock_that_is_out_of_reach() {
        let helpers = "class MockOrder extends MockCubit<int> implements Order {}\n\
                       (Order, int) mocks() => (MockOrder(), 1);";
        let sample = widget_test(
            helpers,
            "final (order, _) = mocks();\n    await t.pumpWidget(Tile());",
            ERROR,
        );
        sample.with("lib/tile.dart", LIB).is_left_alone_by(&RULE);
    }

    #[test]
    fn hands_out_the_mock_that_a_fixture_holds() {
        let helpers = "class MockOrder extends MockCubit<int> implements Order {}\n\
                       class Deps { final order = MockOrder(); }";
        let sample = widget_test(
            helpers,
            "final deps = Deps();\n    await t.pumpWidget(Tile());",
            ERROR,
        );
        assert!(
            sample
                .with("lib/tile.dart", LIB)
                .repair(&RULE)
                .contains(".value(value: deps.order,")
        );
    }
}
