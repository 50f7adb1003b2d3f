//! Reads the cells of one sheet. Memory is proportional to the non-empty cells, whatever range the
//! sheet claims.

use std::io::Cursor;

use bytes::Bytes;
use calamine::{DataRef, ExcelDateTime, Xlsx};
use chrono::NaiveDate;
use hedgerow_core::Result;
use hedgerow_core::data::Unit;
use rustc_hash::FxHashMap;

use crate::batch::{Source, Value};
use crate::cell::SECONDS_PER_DAY;
use crate::io::Allowance;
use crate::io::guard::PanicGuard;
use crate::sources::cells::{CellTable, Code, NULL, check_density};
use crate::sources::hints::{HasHeader, SourceHints};
use crate::sources::preamble::{MAX_RECORDS, Preamble, Record};

pub(super) const GUARD: PanicGuard = PanicGuard("workbook");

pub(super) type Workbook = Xlsx<Cursor<Bytes>>;

/// The size of the largest sheet that Excel allows.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

#[derive(Default)]
pub(super) struct Sheet {
    filled: Vec<Cell>,
    values: CellTable,
    /// The number of rows that have more than one cell, and the last such row.
    n_wide_rows: usize,
    last_wide_row: Option<usize>,
}

struct Cell {
    /// The row number, counted from 1 as Excel shows it.
    row: usize,
    column: usize,
    code: Code,
}

impl Sheet {
    /// Reads cells until the sheet ends or `is_enough` returns true.
    pub(super) fn read(
        book: &mut Workbook,
        name: &str,
        is_enough: fn(&Self) -> bool,
    ) -> Result<Self> {
        let mut sheet = Self::default();
        // Many cells may refer to one shared string, so each is stored once, keyed by its address.
        let mut shared = FxHashMap::default();
        GUARD.run(|| {
            let mut cells = book.worksheet_cells_reader(name).map_err(|e| GUARD.damaged(e))?;
            while !is_enough(&sheet)
                && let Some(cell) = cells.next_cell().map_err(|error| GUARD.damaged(error))?
            {
                let data = cell.get_value();
                let address =
                    if let DataRef::SharedString(text) = data { Some(text.as_ptr()) } else { None };
                let code = match address.and_then(|address| shared.get(&address)) {
                    Some(&code) => code,
                    None => match value(data) {
                        Some(value) => sheet.values.add_value(value)?,
                        None => continue,
                    },
                };
                shared.extend(address.map(|address| (address, code)));
                sheet.push(cell.get_position(), code)?;
            }
            Ok(())
        })?;
        sheet.filled.sort_by_key(|cell| (cell.row, cell.column));
        Ok(sheet)
    }

    fn push(&mut self, (row, column): (u32, u32), code: Code) -> Result<()> {
        if row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(GUARD.damaged("a cell lies outside its sheet"));
        }
        let (row, column) = (row as usize + 1, column as usize);
        if self.filled.last().is_some_and(|last| last.row == row)
            && self.last_wide_row.replace(row) != Some(row)
        {
            self.n_wide_rows += 1;
        }
        self.filled.push(Cell { row, column, code });
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.filled.is_empty()
    }

    /// Whether the sheet has more than a title and notes.
    pub(super) fn holds_table(&self) -> bool {
        self.n_wide_rows >= 2
    }

    /// Converts the sheet to a source. Empty columns are dropped, unless there is no header and so
    /// positions matter.
    pub(super) fn into_source(
        mut self,
        allowance: &Allowance,
        hints: &SourceHints<'_>,
    ) -> Result<Box<dyn Source>> {
        let mut columns: Vec<usize> = self.filled.iter().map(|cell| cell.column).collect();
        columns.sort_unstable();
        columns.dedup();
        if hints.has_header == HasHeader::No {
            columns = (0..=columns.last().copied().unwrap_or(0)).collect();
        }
        self.filled
            .iter_mut()
            .for_each(|cell| cell.column = columns.partition_point(|&used| used < cell.column));
        self.filled.retain(|cell| cell.row > hints.options.text.skip_rows.unwrap_or(0));
        let rows: Vec<&[Cell]> = self.filled.chunk_by(|a, b| a.row == b.row).collect();
        check_density(self.filled.len(), rows.len(), columns.len())?;
        // The search for the header reads these cells, and all may share one long string.
        let top = rows.iter().take(MAX_RECORDS).copied().flatten();
        allowance.spend(top.map(|cell| self.values.value(cell.code).text_len()).sum())?;

        let values = |idx: usize| {
            let mut codes = vec![NULL; columns.len()];
            rows[idx].iter().for_each(|cell| codes[cell.column] = cell.code);
            codes.into_iter().map(|code| self.values.value(code))
        };
        let names = hints.header_names();
        let record = |idx: usize| {
            let mut record = Record::default();
            (record.start, record.line) = (idx, rows[idx][0].row);
            record.follows_blank = idx > 0 && rows[idx - 1][0].row + 1 < record.line;
            values(idx).for_each(|value| record.add(&value, &names));
            record
        };
        let records = (0..rows.len().min(MAX_RECORDS)).map(record).collect();
        let texts =
            |record: &Record| Ok(values(record.start).map(|x| x.to_text().into_owned()).collect());
        let (header, record) =
            Preamble { records, n_names: names.len() }.header(texts, "row", hints)?;

        for cells in &rows[record.map_or(0, |record| record.start + 1)..] {
            if cells.windows(2).any(|pair| pair[0].column == pair[1].column) {
                return Err(GUARD.damaged(format!("row {} has a cell twice", cells[0].row)));
            }
            // Notes beside the table have no header, and are not read.
            let inside = cells.iter().take_while(|cell| cell.column < header.fields.len());
            inside.for_each(|cell| self.values.put(cell.column, cell.code));
            self.values.end_row(cells[0].row);
        }
        self.values.into_source(header, |_| NULL, allowance)
    }
}

/// Converts a cell. Returns `None` if it is empty or has only spaces.
fn value<'a>(data: &'a DataRef<'_>) -> Option<Value<'a>> {
    let text = match data {
        DataRef::Empty => return None,
        &DataRef::Int(number) => return Some(Value::Integer(number.into())),
        &DataRef::Float(number) => return Some(Value::Double(number)),
        &DataRef::Bool(boolean) => return Some(Value::Boolean(boolean)),
        DataRef::Error(_) => return Some(Value::Double(f64::NAN)),
        DataRef::DateTime(datetime) => return Some(time(datetime)),
        DataRef::SharedString(text) => *text,
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
    };
    (!text.trim().is_empty()).then(|| Value::RawText(text.as_bytes().into()))
}

/// Converts an Excel time, which counts days to the millisecond. A value below 1 is a time of day.
fn time(datetime: &ExcelDateTime) -> Value<'static> {
    let days = datetime.as_f64();
    if datetime.is_duration() || days < 1.0 {
        return Value::Time((days * SECONDS_PER_DAY * 1e3).round() / 1e3, Unit::Time);
    }
    let (year, month, day, hour, minute, second, milli) = datetime.to_ymd_hms_milli();
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
    let clock =
        [hour, minute, second].into_iter().fold(0.0, |sum, part| 60.0 * sum + f64::from(part));
    // The date is invalid for 29 February 1900, which exists only in Excel.
    date.map_or(Value::Null, |date| {
        let midnight = f64::from(date.to_epoch_days()) * SECONDS_PER_DAY;
        Value::Time(midnight + (clock + f64::from(milli) / 1e3), Unit::Timestamp)
    })
}
