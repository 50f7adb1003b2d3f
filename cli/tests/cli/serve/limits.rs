//! Requests that are malformed, too large, too slow or too many, and the end of the server.

use std::io::Write;
use std::net::TcpStream;

use super::{CSV, Response, Server, head};
use crate::process::{signal, wait_for};
use crate::{Scratch, assert_has};

const ROW: &str = "Dream,40,18,190,3700,male,2008\n";

fn post(path: &str, body_len: usize) -> String {
    head(&format!("POST {path}"), &[("Content-Type", CSV)], body_len)
}

#[track_caller]
fn assert_serves(server: &Server) {
    assert_eq!(
        [server.call("GET /ping", &[], ""), server.invoke(CSV, "", ROW)].map(|its| its.status),
        [200; 2]
    );
}

#[test]
fn malformed_oversized_and_slow_requests_get_their_status_while_others_are_served() {
    let server = Scratch::with_model().serve("m.hedgerow --max-body 1000 --timeout 3");
    let chunked = "POST /invocations HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    let requests = [
        ("not HTTP\r\n\r\n".to_owned(), 400),
        (format!("{chunked}not a length\r\n"), 400),
        (format!("GET /ping HTTP/1.1\r\nLong: {}\r\n\r\n", "x".repeat(100_000)), 431),
        (post("/invocations", 1 << 40), 413),
        (format!("{chunked}{}", format!("100\r\n{}\r\n", "1".repeat(256)).repeat(5)), 413),
        ("GET /ping HTTP/1.1\r\nHo".to_owned(), 408),
        (post("/invocations", ROW.len()) + "Dream,", 408),
    ];
    let streams = requests.each_ref().map(|(request, _)| server.send(request));
    assert_serves(&server);
    assert_eq!(
        streams.map(|stream| Response::from(stream).status),
        requests.map(|(_, status)| status)
    );
    assert_serves(&server);
}

/// A folder with a model `m` that is slow to explain, and a row for it.
fn with_large_model() -> (Scratch, String) {
    let scratch = Scratch::new();
    let line = |row: usize| {
        (1..=21).map(|idx| (row * idx * idx % 101).to_string()).collect::<Vec<_>>().join(",") + "\n"
    };
    scratch.write("rows.csv", (0..500).map(line).collect::<String>());
    scratch
        .succeed("train rows.csv --no-header --label 20 --rounds 2000 -o m eta=0.001 max_depth=7");
    (scratch, format!("{}\n", ["1"; 20].join(",")))
}

#[test]
fn a_large_request_stalls_nothing_and_stops_when_its_client_leaves_or_its_time_is_up() {
    let (scratch, row) = with_large_model();
    let (server, many) =
        (scratch.serve("m --workers 1 --queue 0 --timeout 600"), row.repeat(70_000));
    // This request would take minutes.
    let request = post("/invocations?output=interactions", many.len()) + &many;
    let large = server.send(&request);
    server.wait_for_metric("hedgerow_jobs 1");
    assert_eq!(
        [server.call("GET /ping", &[], ""), server.invoke(CSV, "", &row)].map(|its| its.status),
        [200; 2]
    );
    let refused = server.invoke(CSV, "", row.repeat(100));
    assert!(refused.status == 503 && refused.head.contains("retry-after: 1"), "{}", refused.head);
    drop(large);
    server.wait_for_metric("hedgerow_jobs 0");
    assert_eq!(server.invoke(CSV, "", row.repeat(100)).status, 200);

    let server = scratch.serve("m --workers 1 --timeout 3");
    assert_eq!(Response::from(server.send(&request)).status, 504);
    server.wait_for_metric("hedgerow_jobs 0");
    assert_has(&server.call("GET /metrics", &[], "").ok(), &["hedgerow_rows_total 0\n"]);
}

#[test]
fn an_answer_cannot_be_vastly_larger_than_its_request() {
    let (server, many) =
        (Scratch::with_model().serve("m.hedgerow"), "Dream,,,,,,\n".repeat(200_000));
    assert_eq!(
        Response::from(server.send(post("/invocations?output=interactions", many.len()) + &many))
            .status,
        413
    );
}

#[test]
fn sigterm_lets_requests_in_flight_finish() {
    let server = Scratch::with_model().serve("m.hedgerow");
    let (_idle, mut unfinished) = (server.send(""), server.send(post("/invocations", ROW.len())));
    let expected = server.invoke(CSV, "", ROW).ok();
    signal("TERM", server.process.0.id());
    wait_for(|| TcpStream::connect(&server.address).err());
    unfinished.write_all(ROW.as_bytes()).unwrap();
    assert_eq!(Response::from(unfinished).ok(), expected);
    server.process.expect(0);
}
