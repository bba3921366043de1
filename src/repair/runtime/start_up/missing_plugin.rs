use super::step::StartUp;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{Proposal, Rule, runtime::script::Phase},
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
    /// `VALUE` is the channel.
    lines: &'static [&'static str],
}

const PLUGINS: &[Plugin] = &[
    Plugin {
        channel: "/path_provider",
        mark: "setMockMethodCallHandler",
        lines: &[
            "final folder = #Directory.systemTemp.createTempSync();",
            "#TestDefaultBinaryMessengerBinding.instance.defaultBinaryMessenger\n    \
             .setMockMethodCallHandler(\n  const #MethodChannel('VALUE'),\n  \
             (_) async => folder.path,\n);",
        ],
    },
    Plugin {
        channel: "/flutter_secure_storage",
        mark: "FlutterSecureStorage",
        lines: &["#FlutterSecureStorage.setMockInitialValues({});"],
    },
    Plugin {
        channel: "/package_info",
        mark: "PackageInfo",
        lines: &[
            "#PackageInfo.setMockInitialValues(\n  appName: '',\n  packageName: '',\n  \
             version: '',\n  buildNumber: '',\n  buildSignature: '',\n);",
        ],
    },
];

fn propose(situation: Situation<'_>) -> Option<Vec<Proposal>> {
    let channel = captured!(
        r"MissingPluginException\(.* on channel ([\w./]+)",
        &situation.cause.message()
    )?;
    let plugin = PLUGINS
        .iter()
        .find(|plugin| channel.ends_with(plugin.channel))?;
    let name = &plugin.channel[1..];
    let step = StartUp {
        phase: Phase::SetUp,
        mark: plugin.mark,
        lines: plugin.lines,
        diagnosis: &format!(
            "The code calls the plugin {name}, which has no native side in a test."
        ),
        summary: &format!("Stand in for {name}"),
    };
    Some(step.propose(situation, |_| Some(channel.clone())))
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
