
const _endlessFile = '$_folder/endless';
const _suiteEnded = 'ended';

SendPort? _watchdog;

/// A loop blocks its own isolate, so another one watches.
void _declareWatchdog() {
  setUpAll(() async {
    if (_watchdog != null) return;
    final answer = ReceivePort();
    await Isolate.spawn(_watch, answer.sendPort);
    _watchdog = await answer.first as SendPort;
    Isolate.current.addOnExitListener(_watchdog!, response: _suiteEnded);
  });
  tearDown(() => _watchdog?.send(null));
}

/// What the current probe may take from now on.
void _allow({required int seconds, required int megabytes}) => _watchdog?.send(['$_suite $_probe', seconds, megabytes]);

/// Fails a probe that has ended a process before, so that those after it get their turn.
void _refuseIfEndless() {
  final file = File(_endlessFile);
  if (file.existsSync() && file.readAsLinesSync().contains('$_suite $_probe')) throw StateError('it does not end');
}

void _watch(SendPort answer) {
  const looksPerSecond = 50;
  final allowances = ReceivePort();
  Timer? timer;
  allowances.listen((dynamic allowance) {
    timer?.cancel();
    if (allowance == _suiteEnded) allowances.close();
    if (allowance is! List) return;
    final maxBytes = ProcessInfo.currentRss + (allowance[2] as int) * 1000000;
    // Looks are counted instead of time, so that a suspended or overloaded machine blames no probe.
    var looksLeft = (allowance[1] as int) * looksPerSecond;
    timer = Timer.periodic(const Duration(milliseconds: 1000 ~/ looksPerSecond), (_) {
      if (--looksLeft > 0 && ProcessInfo.currentRss < maxBytes) return;
      File(_endlessFile).writeAsStringSync('${allowance[0]}\n', mode: FileMode.append);
      Process.killPid(pid, ProcessSignal.sigkill);
    });
  });
  answer.send(allowances.sendPort);
}
