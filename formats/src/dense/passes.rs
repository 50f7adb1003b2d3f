//! Reads every file once, settles how each column is written, and reads again the columns whose
//! values that changes. A table of plain numbers and words takes one pass.

use hedgerow_core::Result;
use hedgerow_core::data::Reading;
use rayon::prelude::*;

use super::File;
use crate::cell::Notation;
use crate::column_type::{self, Summary, Verdict};
use crate::columns::{Column, Role};
use crate::piece::Kind;
use crate::reader::Request;
use crate::rows::Rows;

/// What a model is to remember of each column, by name.
type Readings = Vec<(String, Reading)>;

/// The rows, and what each column holds. `choices` has the columns of each file.
pub(super) fn read(
    files: &[File<'_>],
    choices: &mut [Vec<Column<'_>>],
    request: Request<'_>,
) -> Result<(Rows, Vec<Verdict>, Readings)> {
    let warnings = &request.options.warnings;
    let delimiters: Vec<u8> = files.iter().filter_map(|(_, its)| its.heading().delimiter).collect();
    let mut summaries = vec![Summary::default(); choices[0].len()];
    let mut notations = column_type::settle(&choices[0], &summaries, &delimiters, request);
    let mut rows = parse(files, choices, &notations)?;

    // For prediction, each file has settled its own notations, as it would in batches.
    if request.needs_labels() {
        let mut is_misread = summarise(&rows, choices, &mut summaries, request)?;
        let settled = column_type::settle(&choices[0], &summaries, &delimiters, request);
        column_type::warn_of_other_units(&choices[0], &settled, request);
        for (slot, notation) in settled.iter().enumerate() {
            is_misread[slot] |=
                rows.pieces(slot).any(|its| !notation.reads_as(&its.notation, &its.clues));
        }
        notations = settled;
        correct(&mut rows, files, choices, &notations, &is_misread)?;
    }

    let columns = &choices[0];
    let judge = |(slot, column)| column_type::judge(&rows, slot, column, warnings);
    let verdicts = columns.iter().enumerate().map(judge).collect::<Result<_>>()?;
    if let Some(schema) = request.schema {
        return Ok((rows, verdicts, schema.readings().clone().into_iter().collect()));
    }
    for (slot, column) in columns.iter().enumerate().filter(|(_, its)| its.kind != Kind::Text) {
        let summary = Summary::of(rows.pieces(slot));
        column_type::warn_of_lost_seconds(column, &summary, warnings);
        if column.role == Role::Feature {
            column_type::warn_of_row_ids(&rows, slot, column, &summary, warnings);
            if summary.n_rows > 0 && summary.n_numbers + summary.n_answers == 0 {
                let argument = column.argument();
                warnings.warn(format!("{column} has no values; --ignore {argument} leaves it out"));
            }
        }
    }
    let names = columns.iter().map(|column| column.name.clone());
    Ok((rows, verdicts, names.zip(column_type::readings(&summaries, &notations)).collect()))
}

fn parse(files: &[File<'_>], choices: &[Vec<Column<'_>>], notations: &[Notation]) -> Result<Rows> {
    let read = |((_, file), columns): (&File, &Vec<Column>)| file.read_in(columns, notations);
    let parsed: Vec<_> = files.par_iter().zip(choices).map(read).collect();
    let mut rows = Rows::default();
    for ((path, source), blocks) in files.iter().zip(parsed) {
        rows.push_file(path, source.unit(), blocks.map_err(|error| error.in_file(path))?)?;
    }
    Ok(rows)
}

/// Marks the columns of text as such, and fills in the summaries of the others. Returns, for each
/// column, whether it is text of which some was taken for numbers or gaps.
fn summarise(
    rows: &Rows,
    choices: &mut [Vec<Column<'_>>],
    summaries: &mut [Summary],
    request: Request<'_>,
) -> Result<Vec<bool>> {
    let mut is_misread = vec![false; summaries.len()];
    for (slot, summary) in summaries.iter_mut().enumerate() {
        let own = Summary::of(rows.pieces(slot));
        if column_type::is_text(rows, slot, &choices[0][slot], &own, &request.options.warnings)? {
            is_misread[slot] = own.n_numbers + own.n_answers > 0 || own.has_doubtful_gaps;
            choices.iter_mut().for_each(|columns| columns[slot].kind = Kind::Text);
        } else {
            *summary = own;
        }
    }
    Ok(is_misread)
}

/// Gives every piece its column's notation, reading it again if it was misread.
fn correct(
    rows: &mut Rows,
    files: &[File<'_>],
    choices: &[Vec<Column<'_>>],
    notations: &[Notation],
    is_misread: &[bool],
) -> Result<()> {
    for block in &mut rows.blocks {
        for (piece, notation) in block.pieces.iter_mut().zip(notations) {
            piece.notation.clone_from(notation);
        }
    }
    let slots: Vec<usize> = (0..is_misread.len()).filter(|&slot| is_misread[slot]).collect();
    if slots.is_empty() {
        return Ok(());
    }
    fn picked<T: Clone>(all: &[T], slots: &[usize]) -> Vec<T> {
        slots.iter().map(|&slot| all[slot].clone()).collect()
    }
    let choices: Vec<_> = choices.iter().map(|columns| picked(columns, &slots)).collect();
    // A file is cut into the same blocks whichever of its columns are read.
    let again = parse(files, &choices, &picked(notations, &slots))?;
    for (block, corrected) in rows.blocks.iter_mut().zip(again.blocks) {
        slots.iter().zip(corrected.pieces).for_each(|(&slot, piece)| block.pieces[slot] = piece);
    }
    Ok(())
}
