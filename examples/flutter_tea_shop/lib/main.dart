import 'package:flutter/material.dart';

const teas = ['Assam', 'Chai', 'Green tea', 'Oolong', 'Rooibos'];

void main() => runApp(const ShopApp());

class ShopApp extends StatelessWidget {
  const ShopApp({super.key});

  @override
  Widget build(BuildContext context) => const MaterialApp(home: Shelf());
}

class Shelf extends StatefulWidget {
  const Shelf({super.key});

  @override
  State<Shelf> createState() => _ShelfState();
}

class _ShelfState extends State<Shelf> {
  final cart = <String>[];
  var query = '';

  void openCart() {
    Navigator.of(context).push(
      MaterialPageRoute<void>(builder: (_) => CartPage(cart)),
    );
  }

  @override
  Widget build(BuildContext context) {
    final found = teas.where((tea) => tea.toLowerCase().contains(query));
    return Scaffold(
      appBar: AppBar(
        title: const Text('Teas'),
        actions: [
          IconButton(
            icon: const Icon(Icons.shopping_cart),
            onPressed: openCart,
          ),
        ],
      ),
      body: ListView(
        children: [
          TextField(
            decoration: const InputDecoration(labelText: 'Search'),
            onChanged: (text) => setState(() => query = text.toLowerCase()),
          ),
          for (final tea in found)
            ListTile(
              title: Text(tea),
              trailing: TextButton(
                onPressed: () => cart.add(tea),
                child: const Text('Add'),
              ),
            ),
        ],
      ),
    );
  }
}

class CartPage extends StatefulWidget {
  const CartPage(this.cart, {super.key});

  final List<String> cart;

  @override
  State<CartPage> createState() => _CartPageState();
}

class _CartPageState extends State<CartPage> {
  var isOrdered = false;

  void order() => setState(() => isOrdered = true);

  @override
  Widget build(BuildContext context) {
    final items = widget.cart.join(', ');
    return Scaffold(
      appBar: AppBar(title: const Text('Cart')),
      body: Column(
        children: [
          Text(isOrdered ? 'Ordered: $items' : 'In the cart: $items'),
          FilledButton(onPressed: order, child: const Text('Place order')),
        ],
      ),
    );
  }
}
