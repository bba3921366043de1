import 'money.dart';

class Order {
  const Order(this.itemCents);

  final List<int> itemCents;

  int get cents => itemCents.fold(0, (sum, item) => sum + item);

  String get total => formatCents(cents);
}
