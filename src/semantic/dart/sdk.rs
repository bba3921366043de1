//! The names in the Dart SDK's libraries that programs commonly use. The analysis server knows the rest.

use crate::{path::RelPath, project::Export, semantic::Symbol};

pub const CORE: &str = "dart:core";

const LIBRARIES: &[(&str, &str)] = &[
    (
        "core",
        "ArgumentError AssertionError BigInt Comparable Comparator ConcurrentModificationError DateTime Deprecated \
         Duration Enum Error Exception Expando Finalizer FormatException Function Future IndexError Invocation \
         Iterable Iterator List Map MapEntry Match Never NoSuchMethodError Null Object Pattern RangeError Record \
         RegExp RegExpMatch Runes Set Sink StackOverflowError StackTrace StateError Stopwatch Stream String \
         StringBuffer StringSink Symbol Type TypeError UnimplementedError UnsupportedError Uri UriData WeakReference \
         bool deprecated double dynamic identical identityHashCode int num override pragma print",
    ),
    (
        "async",
        "AsyncError Completer EventSink FutureOr MultiStreamController ParallelWaitError StreamConsumer \
         StreamController StreamIterator StreamSink StreamSubscription StreamTransformer StreamTransformerBase \
         StreamView SynchronousStreamController TimeoutException Timer Zone ZoneDelegate ZoneSpecification runZoned \
         runZonedGuarded scheduleMicrotask unawaited",
    ),
    (
        "collection",
        "DoubleLinkedQueue HashMap HashSet IterableBase IterableMixin LinkedHashMap LinkedHashSet LinkedList \
         LinkedListEntry ListBase ListMixin ListQueue MapBase MapMixin MapView Queue SetBase SetMixin SplayTreeMap \
         SplayTreeSet UnmodifiableListView UnmodifiableMapBase UnmodifiableMapView UnmodifiableSetView",
    ),
    (
        "convert",
        "AsciiCodec AsciiDecoder AsciiEncoder Base64Codec Base64Decoder Base64Encoder ByteConversionSink \
         ByteConversionSinkBase ChunkedConversionSink ClosableStringSink Codec Converter Encoding HtmlEscape \
         HtmlEscapeMode JsonCodec JsonCyclicError JsonDecoder JsonEncoder JsonUnsupportedObjectError JsonUtf8Encoder \
         Latin1Codec Latin1Decoder Latin1Encoder LineSplitter StringConversionSink StringConversionSinkBase Utf8Codec \
         Utf8Decoder Utf8Encoder ascii base64 base64Decode base64Encode base64Url base64UrlEncode htmlEscape json \
         jsonDecode jsonEncode latin1 unicodeBomCharacterRune unicodeReplacementCharacterRune utf8",
    ),
    (
        "math",
        "MutableRectangle Point Random Rectangle acos asin atan atan2 cos e exp ln10 ln2 log log10e log2e max min pi \
         pow sin sqrt sqrt1_2 sqrt2 tan",
    ),
    (
        "typed_data",
        "ByteBuffer ByteData BytesBuilder Endian Float32List Float32x4 Float32x4List Float64List Float64x2 \
         Float64x2List Int16List Int32List Int32x4 Int32x4List Int64List Int8List TypedData TypedDataList Uint16List \
         Uint32List Uint64List Uint8ClampedList Uint8List",
    ),
    (
        "io",
        "CertificateException ContentType Cookie Datagram Directory File FileLock FileMode FileStat FileSystemEntity \
         FileSystemEntityType FileSystemEvent FileSystemException GZipCodec HandshakeException HeaderValue HttpClient \
         HttpClientRequest HttpClientResponse HttpDate HttpException HttpHeaders HttpOverrides HttpRequest \
         HttpResponse HttpServer HttpStatus IOException IOOverrides IOSink InternetAddress InternetAddressType Link \
         NetworkInterface OSError PathAccessException PathExistsException PathNotFoundException Platform Process \
         ProcessException ProcessInfo ProcessResult ProcessSignal ProcessStartMode RandomAccessFile RawDatagramSocket \
         RawSocket SecureServerSocket SecureSocket SecurityContext ServerSocket Socket SocketException Stdin \
         StdinException StdioType Stdout StdoutException SystemEncoding TlsException WebSocket WebSocketException \
         WebSocketStatus WebSocketTransformer X509Certificate ZLibCodec ZLibDecoder ZLibEncoder exit exitCode gzip \
         pid sleep stderr stdin stdioType stdout systemEncoding zlib",
    ),
    (
        "isolate",
        "Capability Isolate IsolateSpawnException RawReceivePort ReceivePort RemoteError SendPort \
         TransferableTypedData",
    ),
    (
        "developer",
        "Timeline TimelineTask debugger inspect log postEvent registerExtension",
    ),
];

/// The `dart:` libraries whose names are known without the analysis server.
pub fn sdk_libraries() -> impl Iterator<Item = String> {
    let libraries = LIBRARIES.iter().map(|(library, _)| *library).chain(["ui"]);
    libraries.map(|library| format!("dart:{library}"))
}

pub fn export(uri: &str, symbol: Symbol<'_>) -> Option<Export> {
    let library = uri.strip_prefix("dart:")?;
    let (_, names) = LIBRARIES.iter().find(|(listed, _)| *listed == library)?;
    let name = names.split(' ').find(|name| Symbol::Name(name) == symbol)?;
    let (name, origin) = (name.into(), RelPath::root());
    Some(Export { name, origin })
}
