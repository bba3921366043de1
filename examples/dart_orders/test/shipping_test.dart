import 'package:orders/shipping.dart';
import 'package:test/test.dart';

void main() {
  test('a light parcel costs the minimum fee', () {
    expect(shippingCents(2), 300);
  });

  test('a heavy parcel costs by weight', () {
    expect(shippingCents(100), 500);
  });
}
