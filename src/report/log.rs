//! The log that `TESTMEND_LOG` switches on, which says why a rule or a check stayed silent.

use std::{env, io};

use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use super::{eprint, safe};

/// The variable holds a level, such as `debug`, or levels by module, such as `testmend::repair=trace`.
pub fn start() {
    let Ok(wanted) = env::var("TESTMEND_LOG") else {
        return;
    };
    match wanted.parse::<Targets>() {
        Ok(targets) => {
            let own = tracing_subscriber::filter::filter_fn(|event| {
                event.target().starts_with("testmend")
            });
            let lines = fmt::layer().without_time().with_writer(|| Masked);
            tracing_subscriber::registry()
                .with(targets)
                .with(own)
                .with(lines)
                .init();
        }
        Err(problem) => eprint(&format!("TESTMEND_LOG is ignored: {problem}\n")),
    }
}

/// Each write is one whole entry, so no secret is split between two.
struct Masked;

impl io::Write for Masked {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        eprint(&format!(
            "{}\n",
            safe(String::from_utf8_lossy(entry).trim_end())
        ));
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
