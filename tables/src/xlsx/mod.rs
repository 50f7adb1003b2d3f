//! Excel workbooks. A sheet is written out as CSV, a line for each row, and read as that.

mod sheet;

use std::io::Cursor;
use std::path::Path;

use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use hedgerow_core::{Error, Result};

use crate::batches::Feed;
use crate::cell::{Notation, quoted};
use crate::columns::{Column, Heading, is_positional};
use crate::csv;
use crate::dense::Source;
use crate::guard::Guard;
use crate::reader::Request;
use crate::rows::Block;
use crate::text_stream::TextStream;
use sheet::Sheet;

const GUARD: Guard = Guard("workbook");

type Workbook = Xlsx<Cursor<Vec<u8>>>;

pub(crate) fn open(zip: Vec<u8>, path: &Path, request: Request<'_>) -> Result<Box<dyn Source>> {
    let AsCsv { csv, unit } = as_csv(zip, path, request)?;
    Ok(Box::new(AsCsv { csv: csv::open(csv, request)?, unit }))
}

pub(crate) fn feed(zip: Vec<u8>, path: &Path, request: Request<'_>) -> Result<Box<dyn Feed>> {
    let AsCsv { csv, unit } = as_csv(zip, path, request)?;
    let stream = TextStream::new(Box::new(Cursor::new(csv)) as _)?;
    Ok(Box::new(AsCsv { csv: csv::feed(stream, request)?, unit }))
}

/// A sheet as text, or a reader of that.
struct AsCsv<T> {
    csv: T,
    unit: &'static str,
}

fn as_csv(zip: Vec<u8>, path: &Path, request: Request<'_>) -> Result<AsCsv<Vec<u8>>> {
    let mut book = GUARD.run(|| Xlsx::new(Cursor::new(zip)).map_err(|e| GUARD.damaged(e)))?;
    let name = match &request.options.files.sheet {
        Some(given) => find_sheet(&book, given)?,
        None => choose_sheet(&mut book, path, request)?,
    };
    let sheet = Sheet::read(&mut book, &name, |_| false)?;
    if sheet.is_empty() {
        return Err(Error::data(format!("its sheet {} is empty", quoted(name))));
    }
    let has_header = request.options.has_header;
    let csv = sheet.to_csv(has_header.unwrap_or(!request.schema.is_some_and(is_positional)))?;
    Ok(AsCsv { csv, unit: if sheet.has_line_ends() { "saved as CSV, line" } else { "row" } })
}

fn find_sheet(book: &Workbook, given: &str) -> Result<String> {
    let names = book.sheet_names();
    // Excel itself does not tell names apart by their case.
    let by_name = names.iter().find(|name| name.to_lowercase() == given.to_lowercase());
    by_name.or_else(|| names.get(given.parse::<usize>().ok()?)).cloned().ok_or_else(|| {
        let (given, names) = (quoted(given), list(&names));
        Error::data(format!("there is no sheet {given} for --sheet; the sheets are {names}"))
    })
}

/// The first sheet on show that holds a table or, failing that, anything.
fn choose_sheet(book: &mut Workbook, path: &Path, request: Request<'_>) -> Result<String> {
    let (mut tables, mut others) = (Vec::new(), Vec::new());
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            match Sheet::read(book, &sheet.name, Sheet::holds_table)? {
                start if start.holds_table() => tables.push(sheet.name),
                start if !start.is_empty() => others.push(sheet.name),
                _ => {}
            }
        }
    }
    let candidates = if tables.is_empty() { others } else { tables };
    let Some((first, rest)) = candidates.split_first() else {
        return Err(Error::data("every sheet on show is empty; --sheet can name a hidden one"));
    };
    if !rest.is_empty() {
        let (path, first, rest) = (path.display(), quoted(first), list(rest));
        let warning = format!("{path}: the sheet {first} is read, and not {rest}; --sheet chooses");
        request.options.warnings.warn(warning);
    }
    Ok(first.clone())
}

fn list(names: &[String]) -> String {
    names.iter().map(quoted).collect::<Vec<_>>().join(", ")
}

impl Source for AsCsv<Box<dyn Source>> {
    fn heading(&self) -> &Heading {
        self.csv.heading()
    }

    fn unit(&self) -> &'static str {
        self.unit
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        self.csv.read(columns)
    }

    fn read_in(&self, columns: &[Column<'_>], notations: &[Notation]) -> Result<Vec<Block>> {
        self.csv.read_in(columns, notations)
    }
}

impl Feed for AsCsv<Box<dyn Feed>> {
    fn heading(&self) -> &Heading {
        self.csv.heading()
    }

    fn unit(&self) -> &'static str {
        self.unit
    }

    fn use_notations(&mut self, notations: Vec<Notation>) {
        self.csv.use_notations(notations);
    }

    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>> {
        self.csv.next_blocks(columns, max_rows)
    }

    fn is_at_end(&self) -> bool {
        self.csv.is_at_end()
    }
}
