//! Weka's ARFF: `@attribute` lines that name and type the columns, and then rows after `@data`.
//!
//! Only a bare `?` is missing. A sparse row, `{1 2.5, 4 oak}`, leaves out its zeros, and a nominal
//! column's zero is its first value.

use hedgerow_core::{Error, Result};

use super::cells::{Cells, Code, NULL};
use crate::batch::{Field, Header, Source, Value};
use crate::cell::{is_one_of, quoted};
use crate::io::{TextWindow, text};

struct Attribute {
    field: Field,
    is_numeric: bool,
    /// What a sparse row has if it leaves the column out.
    zero: Code,
}

pub(super) fn recognises(sample: &[u8]) -> bool {
    let first = statements(sample).next().and_then(|(_, line)| Words(line).next().ok());
    first.is_some_and(|word| is_one_of(&word.text, &["@relation"]))
}

pub(super) fn open(mut text: TextWindow) -> Result<Box<dyn Source>> {
    let (mut lines, mut cells) = (statements(text.rest()?), Cells::default());
    let mut attributes = Vec::new();
    loop {
        let (number, line) = lines.next().ok_or_else(|| Error::data("it has no @data line"))?;
        let (mut words, at_line) = (Words(line), |problem| text::error_at(number, problem));
        match &words.next().map_err(at_line)?.text.to_ascii_lowercase()[..] {
            b"@relation" => {}
            b"@attribute" => attributes.push(attribute(words, &mut cells).map_err(at_line)?),
            b"@data" if !attributes.is_empty() => break,
            _ => return Err(at_line(format!("it holds {}; expected @attribute", quoted(line)))),
        }
    }
    for (number, line) in lines {
        read_row(Words(line), &attributes, &mut cells)
            .map_err(|own| text::error_at(number, own))?;
        cells.end_row(number);
    }
    let (fields, zeros): (_, Vec<_>) =
        attributes.into_iter().map(|its| (its.field, its.zero)).unzip();
    cells.into_source(Header::named(fields, "line"), |position| zeros[position])
}

/// The lines that are neither blank nor comments, with their numbers.
fn statements(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = (1..).zip(text::lines(text).map(<[u8]>::trim_ascii));
    lines.filter(|(_, line)| !matches!(line, [] | [b'%', ..]))
}

fn attribute(mut words: Words<'_>, cells: &mut Cells) -> Result<Attribute, String> {
    let mut field = Field::named(String::from_utf8_lossy(&words.next()?.text).into_owned());
    field.is_categorical = words.take(b'{');
    let word = words.next()?.text;
    let is_numeric = !field.is_categorical && is_one_of(&word, &["numeric", "real", "integer"]);
    let zero = match () {
        () if field.is_categorical => Value::String(word.into()),
        () if is_numeric => Value::Integer(0),
        () if is_one_of(&word, &["string", "date"]) => Value::Null,
        () => {
            let expected = "numeric, real, integer, string, date or a list of values in braces";
            return Err(format!("its type is {}; expected {expected}", quoted(word)));
        }
    };
    Ok(Attribute { field, is_numeric, zero: cells.add_value(zero).map_err(|own| own.to_string())? })
}

fn read_row(
    mut words: Words<'_>,
    attributes: &[Attribute],
    cells: &mut Cells,
) -> Result<(), String> {
    let (is_sparse, n_columns) = (words.take(b'{'), attributes.len());
    let mut position = 0;
    while !(words.is_at_end() || is_sparse && words.take(b'}')) {
        if words.take(b'{') {
            return Err("it has a weight in braces; make that a column, for --weight".to_owned());
        }
        if is_sparse {
            let index = words.next()?.text;
            let parsed = str::from_utf8(&index).ok().and_then(|index| index.parse().ok());
            let problem = || format!("it holds {}; expected indices that ascend", quoted(&index));
            position = parsed.filter(|&own| own >= position).ok_or_else(problem)?;
        }
        let too_long = || format!("it has more values than the {n_columns} attributes");
        let (attribute, word) = (attributes.get(position).ok_or_else(too_long)?, words.next()?);
        let number = attribute.is_numeric.then(|| fast_float2::parse(&word.text).ok()).flatten();
        let code = match number {
            _ if word.text == b"?" && !word.is_quoted => Ok(NULL),
            Some(number) => cells.add_value(Value::Double(number)),
            None => cells.add_value(Value::String(word.text.into())),
        };
        cells.put(position, code.map_err(|cause| cause.to_string())?);
        position += 1;
        words.take(b',');
    }
    words.take(b',');
    if !words.is_at_end() {
        return Err("it has a weight in braces; make that a column, for --weight".to_owned());
    }
    if !is_sparse && position < n_columns {
        return Err(format!(
            "it has {position} values for {n_columns} attributes; write ? for none"
        ));
    }
    Ok(())
}

/// The rest of a line.
struct Words<'a>(&'a [u8]);

struct Word {
    text: Vec<u8>,
    is_quoted: bool,
}

impl Words<'_> {
    fn is_at_end(&self) -> bool {
        matches!(self.0.trim_ascii_start(), [] | [b'%', ..])
    }

    /// Passes `mark` if it comes next, and says whether it did.
    fn take(&mut self, mark: u8) -> bool {
        self.0.trim_ascii_start().strip_prefix(&[mark]).inspect(|rest| self.0 = rest).is_some()
    }

    fn next(&mut self) -> Result<Word, String> {
        self.0 = self.0.trim_ascii_start();
        let [quote @ (b'\'' | b'"'), inside @ ..] = self.0 else {
            let ends = |byte: &u8| byte.is_ascii_whitespace() || b",{}".contains(byte);
            let (text, rest) =
                self.0.split_at(self.0.iter().position(ends).unwrap_or(self.0.len()));
            self.0 = rest;
            return match text {
                [] => Err("a value is absent; write ? for none".to_owned()),
                _ => Ok(Word { text: text.to_vec(), is_quoted: false }),
            };
        };
        let (mut bytes, mut text) = (inside.iter(), Vec::new());
        while let Some(byte) = bytes.next() {
            if byte == quote {
                self.0 = bytes.as_slice();
                return Ok(Word { text, is_quoted: true });
            }
            text.push(match (byte, (*byte == b'\\').then(|| bytes.next()).flatten()) {
                (_, Some(b'n')) => b'\n',
                (_, Some(b'r')) => b'\r',
                (_, Some(b't')) => b'\t',
                (_, Some(&escaped)) | (&escaped, None) => escaped,
            });
        }
        Err("a value opens a quote and does not close it".to_owned())
    }
}
