//! Opens an Excel workbook, and chooses the sheet to read.

mod sheet;

use std::io::{self, Cursor, Read};
use std::path::Path;

use bytes::Bytes;
use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use hedgerow_core::{Error, Result, Warnings};

use super::hints::SourceHints;
use crate::batch::Source;
use crate::cell::quoted;
use crate::io::Allowance;
use sheet::{GUARD, Sheet, Workbook};

pub(super) fn open(
    zip: Bytes,
    allowance: &Allowance,
    path: &Path,
    hints: &SourceHints<'_>,
) -> Result<Box<dyn Source>> {
    GUARD.run(|| check_unpacked_len(&zip, allowance))?;
    let mut book = GUARD.run(|| Xlsx::new(Cursor::new(zip)).map_err(|e| GUARD.damaged(e)))?;
    let name = match &hints.options.files.sheet {
        Some(given) => find_sheet(&book, given)?,
        None => choose_sheet(&mut book, path, hints.warnings)?,
    };
    let sheet = Sheet::read(&mut book, &name, |_| false)?;
    if sheet.is_empty() {
        return Err(Error::data(format!("its sheet {} is empty", quoted(name))));
    }
    sheet.into_source(allowance, hints)
}

/// Refuses a workbook that unpacks to far more than any real one of its size. The parts are
/// unpacked to measure them, since nothing holds them to the lengths that they declare.
fn check_unpacked_len(zip: &[u8], allowance: &Allowance) -> Result<()> {
    // These are lower than for other formats, since XML takes several times its size once parsed.
    const SPARE_LEN: u64 = 32 << 20;
    const PER_STORED_BYTE: u64 = 100;
    let limit = SPARE_LEN + PER_STORED_BYTE * allowance.n_stored();
    let mut archive = zip::ZipArchive::new(Cursor::new(zip)).map_err(|e| GUARD.damaged(e))?;
    let mut n_left = limit + 1;
    for idx in 0..archive.len() {
        // A damaged part is an error only if it is needed.
        let Ok(part) = archive.by_index(idx) else { continue };
        let mut part = part.take(n_left);
        drop(io::copy(&mut part, &mut io::sink()));
        n_left = part.limit();
    }
    allowance.check("bytes or more", limit + 1 - n_left, limit)
}

fn find_sheet(book: &Workbook, given: &str) -> Result<String> {
    let names = book.sheet_names();
    // Sheet names are case-insensitive in Excel too.
    let by_name = names.iter().find(|name| name.to_lowercase() == given.to_lowercase());
    by_name.or_else(|| names.get(given.parse::<usize>().ok()?)).cloned().ok_or_else(|| {
        let (given, names) = (quoted(given), list(&names));
        Error::data(format!("there is no sheet {given} for --sheet; the sheets are {names}"))
    })
}

/// The first visible sheet that holds a table or, failing that, the first that is not empty.
fn choose_sheet(book: &mut Workbook, path: &Path, warnings: &Warnings) -> Result<String> {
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
        warnings.warn(warning);
    }
    Ok(first.clone())
}

fn list(names: &[String]) -> String {
    names.iter().map(quoted).collect::<Vec<_>>().join(", ")
}
