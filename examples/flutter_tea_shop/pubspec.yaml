name: tea_shop
description: An app with a goal test. Run `testmend explore --init`, then `testmend explore`.
publish_to: none

environment:
  sdk: ^3.5.0

dependencies:
  flutter:
    sdk: flutter

dev_dependencies:
  flutter_test:
    sdk: flutter

flutter:
  uses-material-design: true
