// Goal tests: state what should come true, and `testmend explore` finds the
// steps. This file replays them, with no testmend, model or network.
//
// Commit it, but do not edit it: testmend keeps it up to date.
// Revision: unreleased

import 'dart:async';
import 'dart:convert';

import 'package:flutter/cupertino.dart' show CupertinoTextField;
import 'package:flutter/gestures.dart';
import 'package:flutter/material.dart';
import 'package:flutter/services.dart';
import 'package:flutter_test/flutter_test.dart';
// It comes with flutter_test, and knows the name of the running test.
// ignore: depend_on_referenced_packages
import 'package:test_api/hooks.dart' show TestHandle;

// Start of the list of saved steps.
const _savedSteps = <String, String>{};
// End of the list of saved steps.

/// Takes the saved steps towards [goal], and throws a [GoalFailure] unless
/// they reach it.
///
/// There are at most [attempts] steps, each of them one of [actions]. The
/// [instruction] is a hint for finding them. If [verify] is given, it alone
/// decides whether the goal is reached. Otherwise the screen must show what it
/// showed when a model judged that it was.
Future<GoalReport> reachGoal(
  WidgetTester tester, {
  required String goal,
  String? instruction,
  required List<Allow> actions,
  int attempts = 12,
  FutureOr<void> Function()? verify,
}) async {
  final walk = _Walk(tester, goal, instruction, actions, attempts, verify);
  if (_walks.isEmpty) addTearDown(_walks.clear);
  _walks.add(walk);
  return _replay(walk);
}

/// How a goal was reached.
class GoalReport {
  const GoalReport(this.goal, this.steps, {required this.isVerified});

  final String goal;

  /// Such as `tap "Add" near "Green tea"`.
  final List<String> steps;

  /// False if there is no `verify`, so that success rests on a model's word.
  final bool isVerified;

  @override
  String toString() => 'Reached "$goal":\n${_numbered(steps)}';
}

/// Why a goal was not reached.
class GoalFailure implements Exception {
  const GoalFailure(this.goal, this.ending, this.steps, this.detail);

  final String goal;

  /// `no steps saved`, `budget spent`, `no action left` or `not verified`.
  final String ending;

  /// The steps that were taken.
  final List<String> steps;
  final String detail;

  @override
  String toString() {
    final parts = [
      'The goal "$goal" was not reached: $ending.',
      if (steps.isNotEmpty) 'Steps taken:\n${_numbered(steps)}',
      detail,
      'Run `testmend explore` to find steps.',
    ];
    return parts.join('\n\n');
  }
}

/// A kind of action that a goal may use. With `on`, it is limited to the
/// widgets that the finder matches and the controls within them.
class Allow {
  Allow.tap({Finder? on})
    : this._(_Skill.tap, on, (walk, it) {
        return [_Move('tap', it, () => walk.tester.tapAt(it.centre))];
      });

  Allow.longPress({Finder? on})
    : this._(_Skill.longPress, on, (walk, it) {
        Future<void> press() => walk.tester.longPressAt(it.centre);
        return [_Move('longPress', it, press)];
      });

  Allow.doubleTap({Finder? on})
    : this._(_Skill.doubleTap, on, (walk, it) {
        Future<void> tapTwice() async {
          await walk.tester.tapAt(it.centre);
          await walk.tester.pump(kDoubleTapMinTime);
          await walk.tester.tapAt(it.centre);
        }

        return [_Move('doubleTap', it, tapTwice)];
      });

  /// Replaces a field's text with one of [texts].
  ///
  /// A text that neither the goal nor the instruction spells out is known to
  /// models, reports and saved steps only by its number, as in `<input 2>`.
  Allow.enterText(List<String> texts, {Finder? on})
    : this._(_Skill.type, on, (walk, it) {
        return texts.map((text) {
          Future<void> type() => walk.tester.enterText(it.finder, text);
          final name = walk.nameOf(text, isSecret: it.isObscured);
          return _Move('enterText', it, type, name);
        });
      }, texts);

  Allow.clearText({Finder? on})
    : this._(_Skill.type, on, (walk, it) {
        Future<void> clear() => walk.tester.enterText(it.finder, '');
        return [if (it.state != null) _Move('clearText', it, clear)];
      });

  /// Presses the keyboard's action key in a field that holds text. Without an
  /// [action], it is the field's own.
  Allow.keyboardAction({TextInputAction? action, Finder? on})
    : this._(_Skill.type, on, (walk, it) {
        final field = walk.tester.state<EditableTextState>(it.finder);
        final sent = action ?? field.widget.textInputAction;
        Future<void> send() async {
          await walk.tester.showKeyboard(it.finder);
          field.performAction(sent ?? TextInputAction.done);
        }

        return [
          if (it.state != null) _Move('keyboardAction', it, send, action?.name),
        ];
      });

  /// Presses one of [keys] on a hardware keyboard.
  Allow.pressKey(List<LogicalKeyboardKey> keys)
    : this._anywhere((walk) {
        return keys.map((key) {
          Future<void> press() => walk.tester.sendKeyEvent(key);
          return _Move('pressKey', null, press, key.debugName);
        });
      });

  /// Scrolls by most of a page.
  Allow.scroll({Finder? on})
    : this._(_Skill.scroll, on, (walk, it) {
        return it.directions.map((way) {
          final by = _towards(way, it.bounds.size * -0.7);
          Future<void> drag() => walk.tester.dragFrom(it.centre, by);
          return _Move('scroll', it, drag, way.name);
        });
      });

  /// Drags [by] an offset, or else across half of the screen.
  Allow.drag({Offset? by, Finder? on})
    : this._(_Skill.drag, on, (walk, it) {
        _Move move(Offset by, String name) {
          Future<void> drag() => walk.tester.dragFrom(it.centre, by);
          return _Move('drag', it, drag, name);
        }

        if (by != null) return [move(by, '${by.dx}, ${by.dy}')];
        final boxes = walk.tester.allRenderObjects.whereType<RenderBox>();
        final half = boxes.first.size / 2;
        return it.directions.map((way) => move(_towards(way, half), way.name));
      });

  /// Leaves the current page, dialog or drawer, but never the app.
  Allow.back()
    : this._anywhere((walk) {
        final navigator = walk.screen.navigator;
        return [if (navigator != null) _Move('back', null, navigator.maybePop)];
      });

  Allow.wait([Duration duration = const Duration(seconds: 2)])
    : this._anywhere((walk) {
        final name = '${duration.inMilliseconds} ms';
        return [_Move('wait', null, () => walk.tester.pump(duration), name)];
      });

  /// An action of your own, on offer always or [when] it makes sense.
  Allow.custom(
    String name,
    FutureOr<void> Function() perform, {
    bool Function()? when,
  }) : this._anywhere((walk) {
         final isOffered = when == null || when();
         return [if (isOffered) _Move('custom', null, perform, name)];
       });

  Allow._(
    _Skill skill,
    Finder? on,
    Iterable<_Move> Function(_Walk, _Control) movesOn, [
    this._texts = const [],
  ]) : _moves = ((walk) {
         final controls = walk.screen.controlsFor(skill, on);
         return controls.expand((control) => movesOn(walk, control));
       });

  Allow._anywhere(this._moves) : _texts = const [];

  final Iterable<_Move> Function(_Walk) _moves;
  final List<String> _texts;
}

// Replaying.

/// The goals of the running test so far.
final _walks = <_Walk>[];

typedef _Json = Map<String, dynamic>;

Future<GoalReport> _replay(_Walk walk) async {
  final saved = _savedFor(walk.goal);
  if (saved == null) walk.giveUp('no steps saved', 'It has not been explored.');
  final steps = (saved['steps'] as List).cast<_Json>();
  if (steps.length > walk.attempts) {
    walk.giveUp('budget spent', 'It has ${steps.length} saved steps.');
  }
  await walk.settle();
  for (final step in steps) {
    final problem = await walk.patiently(() => walk.take(step));
    if (problem != null) walk.giveUp('no action left', problem);
  }
  final problem = await walk.patiently(() => walk.check(saved));
  if (problem != null) walk.giveUp('not verified', problem);
  return walk.report;
}

_Json? _savedFor(String goal) {
  final name = ' ${TestHandle.current.name}';
  final callers = StackTrace.current.toString();
  // Two files can hold the same test, so the one that is calling comes first.
  final suites = _savedSteps.keys;
  for (final suite in [...suites.where(callers.contains), ...suites]) {
    final file = jsonDecode(_savedSteps[suite]!) as _Json;
    final all = (file['goals'] as List).cast<_Json>();
    final twins = all.where((it) => it['goal'] == goal);
    // Tools that bundle suites put a group around each, so try shorter names.
    for (final space in ' '.allMatches(name)) {
      final own = twins.where((it) => it['test'] == name.substring(space.end));
      final repeats = _walks.where((it) => it.goal == goal).length - 1;
      if (repeats < own.length) return own.elementAt(repeats);
    }
  }
  return null;
}

/// One call of [reachGoal].
class _Walk {
  _Walk(
    this.tester,
    this.goal,
    this.instruction,
    this.actions,
    this.attempts,
    this.verify,
  );

  final WidgetTester tester;
  final String goal;
  final String? instruction;
  final List<Allow> actions;
  final int attempts;
  final FutureOr<void> Function()? verify;

  late final inputs = {for (final it in actions) ...it._texts}.toList();
  final secrets = <String>{};
  final shortSecrets = <String>{};
  final seenTexts = <String>{};
  final taken = <String>[];
  late _Screen screen;

  GoalReport get report => GoalReport(goal, taken, isVerified: verify != null);
  List<_Move> get moves => [for (final it in actions) ...it._moves(this)];

  /// Lets animations end, but does not wait for one that never does.
  Future<void> settle() async {
    await tester.pump();
    for (var frame = 0; frame < 20; frame++) {
      if (frame >= 2 && !tester.binding.hasScheduledFrame) break;
      await tester.pump(const Duration(milliseconds: 250));
    }
    screen = _Screen(this);
  }

  /// Gives a slow app some seconds to get over the problem of [attempt].
  Future<String?> patiently(Future<String?> Function() attempt) async {
    var problem = await attempt();
    for (var retry = 0; problem != null && retry < 10; retry++) {
      await settle();
      problem = await attempt();
    }
    return problem;
  }

  /// Takes [step], or says why it cannot.
  Future<String?> take(_Json step) async {
    final matches = _matching(moves, step).skip(step['index'] as int? ?? 0);
    if (matches.isEmpty) return 'Cannot ${_describe(step)} on this screen.';
    await matches.first.perform();
    taken.add(_describe(step));
    await settle();
    return null;
  }

  /// Says why the goal is not reached, unless it is.
  Future<String?> check(_Json saved) async {
    if (verify != null) {
      try {
        await verify!();
        return null;
      } catch (error) {
        return redact('$error'.trim());
      }
    }
    final shows = saved['shows'] as List? ?? [];
    final hides = saved['hides'] as List? ?? [];
    if (shows.isEmpty && hides.isEmpty) return 'No evidence is saved.';
    for (final line in shows) {
      if (!screen.lines.contains(line)) return 'The screen lacks "$line".';
    }
    for (final line in hides) {
      if (screen.lines.contains(line)) return 'The screen shows "$line".';
    }
    return null;
  }

  Never giveUp(String ending, String detail) {
    throw GoalFailure(goal, ending, taken, detail);
  }

  bool isPublic(String text) {
    final said = '$goal\n${instruction ?? ''}'.toLowerCase();
    return said.contains(text.toLowerCase());
  }

  /// What may be said of text that is typed into a field.
  String nameOf(String text, {required bool isSecret}) {
    final number = inputs.indexOf(text) + 1;
    if (number > 0) {
      return isSecret || !isPublic(text) ? '<input $number>' : text;
    }
    return isSecret || secrets.contains(text) ? '<hidden>' : redact(text);
  }

  /// A short secret that the app showed before it was typed, such as a digit of
  /// a keypad, is the app's own word. Hiding that would give the secret away.
  void addSecret(String text) {
    if (!secrets.add(text) || text.isEmpty || text.length > 3) return;
    if (!seenTexts.any(RegExp(asWord(text)).hasMatch)) shortSecrets.add(text);
  }

  String asWord(String text) => '(?<!\\w)${RegExp.escape(text)}(?!\\w)';

  /// Hides typed text wherever the app repeats it.
  String redact(String text) {
    seenTexts.add(text);
    final private = {...inputs.where((it) => !isPublic(it)), ...secrets};
    final hidden = private.where((it) => it.length > 3).toList();
    if (hidden.isEmpty && shortSecrets.isEmpty) return text;
    hidden.sort((a, b) => b.length - a.length);
    final parts = [...hidden.map(RegExp.escape), ...shortSecrets.map(asWord)];
    return text.replaceAllMapped(RegExp(parts.join('|')), (it) {
      return nameOf(it[0]!, isSecret: true);
    });
  }
}

/// An action that can be taken on the current screen.
class _Move {
  _Move(this.action, this.control, this.perform, [this.argument]);

  final String action;
  final _Control? control;
  final FutureOr<void> Function() perform;
  final String? argument;
}

/// The moves that fit [step]. A key, if one still matches, outranks a label.
Iterable<_Move> _matching(List<_Move> moves, _Json step) {
  bool fits(String field, String? value) => (step[field] ?? value) == value;
  final alike = moves.where((it) {
    final isSame = it.action == step['do'] && it.argument == step['with'];
    return isSame && fits('near', it.control?.near);
  });
  final labelled = alike.where((it) => fits('label', it.control?.label));
  if (step['key'] == null) return labelled;
  bool hasKey(_Move it) => it.control?.key == step['key'];
  if (labelled.any(hasKey)) return labelled.where(hasKey);
  if (alike.any(hasKey)) return alike.where(hasKey);
  return step['label'] == null ? [] : labelled;
}

String _describe(_Json step) {
  final target = step['label'] ?? step['key'];
  final words = [
    step['do'],
    if (target != null) '"$target"',
    if (step['near'] != null) 'near "${step['near']}"',
    if (step['index'] != null) '#${(step['index'] as int) + 1}',
    if (step['with'] != null) 'with "${step['with']}"',
  ];
  return words.join(' ');
}

String _numbered(List<String> steps) {
  var number = 0;
  return steps.map((step) => '  ${++number}. $step').join('\n');
}

// Reading the screen.

enum _Skill { tap, longPress, doubleTap, type, scroll, drag }

/// A widget that takes input.
class _Control {
  _Control(this.element, this.skills, [this.directions = const []]);

  final Element element;
  final Set<_Skill> skills;

  /// The ways in which it scrolls or can be dragged.
  final List<AxisDirection> directions;
  String? label;
  String? key;

  /// The closest text, which tells one row's button from another's.
  String? near;

  /// A field's text, a switch's position and so on.
  String? state;
  bool isObscured = false;

  /// The captions within it.
  List<_Caption> captions = const [];

  late final bounds = _boundsOf(element);
  Offset get centre => bounds.center;
  Finder get finder => find.byElementPredicate((it) => it == element);
}

/// In the order in which they make a good label.
enum _Wording { text, hint, icon }

class _Caption {
  _Caption(this.element, this.text, this.wording, this.isVisible);

  final Element element;
  final String text;
  final _Wording wording;
  final bool isVisible;
  bool isLabel = false;
}

/// What a user could read and touch right now.
class _Screen {
  _Screen(this.walk) {
    for (final field in find.byType(EditableText).evaluate()) {
      final widget = field.widget as EditableText;
      if (widget.obscureText) walk.addSecret(widget.controller.text);
    }
    read(walk.tester.allElements.first, null);
    for (final it in controls.where((it) => it.state != null)) {
      lines.add('${it.label ?? it.near ?? it.key ?? 'value'}: ${it.state}');
    }
  }

  final _Walk walk;
  final lines = <String>[];
  final captions = <_Caption>[];
  final controls = <_Control>[];
  final scrollables = <_Control>[];

  /// The topmost one that can go back.
  NavigatorState? navigator;

  Iterable<_Control> controlsFor(_Skill skill, Finder? on) {
    final all = skill == _Skill.scroll ? scrollables : controls;
    final able = all.where((it) => it.skills.contains(skill));
    if (on == null) return able;
    return on.evaluate().expand((match) {
      final within = able.where((it) => _isWithin(it.element, match));
      final needsControl = skill == _Skill.scroll || skill == _Skill.type;
      if (within.isNotEmpty || needsControl || !isHit(match)) return within;
      final own = captions.where((it) => _isWithin(it.element, match));
      final control = _Control(match, {skill}, AxisDirection.values);
      return [control..label = _labelAmong(own)];
    });
  }

  bool isHit(Element element) {
    final box = element.renderObject;
    if (box is! RenderBox || !box.attached || !box.hasSize) return false;
    final centre = _boundsOf(element).center;
    if (!centre.isFinite) return false;
    final hits = walk.tester.hitTestOnBinding(centre).path;
    return hits.any((hit) => hit.target == box);
  }

  /// Reads a subtree, and returns the control that is all there is to it.
  /// The next gesture detector belongs to [owner], a field or a scrollable.
  _Control? read(Element element, Widget? owner) {
    final widget = element.widget;
    final firstCaption = captions.length, firstControl = controls.length;
    if (_isTransparent(widget)) return null;
    if (widget is EditableText) return readField(element, widget);
    readOwn(element, widget);
    if (widget is Icon) return null;

    final isField = widget is TextField || widget is CupertinoTextField;
    var next = widget is RawGestureDetector ? null : owner;
    if (isField || widget is SelectableText || widget is Scrollable) {
      next = widget;
    }
    final children = <_Control?>[];
    element.debugVisitOnstageChildren((child) {
      final before = captions.length + controls.length;
      final control = read(child, next);
      if (captions.length + controls.length > before) children.add(control);
    });
    final inner = controls.skip(firstControl);
    final loose = captions.skip(firstCaption).where((it) => !it.isLabel);

    var whole = children.length == 1 ? children.single : null;
    if (isField) {
      final fields = inner.where((it) => it.element.widget is EditableText);
      if (fields.isNotEmpty) whole = nameField(fields.first, widget, loose);
    } else if (children.length > 1) {
      for (final it in inner) {
        it.near ??= _closest(loose, it);
      }
    }
    final made = owner == null ? _controlOf(element) : null;
    if (made != null && isHit(element)) {
      controls.add(whole = made..captions = loose.toList());
      made.label = _labelAmong(made.captions);
      for (final it in made.captions) {
        it.isLabel = true;
      }
    }
    if (whole != null) adopt(whole, widget);
    return whole;
  }

  void readOwn(Element element, Widget widget) {
    if (widget is RichText) {
      caption(element, widget.text.toPlainText(), _Wording.text);
    } else if (widget is Icon) {
      final name = widget.semanticLabel ?? _iconName(widget.icon);
      caption(element, name, _Wording.icon);
    } else if (element is StatefulElement) {
      final state = element.state;
      if (state is NavigatorState && state.canPop() && isHit(element)) {
        navigator = state;
      } else if (state is ScrollableState && isHit(element)) {
        final ways = _scrollDirections(state.position);
        scrollables.add(_Control(element, {_Skill.scroll}, ways));
      }
    }
    caption(element, _hintOf(widget), _Wording.hint);
  }

  void caption(Element element, String? raw, _Wording wording) {
    final text = tidy(raw);
    if (text == null) return;
    final isVisible = wording == _Wording.text && isHit(element);
    captions.add(_Caption(element, text, wording, isVisible));
    if (isVisible) lines.add(text);
  }

  String? tidy(String? raw) {
    final text = walk.redact(raw ?? '').replaceAll(RegExp(r'[\s\uFFFC]+'), ' ');
    return text.trim().isEmpty ? null : text.trim();
  }

  _Control? readField(Element element, EditableText field) {
    if (!isHit(element)) return null;
    final text = field.controller.text;
    final shown = walk.nameOf(text, isSecret: field.obscureText);
    final control = _Control(element, {if (!field.readOnly) _Skill.type});
    control.isObscured = field.obscureText;
    control.state = text.isEmpty ? null : tidy(shown);
    controls.add(control);
    return control;
  }

  _Control nameField(_Control field, Widget widget, Iterable<_Caption> loose) {
    if (widget is CupertinoTextField) field.label = tidy(widget.placeholder);
    if (widget is TextField) {
      final look = widget.decoration;
      field.label = tidy(look?.labelText ?? look?.hintText);
      if (widget.onTap != null) field.skills.add(_Skill.tap);
    }
    // So far it has only met its own decoration.
    field.near = null;
    field.captions = loose.toList();
    field.label ??= _labelAmong(field.captions);
    for (final it in field.captions) {
      it.isLabel = true;
    }
    return field;
  }

  /// Lets a control take on what a widget that wraps just it has to say.
  void adopt(_Control control, Widget wrapper) {
    final key = wrapper.key;
    if (key is ValueKey<String>) control.key ??= tidy(key.value);
    final hint = tidy(_hintOf(wrapper));
    final isMute = control.captions.every((it) => it.wording == _Wording.icon);
    if (hint != null && isMute && !control.skills.contains(_Skill.type)) {
      control.label = hint;
    }
    if (wrapper is Semantics) {
      final isOn = wrapper.properties.checked ?? wrapper.properties.toggled;
      if (isOn != null) control.state ??= isOn ? 'on' : 'off';
      if (wrapper.properties.selected ?? false) control.state ??= 'selected';
    }
  }
}

bool _isTransparent(Widget widget) {
  if (widget is Opacity) return widget.opacity == 0;
  return widget is FadeTransition && widget.opacity.value == 0;
}

_Control? _controlOf(Element element) {
  const sideways = [AxisDirection.left, AxisDirection.right];
  const upright = [AxisDirection.up, AxisDirection.down];
  final widget = element.widget;
  if (widget is Slider && widget.onChanged != null) {
    final slider = _Control(element, {_Skill.drag}, sideways);
    return slider..state = widget.value.toStringAsFixed(2);
  }
  if (widget is! RawGestureDetector) return null;
  final knows = widget.gestures.containsKey;
  final pans = knows(PanGestureRecognizer);
  final directions = [
    if (pans || knows(HorizontalDragGestureRecognizer)) ...sideways,
    if (pans || knows(VerticalDragGestureRecognizer)) ...upright,
  ];
  final skills = {
    if (knows(TapGestureRecognizer)) _Skill.tap,
    if (knows(LongPressGestureRecognizer)) _Skill.longPress,
    if (knows(DoubleTapGestureRecognizer)) _Skill.doubleTap,
    if (directions.isNotEmpty) _Skill.drag,
  };
  return skills.isEmpty ? null : _Control(element, skills, directions);
}

List<AxisDirection> _scrollDirections(ScrollPosition position) {
  if (!position.hasContentDimensions) return [];
  if (!position.physics.shouldAcceptUserOffset(position)) return [];
  return [
    if (position.extentAfter > 0) position.axisDirection,
    if (position.extentBefore > 0) flipAxisDirection(position.axisDirection),
  ];
}

String? _hintOf(Widget widget) {
  if (widget is Tooltip) return widget.message;
  return widget is Semantics ? widget.properties.label : null;
}

String? _labelAmong(Iterable<_Caption> captions) {
  for (final wording in _Wording.values) {
    final found = captions.where((it) => it.wording == wording);
    // An avatar's initial or a badge's count says less than the title does.
    final telling = found.where((it) => it.text.length > 2).followedBy(found);
    if (telling.isNotEmpty) return telling.first.text;
  }
  return null;
}

/// The text on the same row as [control], or else the least far above or below.
String? _closest(Iterable<_Caption> captions, _Control control) {
  double gap(_Caption it) {
    final overlap = _boundsOf(it.element).intersect(control.bounds).height;
    return overlap > 0 ? 0 : -overlap;
  }

  final visible = captions.where((it) => it.isVisible);
  if (visible.isEmpty) return null;
  final least = visible.map(gap).reduce((a, b) => a < b ? a : b);
  return _labelAmong(visible.where((it) => gap(it) == least));
}

Rect _boundsOf(Element element) {
  final box = element.renderObject! as RenderBox;
  final far = box.size.bottomRight(Offset.zero);
  final corner = box.localToGlobal(Offset.zero);
  return Rect.fromPoints(corner, box.localToGlobal(far));
}

bool _isWithin(Element element, Element outer) {
  var isWithin = element == outer;
  element.visitAncestorElements((it) => !(isWithin = isWithin || it == outer));
  return isWithin;
}

Offset _towards(AxisDirection way, Size size) {
  final isSideways = axisDirectionToAxis(way) == Axis.horizontal;
  final by = isSideways ? Offset(size.width, 0) : Offset(0, size.height);
  return axisDirectionIsReversed(way) ? -by : by;
}

String? _iconName(IconData? icon) {
  const names = {
    'account': [Icons.person, Icons.account_circle],
    'add': [Icons.add, Icons.add_circle, Icons.add_circle_outline],
    'back': [Icons.arrow_back, Icons.arrow_back_ios, Icons.chevron_left],
    'cart': [Icons.shopping_cart, Icons.shopping_cart_outlined],
    'close': [Icons.close, Icons.clear, Icons.cancel],
    'delete': [Icons.delete, Icons.delete_outline],
    'done': [Icons.done, Icons.check, Icons.save],
    'edit': [Icons.edit, Icons.edit_outlined],
    'favorite': [Icons.favorite_border, Icons.star_border],
    'filter': [Icons.filter_list, Icons.tune],
    'menu': [Icons.menu, Icons.more_vert, Icons.more_horiz],
    'next': [Icons.arrow_forward, Icons.chevron_right],
    'refresh': [Icons.refresh, Icons.replay],
    'remove': [Icons.remove, Icons.remove_circle, Icons.remove_circle_outline],
    'search': [Icons.search],
    'send': [Icons.send],
    'settings': [Icons.settings, Icons.settings_outlined],
  };
  if (icon == null) return null;
  final known = names.keys.where((name) => names[name]!.contains(icon));
  if (known.isNotEmpty) return '${known.first} icon';
  return 'icon ${icon.codePoint.toRadixString(16)}';
}
