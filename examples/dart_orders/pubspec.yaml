name: orders
description: A package that a refactor has left with two broken imports.
publish_to: none

environment:
  sdk: ^3.5.0

dev_dependencies:
  test: ^1.25.0
