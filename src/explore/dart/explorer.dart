// Joins the support file in the scratch copy only, in place of `_replay`. It
// describes each screen to testmend and takes the steps that it is told to.
//
// The socket is synchronous. That keeps it clear of the fake clock and of HTTP
// overrides, and lets no real event run that would not run in a replay.

part of 'testmend_goals.dart';

const _port = 0;
const _token = '';

/// The connection of the running test. Its end tells testmend of the test's.
_Channel? _channel;
bool _isOver = false;

/// Declares a suite's tests many times, so that starting over needs no new
/// process: the test's own set-up and tear-down run between any two rounds.
void testmendRounds(String name, int count, void Function() declare) {
  setUp(() {
    if (_isOver) Error.throwWithStackTrace('Explored.', StackTrace.empty);
  });
  for (var round = 0; round < count; round++) {
    group(name, declare);
  }
}

Future<GoalReport> _explore(_Walk walk) async {
  final channel = _channel ??= _Channel.open();
  await walk.settle();
  channel.send({
    'text': walk.goal,
    'instruction': walk.instruction,
    'attempts': walk.attempts,
    'hasVerify': walk.verify != null,
    'inputs': walk.inputs.map(_shapeOf).toList(),
    'screen': await _look(walk),
  });
  while (true) {
    final order = await channel.receive(walk.tester);
    if (order == 'finish') return walk.report;
    if (order == null) {
      // The app is disposed of now, rather than in the next round.
      await walk.tester.pumpWidget(const SizedBox());
      Error.throwWithStackTrace('Starting over.', StackTrace.empty);
    }
    channel.send(await _attempt(walk, (order as _Json)['take'] as _Json));
  }
}

Future<Object> _attempt(_Walk walk, _Json step) async {
  Object? error;
  try {
    if (await walk.take(step) != null) return 'missing';
    error = walk.tester.takeException();
  } catch (thrown) {
    error = thrown;
  }
  if (error == null) return {'screen': await _look(walk)};
  return {'crash': walk.redact('$error')};
}

Future<_Json> _look(_Walk walk) async {
  final screen = walk.screen, moves = walk.moves;
  final offsets = screen.scrollables.map((it) {
    final state = (it.element as StatefulElement).state as ScrollableState;
    return state.position.hasPixels ? state.position.pixels.round() : 0;
  });
  final unseen = [...screen.captions.map((it) => it.text), ...offsets];
  return {
    'lines': screen.lines,
    'moves': [for (final move in moves) _offer(move, moves)],
    'unseen': unseen.join('\n').hashCode,
    'objection': await walk.check({}),
  };
}

_Json _offer(_Move move, List<_Move> moves) {
  final control = move.control;
  final step = <String, dynamic>{'do': move.action, 'with': move.argument};
  int place() => _matching(moves, step).toList().indexOf(move);
  bool isAmbiguous() => _matching(moves, step).length > 1;
  final position = place();
  step['label'] = control?.label;
  step['key'] = control?.key;
  final isNameless = control?.label == null && control?.key == null;
  if (isNameless || isAmbiguous()) step['near'] = control?.near;
  if (isAmbiguous()) step['index'] = place();
  final captions = control?.captions ?? [];
  return {
    'step': step,
    'position': position,
    'context': [...captions.map((it) => it.text), control?.near ?? ''],
    'state': control?.state,
    'isObscured': control?.isObscured ?? false,
  };
}

String _shapeOf(String text) {
  if (RegExp(r'^\S+@\S+\.\S+$').hasMatch(text)) return 'email';
  return RegExp(r'^[-+\d.,/ ]+$').hasMatch(text) ? 'number' : 'text';
}

/// Lines of JSON, to and from testmend.
class _Channel {
  _Channel(this.socket);

  factory _Channel.open() {
    _isOver = true;
    final socket = io.RawSynchronousSocket.connectSync('127.0.0.1', _port);
    _isOver = false;
    addTearDown(() {
      _channel = null;
      socket.closeSync();
    });
    return _Channel(socket)..write(_token);
  }

  final io.RawSynchronousSocket socket;
  final unread = <int>[];

  void write(String line) => socket.writeFromSync(utf8.encode('$line\n'));
  void send(Object message) => write(jsonEncode(message));

  /// Null once testmend has hung up.
  Future<Object?> receive(WidgetTester tester) async {
    for (var waited = 1; ; waited++) {
      final line = readLine();
      // A completed callback restarts the test's timeout.
      expectAsync0(() {})();
      if (line == null) return null;
      if (line.isNotEmpty) return jsonDecode(line);
      // An empty line comes every second while a model thinks.
      if (waited % 30 == 0) debugPrintSynchronously('Waiting for testmend.');
      if (tester.binding is LiveTestWidgetsFlutterBinding) await tester.pump();
    }
  }

  String? readLine() {
    const newline = 10;
    while (!unread.contains(newline)) {
      final bytes = socket.readSync(4096);
      if (bytes == null || bytes.isEmpty) return null;
      unread.addAll(bytes);
    }
    final line = unread.sublist(0, unread.indexOf(newline));
    unread.removeRange(0, line.length + 1);
    return utf8.decode(line);
  }
}
