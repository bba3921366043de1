//! What the SDK, Flutter and common packages can do.

use crate::semantic::{
    Names,
    effect::{Ability, Effect::*},
};

/// Libraries that reach outside only through the names that [`OUTSIDE`] lists for them.
pub const FULLY_LISTED: Names = Names(
    "dart:core dart:async dart:collection dart:convert dart:math dart:typed_data dart:ui dart:developer \
     package:flutter/* package:flutter_test/* package:flutter_localizations/* package:test/* \
     package:meta/* package:get/*",
);

/// The names of `dart:io` that are only data. No test runs on a phone, so the last two never differ.
pub const ONLY_DATA: Names = Names(
    "HttpStatus HttpHeaders HttpException SocketException FileSystemException Platform.isAndroid \
     Platform.isIOS",
);

const FLUTTER: &str = "package:flutter/*";

pub const OUTSIDE: &[Ability] = &[
    Ability::of(
        Process,
        "package:process/* package:process_run/* package:dcli/*",
    ),
    Ability::named(Process, "dart:io", "Process.*"),
    Ability::named(Process, "dart:isolate", "Isolate.spawnUri"),
    Ability::named(Exit, "dart:io", "exit exitCode"),
    Ability::named(Exit, "dart:isolate", "Isolate.exit current.kill"),
    Ability::named(Isolate, FLUTTER, "compute"),
    Ability::of(
        NativeCode,
        "dart:ffi dart:mirrors package:ffi/* package:vm_service/*",
    ),
    Ability::named(NativeCode, "dart:ffi", "DynamicLibrary.*"),
    Ability::of(
        Plugin,
        "package:firebase_* package:cloud_firestore/* package:supabase* package:sqflite*",
    ),
    Ability::named(
        Plugin,
        FLUTTER,
        "MethodChannel OptionalMethodChannel EventChannel BasicMessageChannel SystemChannels \
         ServicesBinding AndroidView UiKitView AppKitView PlatformViewLink PlatformViewsService \
         HtmlElementView",
    ),
    Ability::of(
        Network,
        "package:http/* package:dio/* package:web_socket* package:grpc/*",
    ),
    Ability::named(
        Network,
        "dart:io",
        "HttpClient HttpServer.bind* Socket.connect Socket.startConnect SecureSocket.* RawSocket.* \
         RawSecureSocket.* ServerSocket.bind RawDatagramSocket.* WebSocket.connect \
         InternetAddress.lookup",
    ),
    Ability::named(Network, "package:dio/*", "Dio"),
    Ability::named(Network, FLUTTER, "NetworkAssetBundle"),
    Ability::named(
        Network,
        "package:get/*",
        "GetConnect GetHttpClient GetSocket",
    ),
    Ability::named(
        RemoteImage,
        FLUTTER,
        "NetworkImage Image.network FadeInImage.assetNetwork FadeInImage.memoryNetwork",
    ),
    Ability::named(
        RemoveFiles,
        "dart:io",
        "*.deleteSync *.renameSync File.delete Directory.delete File.rename Directory.rename \
         Link.create*",
    ),
    Ability::of(
        OpenFiles,
        "package:file/local.dart package:analyzer/* package:build_test/* package:build_verify/* \
         package:test_process/* package:universal_io/* package:hive*",
    ),
    Ability::named(OpenFiles, "dart:io", "File Directory Link FileSystemEntity"),
    Ability::named(OpenFiles, "dart:isolate", "Isolate.resolvePackageUri*"),
    Ability::named(
        OpenFiles,
        "package:test/*",
        "spawnHybridUri spawnHybridCode",
    ),
    Ability::named(
        Assets,
        FLUTTER,
        "FileImage Image.file ImmutableBuffer.fromFilePath rootBundle DefaultAssetBundle \
         PlatformAssetBundle",
    ),
];

/// Two runs may agree on these by luck, or until tomorrow.
pub const CHANCE: &[Ability] = &[
    Ability::named(Clock, "dart:core", "DateTime.now DateTime.timestamp"),
    Ability::named(Clock, "package:clock/*", "clock.now"),
    Ability::named(Clock, FLUTTER, "TimeOfDay.now"),
    Ability::named(
        Calendar,
        "dart:core",
        "*.toLocal *.toUtc *.timeZoneName *.timeZoneOffset *SinceEpoch",
    ),
    Ability::named(
        Calendar,
        FLUTTER,
        "showDatePicker showDateRangePicker CalendarDatePicker",
    ),
    Ability::named(Luck, "dart:core", "Stopwatch *.shuffle"),
    Ability::named(Luck, "dart:math", "Random"),
];
