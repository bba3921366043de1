import 'package:flutter/material.dart';

class EmailField extends StatelessWidget {
  const EmailField({super.key});

  @override
  Widget build(BuildContext context) {
    return TextFormField(
      decoration: const InputDecoration(labelText: 'Email'),
      autovalidateMode: AutovalidateMode.onUserInteraction,
      validator: (text) => text!.contains('@') ? null : 'Not an address',
    );
  }
}
