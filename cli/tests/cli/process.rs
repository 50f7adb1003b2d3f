//! Processes that run beside a test.
#![cfg(unix)]

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::Finished;

/// A wait this long fails the test. It is less than the default `--timeout`.
pub(crate) const HANG_TIMEOUT: Duration = Duration::from_secs(90);

/// A process that does not outlive its test.
pub(crate) struct Process(pub(crate) Child);

impl Process {
    pub(crate) fn start(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command.spawn().unwrap())
    }

    pub(crate) fn finish(mut self) -> Finished {
        fn text(pipe: Option<impl Read>) -> String {
            io::read_to_string(pipe.unwrap()).unwrap()
        }
        drop(self.0.stdin.take());
        let status = wait_for(|| self.0.try_wait().unwrap()).code();
        Finished { status, stdout: text(self.0.stdout.take()), stderr: text(self.0.stderr.take()) }
    }

    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> Finished {
        let finished = self.finish();
        assert_eq!(finished.status, Some(status), "{}", finished.stderr);
        finished
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub(crate) fn signal(name: &str, process: impl std::fmt::Display) {
    let kill = format!("kill -{name} {process}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[track_caller]
pub(crate) fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match poll() {
            Some(found) => return found,
            None => assert!(started.elapsed() < HANG_TIMEOUT, "it has hung"),
        }
        thread::sleep(Duration::from_millis(2));
    }
}
