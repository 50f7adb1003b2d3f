//! Weka's ARFF: `@attribute` lines that name and type the columns, and then rows after `@data`.
//!
//! Only a bare `?` is missing. A sparse row, `{1 2.5, 4 oak}`, leaves out its zeros, and a nominal
//! column's zero is its first value.

use hedgerow_core::{Error, Result};

use super::cells::{CellTable, Code, NULL};
use crate::batch::{Field, Header, Source, Value};
use crate::cell::{is_one_of, quoted};
use crate::io::{Allowance, TextWindow, text};

struct Attribute {
    field: Field,
    is_numeric: bool,
    /// The value of this column in a sparse row that omits it.
    zero: Code,
}

pub(super) fn recognises(sample: &[u8]) -> bool {
    let first = statements(sample).next().and_then(|(_, line)| Tokens(line).next().ok());
    first.is_some_and(|token| is_one_of(&token.text, &["@relation"]))
}

pub(super) fn open(mut text: TextWindow, allowance: &Allowance) -> Result<Box<dyn Source>> {
    let text = text.rest()?;
    // A cell takes at least a character and a separator.
    allowance.check_listed_cells(text.len() / 2)?;
    let (mut lines, mut cells) = (statements(text), CellTable::default());
    let mut attributes = Vec::new();
    loop {
        let (number, line) = lines.next().ok_or_else(|| Error::data("it has no @data line"))?;
        let (mut tokens, at_line) = (Tokens(line), |problem| text::error_at(number, problem));
        match &tokens.next().map_err(at_line)?.text.to_ascii_lowercase()[..] {
            b"@relation" => {}
            b"@attribute" => attributes.push(attribute(tokens, &mut cells).map_err(at_line)?),
            b"@data" if !attributes.is_empty() => break,
            _ => return Err(at_line(format!("it holds {}; expected @attribute", quoted(line)))),
        }
    }
    for (number, line) in lines {
        read_row(Tokens(line), &attributes, &mut cells)
            .map_err(|cause| text::error_at(number, cause))?;
        cells.end_row(number);
    }
    let (fields, zeros): (_, Vec<_>) =
        attributes.into_iter().map(|column| (column.field, column.zero)).unzip();
    cells.into_source(Header::named(fields, "line"), |position| zeros[position], allowance)
}

/// The lines that are neither blank nor comments, with their numbers.
fn statements(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = (1..).zip(text::lines(text).map(<[u8]>::trim_ascii));
    lines.filter(|(_, line)| !matches!(line, [] | [b'%', ..]))
}

fn attribute(mut tokens: Tokens<'_>, cells: &mut CellTable) -> Result<Attribute, String> {
    let mut field = Field::named(String::from_utf8_lossy(&tokens.next()?.text).into_owned());
    field.is_categorical = tokens.take(b'{');
    let token = tokens.next()?.text;
    let is_numeric = !field.is_categorical && is_one_of(&token, &["numeric", "real", "integer"]);
    let zero = match () {
        () if field.is_categorical => Value::String(token.into()),
        () if is_numeric => Value::Integer(0),
        () if is_one_of(&token, &["string", "date"]) => Value::Null,
        () => {
            let expected = "numeric, real, integer, string, date or a list of values in braces";
            return Err(format!("its type is {}; expected {expected}", quoted(token)));
        }
    };
    Ok(Attribute {
        field,
        is_numeric,
        zero: cells.add_value(zero).map_err(|cause| cause.to_string())?,
    })
}

fn read_row(
    mut tokens: Tokens<'_>,
    attributes: &[Attribute],
    cells: &mut CellTable,
) -> Result<(), String> {
    let (is_sparse, n_columns) = (tokens.take(b'{'), attributes.len());
    let mut position = 0;
    while !(tokens.is_at_end() || is_sparse && tokens.take(b'}')) {
        if tokens.take(b'{') {
            return Err("it has a weight in braces; make that a column, for --weight".to_owned());
        }
        if is_sparse {
            let index = tokens.next()?.text;
            let parsed = str::from_utf8(&index).ok().and_then(|index| index.parse().ok());
            let problem = || format!("it holds {}; expected indices that ascend", quoted(&index));
            position = parsed.filter(|&next| next >= position).ok_or_else(problem)?;
        }
        let too_long = || format!("it has more values than the {n_columns} attributes");
        let (attribute, token) = (attributes.get(position).ok_or_else(too_long)?, tokens.next()?);
        let number = attribute.is_numeric.then(|| fast_float2::parse(&token.text).ok()).flatten();
        let code = match number {
            _ if token.text == b"?" && !token.is_quoted => Ok(NULL),
            Some(number) => cells.add_value(Value::Double(number)),
            None => cells.add_value(Value::String(token.text.into())),
        };
        cells.put(position, code.map_err(|cause| cause.to_string())?);
        position += 1;
        tokens.take(b',');
    }
    tokens.take(b',');
    if !tokens.is_at_end() {
        return Err("it has a weight in braces; make that a column, for --weight".to_owned());
    }
    if !is_sparse && position < n_columns {
        return Err(format!(
            "it has {position} values for {n_columns} attributes; write ? for none"
        ));
    }
    Ok(())
}

/// A tokeniser over the rest of a line.
struct Tokens<'a>(&'a [u8]);

struct Token {
    text: Vec<u8>,
    is_quoted: bool,
}

impl Tokens<'_> {
    fn is_at_end(&self) -> bool {
        matches!(self.0.trim_ascii_start(), [] | [b'%', ..])
    }

    /// Consumes `mark` if it comes next, and returns whether it did.
    fn take(&mut self, mark: u8) -> bool {
        self.0.trim_ascii_start().strip_prefix(&[mark]).inspect(|rest| self.0 = rest).is_some()
    }

    fn next(&mut self) -> Result<Token, String> {
        self.0 = self.0.trim_ascii_start();
        let [quote @ (b'\'' | b'"'), inside @ ..] = self.0 else {
            let ends = |byte: &u8| byte.is_ascii_whitespace() || b",{}".contains(byte);
            let (text, rest) =
                self.0.split_at(self.0.iter().position(ends).unwrap_or(self.0.len()));
            self.0 = rest;
            return match text {
                [] => Err("a value is absent; write ? for none".to_owned()),
                _ => Ok(Token { text: text.to_vec(), is_quoted: false }),
            };
        };
        let (mut bytes, mut text) = (inside.iter(), Vec::new());
        while let Some(byte) = bytes.next() {
            if byte == quote {
                self.0 = bytes.as_slice();
                return Ok(Token { text, is_quoted: true });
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
