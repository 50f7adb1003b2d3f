//! JSON records as CSV, so that their text, dates and gaps are read just as a file's are.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use crate::invoke::check_size;
use crate::refusal::{Outcome, Refusal};

type Record<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Deserialize)]
struct Instances<'a> {
    #[serde(borrow)]
    instances: Vec<Record<'a>>,
}

/// A header of the features' `names`, and a line for each record. The body is a list of records,
/// an object with such a list as its `instances`, or one record after another.
pub(crate) fn as_csv(body: &[u8], names: &[String]) -> Outcome<Vec<u8>> {
    let records = parse(body)
        .map_err(|cause| Refusal::unreadable(format!("expected JSON records: {cause}")))?;
    check_size(records.len(), names.len())?;
    // A record may leave a feature out, but if all do, its name is more likely misspelt.
    let is_absent = |name: &&String| !records.iter().any(|record| record.contains_key(*name));
    if let Some(name) = names.iter().find(is_absent).filter(|_| !records.is_empty()) {
        return Err(Refusal::unscorable(format!(
            "no record has {name:?}; give it null if it is missing"
        )));
    }
    let mut csv = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(",");
    for record in &records {
        for (idx, name) in names.iter().enumerate() {
            csv.push(if idx == 0 { '\n' } else { ',' });
            csv += &field(name, record.get(name).map_or("null", |value| value.get()))?;
        }
    }
    Ok(csv.into_bytes())
}

fn parse(body: &[u8]) -> serde_json::Result<Vec<Record<'_>>> {
    if body.trim_ascii_start().starts_with(b"[") {
        return serde_json::from_slice(body);
    }
    let wrapped = serde_json::from_slice(body).map(|Instances { instances }| instances);
    wrapped.or_else(|_| Deserializer::from_slice(body).into_iter().collect())
}

fn field<'a>(name: &str, json: &'a str) -> Outcome<Cow<'a, str>> {
    match json.as_bytes() {
        // Not an empty field, which with one feature would be a blank line.
        b"null" | b"\"\"" => Ok("NA".into()),
        [b'"', ..] => {
            Ok(quoted(&serde_json::from_str::<String>(json).map_err(Refusal::unreadable)?).into())
        }
        [b'[' | b'{', ..] => Err(Refusal::unreadable(format!(
            "{name:?} holds a list or an object; expected a number, text, true, false or null"
        ))),
        _ => Ok(json.into()),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
