name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: subosito/flutter-action@v2
        with:
          channel: stable
          cache: true
      - name: Install strace, which injects the faults of the crash tests
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes strace
      - name: Fill the pub cache, since the tests resolve offline
        run: |
          git ls-files 'examples/*/pubspec.yaml' 'fixtures/*/pubspec.yaml' | xargs grep -l 'sdk: flutter' |
            while read -r pubspec; do
              copy="$(mktemp -d)"
              cp "$pubspec" "$copy"
              flutter pub get --directory "$copy" || echo "::warning::$pubspec does not resolve"
            done
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: scripts/test
