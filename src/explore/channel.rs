//! The line between testmend and one run of a test: a loopback port, and a token that only that run was given.

use std::{net::Ipv4Addr, process::Stdio, time::Duration};

use anyhow::{Context, Result, anyhow};
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    time::timeout,
};

use super::{
    app::{Goal, Screen},
    step::GoalStep,
};
use crate::runner::process::cleanup::{self, Guard, Leftover};

const MAX_MESSAGE_BYTES: u64 = 16 << 20;
/// A test sends the token as soon as it has connected.
const TOKEN_PATIENCE: Duration = Duration::from_secs(5);

/// What a test says when it calls `reachGoal`.
#[derive(Deserialize)]
pub struct Greeting {
    #[serde(flatten)]
    pub goal: Goal,
    pub screen: Screen,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order<'a> {
    Take(&'a GoalStep),
    /// Return from `reachGoal`, so that the test goes on.
    Finish,
}

pub struct Channel {
    listener: TcpListener,
    pub port: u16,
    pub token: String,
}

/// One round of a test. Dropping it makes the test give up.
pub struct Round(BufReader<TcpStream>);

impl Channel {
    pub async fn open() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .context("cannot listen on 127.0.0.1")?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        Ok(Self {
            port: listener.local_addr()?.port(),
            listener,
            token: hex::encode(secret),
        })
    }

    /// The next caller that knows the token. Others are told nothing.
    pub async fn accept(&self) -> Result<Round> {
        let expected = format!("{}\n", self.token).into_bytes();
        loop {
            let (mut stream, _) = self.listener.accept().await?;
            let mut sent = vec![0; expected.len()];
            let read = timeout(TOKEN_PATIENCE, stream.read_exact(&mut sent)).await;
            if matches!(read, Ok(Ok(_))) && sent == expected {
                stream.set_nodelay(true)?;
                return Ok(Round(BufReader::new(stream)));
            }
        }
    }
}

/// A write to a test that has ended fails, which the next read shows as well.
impl Round {
    pub async fn send(&mut self, order: Order<'_>) {
        let message = format!("{}\n", serde_json::json!(order));
        let _ = self.0.write_all(message.as_bytes()).await;
    }

    pub async fn keep_alive(&mut self) {
        let _ = self.0.write_all(b"\n").await;
    }

    /// `None` once the test has ended.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let mut message = Vec::new();
        let mut limited = (&mut self.0).take(MAX_MESSAGE_BYTES);
        let _ = limited.read_until(b'\n', &mut message).await;
        let read = || {
            serde_json::from_slice(&message)
                .context("cannot understand the test's description of its screen")
        };
        message.ends_with(b"\n").then(read).transpose()
    }
}

/// Brings the port to an Android device's own loopback. Desktops and iOS simulators share the host's.
pub struct Tunnel {
    _removal: Guard,
}

impl Tunnel {
    /// `None` for a device that adb does not know.
    pub fn open(device: &str, port: u16) -> Option<Self> {
        let in_sdk = std::env::var("ANDROID_HOME")
            .map(|sdk| Utf8PathBuf::from(sdk).join("platform-tools/adb"));
        let program = which::which("adb")
            .ok()
            .or_else(|| which::which(in_sdk.ok()?).ok())?;
        let port = format!("tcp:{port}");
        let mut command = std::process::Command::new(&program);
        command.args(["-s", device, "reverse", &port, &port]);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let status = command.stdin(Stdio::null()).status().ok()?;
        status.success().then_some(())?;
        let arguments = ["-s", device, "reverse", "--remove", &port]
            .map(str::to_owned)
            .into();
        let ((), removal) =
            cleanup::guarded(|| Ok(((), Leftover::Setting { program, arguments }))).ok()?;
        Some(Self { _removal: removal })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_caller_with_this_runs_token_is_heard() {
        let (channel, other) = (
            Channel::open().await.unwrap(),
            Channel::open().await.unwrap(),
        );
        assert!(channel.listener.local_addr().unwrap().ip().is_loopback());
        let call = async |text: String| {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, channel.port))
                .await
                .unwrap();
            stream.write_all(text.as_bytes()).await.unwrap();
        };
        call(format!("{}\n\"stranger\"\n", other.token)).await;
        call(format!("{}\n\"test\"\n\"cut of", channel.token)).await;
        let mut line = channel.accept().await.unwrap();
        assert_eq!(line.receive::<String>().await.unwrap().unwrap(), "test");
        assert_eq!(line.receive::<String>().await.unwrap(), None);
    }
}
