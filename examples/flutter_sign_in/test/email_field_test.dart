import 'package:flutter/material.dart';
import 'package:flutter_test/flutter_test.dart';
import 'package:sign_in/email_field.dart';

void main() {
  testWidgets('refuses text without an at sign', (tester) async {
    await tester.pumpWidget(const EmailField());

    await tester.enterText(find.byType(TextField), 'nobody');
    await tester.pump();

    expect(find.text('Not an address'), findsOneWidget);
  });
}
