import 'package:flutter_test/flutter_test.dart';
import 'package:tea_shop/main.dart';

import 'testmend_goals.dart';

void main() {
  testWidgets('a customer orders tea', (tester) async {
    await tester.pumpWidget(const ShopApp());
    await reachGoal(
      tester,
      goal: 'one green tea is ordered from the cart',
      actions: [
        Allow.tap(),
        Allow.enterText(['green tea']),
        Allow.back(),
      ],
      attempts: 6,
      verify: () => expect(find.text('Ordered: Green tea'), findsOneWidget),
    );
  });
}
