use super::{
    lack::{Lack, null_lookup},
    supply::supplying,
};
use crate::{repair::Rule, wiring::Need};

pub const RULE: Rule = Rule {
    name: "missing-inherited",
    about: "Adds the project's own `InheritedWidget` whose `of(context)` finds nothing.",
    propose: |situation| {
        let need = null_lookup(situation).filter(|need| matches!(need, Need::Inherited(_)));
        supplying(need.and_then(|need| Lack::of(situation, need)))
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn gives_it_the_tests_own_object() {
        let lib = "class Tile extends StatelessWidget {}\nclass Cart {}\nclass CartScope extends InheritedWidget {
                     CartScope({required this.cart, required super.child});
                     final Cart cart;
                     static Cart of(context) => context.dependOnInheritedWidgetOfExactType<CartScope>()!.cart;
                   }";
        let body = "final full = Cart();\n    await t.pumpWidget(Tile());";
        let sample = widget_test("", body, "Null check operator used on a null value")
            .with("lib/tile.dart", lib);
        sample.is_left_alone_by(&RULE);
        assert!(
            sample
                .at("!.cart")
                .repair(&RULE)
                .contains("CartScope(cart: full, child: Tile())")
        );
    }
}
