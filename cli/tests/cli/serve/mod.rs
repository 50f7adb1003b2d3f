//! `hedgerow serve`, through real sockets.
#![cfg(all(unix, feature = "serve"))]

mod limits;
mod meaning;
mod reload;
mod responses;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;

use crate::Scratch;
use crate::process::{HANG_TIMEOUT, Process, wait_for};

pub(crate) const CSV: &str = "text/csv";
pub(crate) const JSON: &str = "application/json";

pub(crate) struct Server {
    pub(crate) process: Process,
    address: String,
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Scratch {
    fn serve(&self, arguments: &str) -> Server {
        Server::start(&mut self.command(&format!("serve {arguments} --port 0")))
    }
}

impl Server {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = Process::start(command);
        let mut lines =
            BufReader::new(process.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let address = lines
            .find_map(|line| Some(line.strip_prefix("listening at http://")?.to_owned()))
            .unwrap();
        assert!(address.starts_with("127.0.0.1:"), "{address}");
        Self { process, address }
    }

    /// Waits until `/metrics` has this line.
    #[track_caller]
    fn wait_for_metric(&self, line: &str) {
        wait_for(|| {
            self.call("GET /metrics", &[], "").ok().lines().any(|own| own == line).then_some(())
        });
    }

    /// A connection on which `bytes` have been sent.
    fn send(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(HANG_TIMEOUT)).unwrap();
        stream.write_all(bytes.as_ref()).unwrap();
        stream
    }

    /// `line` is a method and a path. A header with no value is left out.
    pub(crate) fn call(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<str>,
    ) -> Response {
        Response::from(self.send(head(line, headers, body.as_ref().len()) + body.as_ref()))
    }

    pub(crate) fn invoke(
        &self,
        content_type: &str,
        accept: &str,
        body: impl AsRef<str>,
    ) -> Response {
        self.call("POST /invocations", &[("Content-Type", content_type), ("Accept", accept)], body)
    }
}

fn head(line: &str, headers: &[(&str, &str)], body_len: usize) -> String {
    let given = headers.iter().filter(|(_, value)| !value.is_empty());
    let headers: String = given.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!(
        "{line} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n{headers}Content-Length: {body_len}\r\n\r\n"
    )
}

impl From<TcpStream> for Response {
    fn from(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self {
            status: head[9..12].parse().unwrap(),
            head: format!("{head}\r\n"),
            body: body.to_owned(),
        }
    }
}

impl Response {
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}

/// Lines of 32-bit numbers, widened.
pub(crate) fn numbers(csv: &str) -> Vec<Vec<f64>> {
    let number = |text: &str| text.parse::<f32>().unwrap().into();
    csv.lines().map(|line| line.split(',').map(number).collect()).collect()
}
