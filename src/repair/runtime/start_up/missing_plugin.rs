use super::StartUp;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{Proposal, Rule, runtime::script::Phase},
    wiring::{FLUTTER_TEST, Writer},
};

pub const RULE: Rule = Rule {
    name: "missing-plugin",
    about: "Stands in for the native side of path_provider, flutter_secure_storage and package_info_plus.",
    propose: |situation| propose(situation).unwrap_or_default(),
};

struct Plugin {
    /// How the name of its channel ends.
    channel: &'static str,
    mark: &'static str,
    write: fn(&mut Writer<'_>, &str) -> Vec<String>,
}

const PLUGINS: &[Plugin] = &[
    Plugin {
        channel: "/path_provider",
        mark: "setMockMethodCallHandler",
        write: temporary_folder,
    },
    Plugin {
        channel: "/flutter_secure_storage",
        mark: "FlutterSecureStorage",
        write: |writer, _| {
            let class = writer.name(
                "FlutterSecureStorage",
                "package:flutter_secure_storage/flutter_secure_storage.dart",
            );
            vec![format!("{class}.setMockInitialValues({{}});")]
        },
    },
    Plugin {
        channel: "/package_info",
        mark: "PackageInfo",
        write: |writer, _| {
            let class = writer.name(
                "PackageInfo",
                "package:package_info_plus/package_info_plus.dart",
            );
            let fields = [
                "appName",
                "packageName",
                "version",
                "buildNumber",
                "buildSignature",
            ]
            .map(|it| format!("  {it}: '',\n"));
            vec![format!(
                "{class}.setMockInitialValues(\n{});",
                fields.concat()
            )]
        },
    },
];

fn propose(situation: Situation<'_>) -> Option<Vec<Proposal>> {
    let channel = captured!(
        r"MissingPluginException\(.* on channel ([\w./]+)",
        &situation.cause.exception().flat_message()
    )?;
    let plugin = PLUGINS
        .iter()
        .find(|plugin| channel.ends_with(plugin.channel))?;
    let name = &plugin.channel[1..];
    let step = StartUp {
        phase: Phase::SetUp,
        mark: plugin.mark,
        diagnosis: &format!(
            "The code calls the plugin {name}, which has no native side in a test."
        ),
        summary: &format!("Stand in for {name}"),
    };
    Some(step.propose(situation, |writer| (plugin.write)(writer, &channel)))
}

fn temporary_folder(writer: &mut Writer<'_>, channel: &str) -> Vec<String> {
    let binding = writer.name("TestDefaultBinaryMessengerBinding", FLUTTER_TEST);
    let class = writer.name("MethodChannel", "package:flutter/services.dart");
    vec![
        format!(
            "final folder = {}.systemTemp.createTempSync();",
            writer.name("Directory", "dart:io")
        ),
        format!(
            "{binding}.instance.defaultBinaryMessenger\n    .setMockMethodCallHandler(\n  \
             const {class}('{channel}'),\n  (_) async => folder.path,\n);"
        ),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn calling(channel: &str) -> Sample {
        widget_test(
            "",
            "load();",
            &format!(
                "MissingPluginException(No implementation found for method a on channel {channel})"
            ),
        )
    }

    #[test]
    fn stands_in_only_for_the_plugins_that_it_knows() {
        assert!(
            calling("plugins.flutter.io/path_provider")
                .repair(&RULE)
                .contains("(_) async => folder.path")
        );
        assert!(
            calling("plugins.it_nomads.com/flutter_secure_storage")
                .repair(&RULE)
                .contains("setMockInitialValues({})")
        );
        assert!(
            calling("dev.fluttercommunity.plus/package_info")
                .repair(&RULE)
                .contains("buildNumber: '',")
        );
        calling("plugins.flutter.io/camera").is_left_alone_by(&RULE);
    }
}
