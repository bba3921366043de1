import 'package:flutter/material.dart';

import 'email_field.dart';

void main() {
  runApp(
    MaterialApp(
      home: Scaffold(
        appBar: AppBar(title: const Text('Sign in')),
        body: const EmailField(),
      ),
    ),
  );
}
