//! JSON records: a list of them, an object that wraps such a list, or one after another.
//!
//! The columns are all the keys that any record has. A key within an object is `outer.inner`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use hedgerow_core::{Error, Result};
use hedgerow_support::{closest_name, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::cells::{CellTable, NULL};
use super::hints::SourceHints;
use crate::batch::{Field, Header, Source, Usage, Value, check_outer_name};
use crate::cell::{folded, quoted};
use crate::io::{Allowance, TextWindow};

const MAX_DEPTH: usize = 64;
/// Records may omit keys, so a small body could otherwise expand to a huge table.
const MAX_REQUEST_VALUES: usize = 1 << 25;

pub(super) fn open(
    mut text: TextWindow,
    allowance: &Allowance,
    hints: &SourceHints<'_>,
) -> Result<Box<dyn Source>> {
    let text = text.rest()?;
    allowance.check_listed_cells(memchr::memchr2_iter(b':', b'{', text).count())?;
    let records = records(text).map_err(|cause| {
        Error::data(format!("expected JSON records, such as [{{\"height\": 31.5}}]: {cause}"))
    })?;
    let mut table = Table::of(&records, &FxHashMap::default())?;
    // A null may stand for an object, which only other records or the model's feature names can
    // reveal.
    let names = table.fields.iter().map(|field| &field.name).chain(hints.names);
    let mut objects = Objects::default();
    for name in names.filter(|name| name.contains('.')) {
        let outers = name.match_indices('.').take(MAX_DEPTH).map(|(at, _)| &name[..at]);
        for outer in outers.filter(|&outer| {
            table.keys.contains_key(outer) && !hints.names.iter().any(|feature| feature == outer)
        }) {
            objects
                .entry(outer.to_owned())
                .or_default()
                .extend(hints.names.contains(name).then(|| name.clone()));
        }
    }
    if !objects.is_empty() {
        table = Table::of(&records, &objects)?;
    }
    if records.is_empty() {
        table.fields = hints.names.iter().cloned().map(Field::named).collect();
    }
    let n_values = table.fields.len().max(1).saturating_mul(records.len());
    if hints.is_request {
        limits::check("values in a request", n_values, MAX_REQUEST_VALUES)?;
    }
    if table.positions.len() < n_values {
        table.check_keys(hints)?;
    }
    table.cells.into_source(Header::named(table.fields, "record"), |_| NULL, allowance)
}

fn records(text: &[u8]) -> serde_json::Result<Vec<Record<'_>>> {
    if text.trim_ascii_start().starts_with(b"[") {
        return serde_json::from_slice(text);
    }
    let records = serde_json::Deserializer::from_slice(text).into_iter();
    let records: Vec<Record<'_>> = records.collect::<Result<_, _>>()?;
    let [Record(pairs)] = &records[..] else { return Ok(records) };
    let wraps_list = |(key, value): &&(Key<'_>, &RawValue)| {
        (pairs.len() == 1 || key.0 == "instances") && value.get().starts_with('[')
    };
    match pairs.iter().find(wraps_list) {
        Some(&(_, list)) => serde_json::from_str(list.get()),
        None => Ok(records),
    }
}

#[derive(Default)]
struct Table {
    fields: Vec<Field>,
    /// Each key's position, and the last record that had it, counted from 1.
    keys: FxHashMap<String, (usize, usize)>,
    cells: CellTable,
    /// The positions of every record's keys, end to end. `row_ends` delimits the records.
    positions: Vec<usize>,
    row_ends: Vec<usize>,
}

/// For each key that holds objects, the model's features within those objects.
type Objects = FxHashMap<String, BTreeSet<String>>;

impl Table {
    fn of(records: &[Record<'_>], objects: &Objects) -> Result<Self> {
        let mut table = Self::default();
        for (idx, record) in records.iter().enumerate() {
            table.row_ends.push(table.positions.len());
            let added = table.add(record, ("", 0), objects);
            added.map_err(|cause| Error::data(format!("record {}: {cause}", idx + 1)))?;
            table.row_ends[idx] = table.positions.len();
            table.cells.end_row(idx + 1);
        }
        Ok(table)
    }

    /// Adds the keys of a record, or of the object that is nested `depth` levels down under the key
    /// `outer`.
    fn add(
        &mut self,
        record: &Record<'_>,
        (outer, depth): (&str, usize),
        objects: &Objects,
    ) -> Result<(), String> {
        check_outer_name(outer.len()).map_err(|cause| cause.to_string())?;
        for (Key(key), json) in &record.0 {
            let name =
                if depth == 0 { Cow::Borrowed(&**key) } else { format!("{outer}.{key}").into() };
            let json = json.get();
            if json.starts_with('{') && depth < MAX_DEPTH {
                let inner = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
                self.add(&inner, (&name, depth + 1), objects)?;
                continue;
            }
            if let Some(inner) = objects.get(&*name).filter(|_| json == "null") {
                inner.iter().try_for_each(|name| self.take_key(name).map(drop))?;
                continue;
            }
            let position = self.take_key(&name)?;
            match value(json).map_err(|cause| cause.to_string())? {
                Some(value) => {
                    let code = self.cells.add_value(value).map_err(|cause| cause.to_string())?;
                    self.cells.put(position, code);
                }
                None => self.fields[position].usage = Usage::Unreadable("lists or maps"),
            }
        }
        Ok(())
    }

    /// Marks a key as present in the current record, and returns its column's position.
    fn take_key(&mut self, name: &str) -> Result<usize, String> {
        let record = self.row_ends.len();
        let position = match self.keys.get_mut(name) {
            Some((_, last)) if *last == record => {
                return Err(format!("it has the key {} twice; keep one", quoted(name)));
            }
            Some((position, last)) => {
                *last = record;
                *position
            }
            None => {
                self.keys.insert(name.to_owned(), (self.fields.len(), record));
                self.fields.push(Field::named(name.to_owned()));
                self.fields.len() - 1
            }
        };
        self.positions.push(position);
        Ok(position)
    }

    /// Looks for records that lack a feature because they misspell its key. Simply omitting a
    /// feature is allowed.
    fn check_keys(&self, hints: &SourceHints<'_>) -> Result<()> {
        if hints.names.is_empty() {
            return Ok(());
        }
        super::cells::check_density(self.positions.len(), self.row_ends.len(), self.fields.len())?;
        let name = |position: usize| self.fields[position].name.as_str();
        let mut is_wanted = vec![false; self.fields.len()];
        let mut unmatched = FxHashSet::<String>::default();
        for wanted in hints.names {
            match self.keys.get(wanted) {
                Some(&(position, _)) => is_wanted[position] = true,
                None => drop(unmatched.insert(folded(wanted).collect())),
            }
        }
        for (position, is_wanted) in is_wanted.iter_mut().enumerate() {
            *is_wanted |= unmatched.contains(&folded(name(position)).collect::<String>());
        }
        let wanted: Vec<usize> = (0..is_wanted.len()).filter(|&idx| is_wanted[idx]).collect();
        let starts = std::iter::once(0).chain(self.row_ends.iter().copied());
        let records: Vec<_> =
            starts.zip(&self.row_ends).map(|(a, &b)| &self.positions[a..b]).collect();
        let n_wanted = |keys: &[usize]| keys.iter().filter(|&&idx| is_wanted[idx]).count();
        // A key is not a misspelling if some record has it together with all the features.
        let mut is_settled = is_wanted.clone();
        let whole = records.iter().filter(|keys| n_wanted(keys) == wanted.len());
        whole.copied().flatten().for_each(|&position| is_settled[position] = true);
        let mut records_with = vec![Vec::new(); self.fields.len()];
        for (idx, keys) in records.iter().enumerate() {
            keys.iter().for_each(|&key| records_with[key].push(idx));
        }
        let has = |idx: &usize, key: usize| records_with[key].binary_search(idx).is_ok();
        for (idx, keys) in records.iter().enumerate().filter(|_| !wanted.is_empty()) {
            if n_wanted(keys) == 0 && hints.is_prediction {
                let problem =
                    format!("none of its keys is a feature, such as {}", quoted(name(wanted[0])));
                return Err(hints.mismatch(format!("record {}: {problem}", idx + 1)));
            }
            for &key in keys.iter().filter(|&&key| !std::mem::replace(&mut is_settled[key], true)) {
                let absent = wanted.iter().filter(|&&key| !has(&idx, key)).map(|&key| name(key));
                let has_both = |other: &str| {
                    let other = self.keys[other].0;
                    records_with[key].iter().any(|idx| has(idx, other))
                };
                let (unknown, first_absent) = (quoted(name(key)), absent.clone().next());
                match closest_name(name(key), absent) {
                    Some(closest) if !has_both(closest) => {
                        let closest = quoted(closest);
                        return Err(hints.mismatch(format!(
                            "record {}: it has the key {unknown} and lacks {closest}; correct the \
                             key, or give {closest} as null if it is missing",
                            idx + 1
                        )));
                    }
                    Some(_) => {}
                    None => hints.warnings.warn(format!(
                        "record {} has the key {unknown}, which is not read, and lacks {}",
                        idx + 1,
                        quoted(first_absent.unwrap_or_default())
                    )),
                }
            }
        }
        Ok(())
    }
}

/// Parses a JSON scalar. Returns `None` for a list or an object.
fn value(json: &str) -> serde_json::Result<Option<Value<'_>>> {
    Ok(Some(match json.as_bytes() {
        b"null" => Value::Null,
        b"true" => Value::Boolean(true),
        b"false" => Value::Boolean(false),
        [b'[' | b'{', ..] => return Ok(None),
        [b'"', ..] => Value::String(serde_json::from_str::<String>(json)?.into_bytes().into()),
        _ => json
            .parse()
            .map(Value::Integer)
            .or_else(|_| serde_json::from_str(json).map(Value::Double))?,
    }))
}

/// An object's keys in order, including duplicates, with their values unparsed.
struct Record<'a>(Vec<(Key<'a>, &'a RawValue)>);

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Record<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Record(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Record<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
