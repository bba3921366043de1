import 'package:orders/order.dart';
import 'package:test/test.dart';

void main() {
  test('adds up its items', () {
    expect(const Order([250, 1005]).total, '12.55');
  });
}
