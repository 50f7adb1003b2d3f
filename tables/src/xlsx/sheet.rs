//! The cells of one sheet. Memory follows the cells that hold something, whatever range it claims.

use std::io::Write;
use std::ops::Range;

use calamine::{DataRef, ExcelDateTime};
use hedgerow_core::{Error, Result};

use super::{GUARD, Workbook};

/// Excel's own limits.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// A table may have this many empty cells, and this many more for each that holds something.
const SPARE_GAPS: usize = 1 << 20;
const GAPS_PER_CELL: usize = 256;

#[derive(Default)]
pub(super) struct Sheet {
    cells: Vec<Cell>,
    /// The cells' values as fields of CSV, end to end.
    fields: Vec<u8>,
    /// The rows that have more than one cell, and the last of them.
    n_wide_rows: usize,
    last_wide_row: Option<u32>,
}

struct Cell {
    row: u32,
    column: u32,
    field: Range<usize>,
}

impl Sheet {
    /// Reads cells until the sheet ends or what has been read `is_enough`.
    pub(super) fn read(
        book: &mut Workbook,
        name: &str,
        is_enough: fn(&Self) -> bool,
    ) -> Result<Self> {
        let mut sheet = Self::default();
        GUARD.run(|| {
            let mut cells = book.worksheet_cells_reader(name).map_err(|e| GUARD.damaged(e))?;
            while !is_enough(&sheet)
                && let Some(cell) = cells.next_cell().map_err(|error| GUARD.damaged(error))?
            {
                sheet.push(cell.get_position(), cell.get_value())?;
            }
            Ok(())
        })?;
        sheet.cells.sort_by_key(|cell| (cell.row, cell.column));
        Ok(sheet)
    }

    fn push(&mut self, (row, column): (u32, u32), value: &DataRef<'_>) -> Result<()> {
        if row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(GUARD.damaged("a cell lies outside its sheet"));
        }
        let start = self.fields.len();
        write_field(&mut self.fields, value)?;
        if self.fields.len() > start {
            if self.cells.last().is_some_and(|last| last.row == row)
                && self.last_wide_row.replace(row) != Some(row)
            {
                self.n_wide_rows += 1;
            }
            self.cells.push(Cell { row, column, field: start..self.fields.len() });
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether it has more to it than a title and notes.
    pub(super) fn holds_table(&self) -> bool {
        self.n_wide_rows >= 2
    }

    /// Whether some row takes several lines of CSV.
    pub(super) fn has_line_ends(&self) -> bool {
        memchr::memchr2(b'\n', b'\r', &self.fields).is_some()
    }

    /// Empty columns are left out, unless there is no header and so their places matter.
    pub(super) fn to_csv(&self, has_header: bool) -> Result<Vec<u8>> {
        let mut columns: Vec<u32> = self.cells.iter().map(|cell| cell.column).collect();
        columns.sort_unstable();
        columns.dedup();
        if !has_header {
            columns = (0..=columns.last().copied().unwrap_or(0)).collect();
        }
        let rows = || self.cells.chunk_by(|a, b| a.row == b.row);
        let (n_rows, n_columns, n_cells) = (rows().count(), columns.len(), self.cells.len());
        if n_rows.saturating_mul(n_columns) > SPARE_GAPS + GAPS_PER_CELL * n_cells {
            return Err(Error::data(format!(
                "its sheet has {n_cells} cells strewn over {n_rows} rows and {n_columns} columns, \
                 too few for a table; save such data as LIBSVM"
            )));
        }
        let (mut csv, mut n_lines) = (Vec::new(), 0);
        for cells in rows() {
            csv.resize(csv.len() + (cells[0].row - n_lines) as usize, b'\n');
            n_lines = cells[0].row + 1;
            let mut cells = cells.iter().peekable();
            for &column in &columns {
                if let Some(cell) = cells.next_if(|cell| cell.column == column) {
                    csv.extend(&self.fields[cell.field.clone()]);
                }
                csv.push(b',');
            }
            if cells.next().is_some() {
                return Err(GUARD.damaged(format!("row {n_lines} has a cell twice")));
            }
            csv.pop();
            csv.push(b'\n');
        }
        Ok(csv)
    }
}

/// Writes nothing for a cell that looks empty.
fn write_field(out: &mut Vec<u8>, value: &DataRef<'_>) -> std::io::Result<()> {
    let text = match value {
        DataRef::Empty => return Ok(()),
        DataRef::Int(number) => return write!(out, "{number}"),
        DataRef::Float(number) => return write_number(out, *number),
        DataRef::Bool(truth) => return write!(out, "{truth}"),
        DataRef::Error(_) => return write!(out, "#N/A"),
        DataRef::DateTime(moment) => return write_moment(out, moment),
        DataRef::SharedString(text) => *text,
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
    };
    if text.trim().is_empty() {
        return Ok(());
    }
    // One string may be shared by any number of cells, so a small file can come to a vast text.
    out.try_reserve(2 * text.len() + 2)?;
    write!(out, "\"{}\"", text.replace('"', "\"\""))
}

/// The shortest digits that give the number back, unless like `1.234` they could pass for thousands.
fn write_number(out: &mut Vec<u8>, number: f64) -> std::io::Result<()> {
    let start = out.len();
    write!(out, "{number}")?;
    if (1.0..1000.0).contains(&number.abs()) && matches!(out[start..], [.., b'.', _, _, _]) {
        out.push(b'0');
    }
    Ok(())
}

/// Excel counts days, from 0 for a time alone. That becomes ISO 8601.
fn write_moment(out: &mut Vec<u8>, moment: &ExcelDateTime) -> std::io::Result<()> {
    const DAY: u64 = 86_400_000;
    let days = moment.as_f64();
    let millis = if moment.is_duration() || days < 1.0 {
        let millis = (days.abs() * DAY as f64).round() as u64;
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, millis / 1000);
        write!(out, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        millis % 1000
    } else {
        let (year, month, day, hour, minute, second, millis) = moment.to_ymd_hms_milli();
        write!(out, "{year:04}-{month:02}-{day:02}")?;
        if (hour, minute, second, millis) != (0, 0, 0, 0) {
            write!(out, " {hour:02}:{minute:02}:{second:02}")?;
        }
        millis.into()
    };
    if millis > 0 { write!(out, ".{millis:03}") } else { Ok(()) }
}
