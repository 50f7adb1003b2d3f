//! The plan for reading a table: each column's role, type, notation, origin and levels.
//!
//! A plan depends only on the header, the options, the model and the merged statistics, so every
//! worker arrives at the same one.

use hedgerow_core::data::{LevelType, Reading, Schema, Unit};
use hedgerow_core::{Error, Result};

use super::column::{ColumnPlan, Role};
use super::column_stats::ColumnStats;
use super::context::ReadContext;
use super::notations::{infer_notations, markers, readings, trained};
use super::row_ids::is_identifier;
use super::selection::{ColumnSelection, indices};
use super::table_stats::TableStats;
use super::{levels, text, validate};
use crate::batch::Header;
use crate::cell::{Notation, quoted};
use crate::parse::{self, ColumnKind, KnownLevels, ParseRules, ParsedRows, SparseRules};

pub(crate) struct Plan<'a> {
    pub(crate) context: ReadContext<'a>,
    /// The columns as chosen from the first header. Later files are matched against it.
    pub(crate) selection: ColumnSelection,
    pub(crate) columns: Vec<ColumnPlan>,
    pub(super) notations: Vec<Notation>,
    pub(crate) sparse: SparseRules,
    /// How each column was read, for a new model to remember.
    pub(super) readings: Vec<Reading>,
    /// Warnings that are held until the plan is final.
    pub(super) pending_warnings: Vec<String>,
}

impl<'a> Plan<'a> {
    /// The initial plan, before any row is seen.
    pub(crate) fn new(selection: ColumnSelection, context: ReadContext<'a>) -> Result<Self> {
        let (mut columns, nothing) = (selection.columns.clone(), ColumnStats::default());
        let origins = context.schema.map(Schema::origins);
        for (slot, column) in
            columns.iter_mut().enumerate().filter(|(_, column)| column.role == Role::Feature)
        {
            column.origin = origins.and_then(|all| all.get(&slot).copied()).unwrap_or(0);
        }
        let notations = infer_notations(&columns, &vec![&nothing; columns.len()], &[], context);
        let mut sparse = SparseRules::default();
        if selection.is_sparse {
            sparse.ignored = indices(&context.options.columns.ignore, "--ignore")?;
            sparse.stores_missing = context.absent_is_zero();
            // Absent entries become zeros as they are stored, which an origin would make wrong.
            sparse.origins =
                origins.filter(|_| !context.absent_is_zero()).cloned().unwrap_or_default();
            sparse.notation.markers = markers(context, true, None);
        }
        let (readings, pending_warnings) = Default::default();
        let mut plan =
            Self { context, selection, columns, notations, sparse, readings, pending_warnings };
        // A dataset for prediction lists only the levels that occur in it, since the model may have
        // very many.
        for slot in (0..plan.columns.len()).filter(|_| !context.is_prediction()) {
            if let Some(known) = plan.known(slot) {
                plan.columns[slot].levels = known.names.to_vec();
            }
        }
        Ok(plan)
    }

    pub(crate) fn rules(&self, slot: usize) -> ParseRules<'_> {
        let ColumnPlan { kind, role, origin, .. } = self.columns[slot];
        ParseRules {
            kind,
            notation: &self.notations[slot],
            known: self.known(slot),
            origin: origin as f64,
            is_label: role.is_label(),
        }
    }

    /// The levels or classes that the model has for a column.
    pub(crate) fn known(&self, slot: usize) -> Option<KnownLevels<'a>> {
        match self.columns[slot].role {
            Role::Feature => KnownLevels::levels(self.context.schema?, slot),
            Role::Label if self.columns[slot].kind == ColumnKind::Text => {
                KnownLevels::classes(self.context.schema?)
            }
            _ => None,
        }
    }

    /// Whether a column's levels must be collected from all its rows.
    fn lists_levels(&self, slot: usize) -> bool {
        let ColumnPlan { kind, role, .. } = self.columns[slot];
        let is_matched_later = self.context.is_prediction() && self.known(slot).is_some();
        kind == ColumnKind::Text
            && matches!(role, Role::Feature | Role::Label | Role::Event)
            && !is_matched_later
    }

    /// The statistics that a header contributes: its delimiter and declared levels. `positions`
    /// locates the plan's columns in it.
    pub(crate) fn header_stats(&self, header: &Header, positions: &[Option<usize>]) -> TableStats {
        let mut table_stats = TableStats::default();
        table_stats.delimiters.extend(header.delimiter);
        for slot in (0..positions.len())
            .filter(|&slot| self.lists_levels(slot) && self.known(slot).is_none())
        {
            let field = positions[slot].map(|position| &header.fields[position]);
            if !field.is_some_and(|field| field.is_ordered) {
                table_stats.unordered.insert(slot);
            }
            let declared = field.and_then(|field| field.levels.as_ref());
            let strings =
                declared.map(|levels| parse::whole(levels, &self.rules(slot)).into_strings());
            let name = |string: &[u8]| String::from_utf8_lossy(string).into_owned();
            table_stats.declare(
                slot,
                strings.map(|strings| strings.iter().map(|string| name(string)).collect()),
            );
        }
        table_stats
    }

    pub(crate) fn table_stats(&self, rows: &ParsedRows) -> TableStats {
        let stats =
            |slot| ColumnStats::of(rows, slot, &self.columns[slot], self.lists_levels(slot));
        TableStats::of(rows, self.columns.len(), stats)
    }

    /// Decides which columns are text, and chooses the notations of the others, from the statistics
    /// of all rows. Returns the slots that must be read again, in ascending order.
    pub(crate) fn revise(&mut self, table_stats: &TableStats) -> Result<Vec<usize>> {
        let (context, mut misread) = (self.context, Vec::new());
        for (slot, (column, stats)) in self.columns.iter_mut().zip(&table_stats.columns).enumerate()
        {
            if column.kind == ColumnKind::Unknown && text::is_text(column, stats) {
                self.pending_warnings.extend(text::check_for_quantities(
                    column,
                    stats,
                    &table_stats.locations,
                    context,
                )?);
                if stats.n_numbers > 0 {
                    self.pending_warnings.push(format!(
                        "{column} has numbers in {} rows and text in {}, so all are read as text; {} \
                         confirms that",
                        stats.n_numbers,
                        stats.n_strings + stats.n_yes_no,
                        context.to_categorize(column)
                    ));
                }
                (column.kind, column.is_inferred_text) = (ColumnKind::Text, true);
            }
            let may_keep =
                context.schema.is_none() && matches!(column.role, Role::Feature | Role::Label);
            let starts_keeping = may_keep && stats.seen.blanks && stats.seen.missing_tokens;
            if column.kind == ColumnKind::Text && (starts_keeping || stats.misreads_text()) {
                column.keeps_missing_tokens |= starts_keeping;
                misread.push(slot);
            }
        }
        let inferred = self.infer_notations(table_stats);
        let differs = |&slot: &usize| {
            !inferred[slot].reads_as(&self.notations[slot], &table_stats.columns[slot].type_hints)
        };
        misread.extend(
            (0..inferred.len())
                .filter(|&slot| self.columns[slot].kind != ColumnKind::Text)
                .filter(differs),
        );
        misread.sort_unstable();
        self.notations = inferred;
        Ok(if misread.is_empty() { self.choose_origins(table_stats) } else { misread })
    }

    /// Gives an origin to each named feature of a new model whose values `f32` would merge, if its
    /// range allows. Returns the slots that must be read again.
    fn choose_origins(&mut self, table_stats: &TableStats) -> Vec<usize> {
        let ReadContext { options, schema, .. } = self.context;
        if schema.is_some()
            || !self.selection.is_named
            || options.types.float32
            || self.context.absent_is_zero()
        {
            return Vec::new();
        }
        let choose = |(slot, (column, stats)): (usize, (&mut ColumnPlan, &ColumnStats))| {
            let is_wanted = column.role == Role::Feature
                && column.origin == 0
                && stats.n_strings == 0
                && stats.large.are_merged;
            column.origin = parse::origin_for(&stats.narrowing).filter(|_| is_wanted)?;
            Some(slot)
        };
        self.columns.iter_mut().zip(&table_stats.columns).enumerate().filter_map(choose).collect()
    }

    /// Revises the notations for the `next` rows of a stream, and returns whether those rows must
    /// be parsed again. A column keeps its notation if a new one would change the values of the
    /// rows `so_far`.
    pub(crate) fn revise_for_next(&mut self, so_far: &mut TableStats, next: TableStats) -> bool {
        let type_hints = |table_stats: &TableStats| {
            Vec::from_iter(table_stats.columns.iter().map(|stats| stats.type_hints.clone()))
        };
        let (earlier, later) = (type_hints(so_far), type_hints(&next));
        so_far.append(next);
        let mut was_misread = false;
        for (slot, inferred) in self.infer_notations(so_far).into_iter().enumerate() {
            if earlier
                .get(slot)
                .is_none_or(|type_hints| inferred.reads_as(&self.notations[slot], type_hints))
            {
                was_misread |= !inferred.reads_as(&self.notations[slot], &later[slot]);
                self.notations[slot] = inferred;
            }
        }
        was_misread
    }

    fn infer_notations(&mut self, table_stats: &TableStats) -> Vec<Notation> {
        let (nothing, columns) =
            (ColumnStats::default(), self.columns.iter().zip(&table_stats.columns));
        let numeric = columns
            .map(|(column, stats)| if column.kind == ColumnKind::Text { &nothing } else { stats });
        let (numeric, delimiters) =
            (Vec::from_iter(numeric), Vec::from_iter(table_stats.delimiters.clone()));
        let inferred = infer_notations(&self.columns, &numeric, &delimiters, self.context);
        if self.context.schema.is_none() {
            self.readings = readings(&numeric, &inferred);
        }
        inferred
    }

    /// Fails on the first cell that does not fit its column. `table_stats` must come from rows that
    /// were read by the revised plan.
    pub(crate) fn check(&self, table_stats: &TableStats) -> Result<()> {
        for (slot, (column, stats)) in self.columns.iter().zip(&table_stats.columns).enumerate() {
            if let Some(row) = stats.first_missing.filter(|_| stats.n_filled() > 0) {
                let (location, what) = (table_stats.locations.name(row), &column.name);
                return Err(Error::data(format!(
                    "{location}: it has no {what}, though other lines do; give every line one"
                )));
            }
            if column.role == Role::Identifier && stats.n_numbers > 0 && stats.n_strings == 0 {
                return Err(self.context.source_hints().mismatch(format!(
                    "the rows have more columns than the model has features, and {column} holds \
                     numbers, so it is not the identifier that training left out; give just the \
                     features, or name the columns"
                )));
            }
            if column.kind != ColumnKind::Text && column.role != Role::Identifier {
                validate::check(
                    (column, stats, &self.notations[slot]),
                    &table_stats.locations,
                    self.context,
                )?;
                self.check_dates(slot, stats)?;
            }
        }
        Ok(())
    }

    /// Refuses plain numbers in a column that held dates in training, unless they are plausible as
    /// days or seconds since 1970. That catches spreadsheet serial numbers, milliseconds and
    /// `20240131`.
    fn check_dates(&self, slot: usize, stats: &ColumnStats) -> Result<()> {
        /// A spreadsheet's serial number for 1 January 1970. Read as days since 1970, it falls in
        /// 2040.
        const FIRST_SERIAL: f64 = 25_569.0;
        let (unit, likely) =
            match trained(&self.columns, slot, self.context).and_then(|reading| reading.unit) {
                Some(unit @ Unit::Date) => (unit, 0.0..FIRST_SERIAL),
                Some(unit @ Unit::Timestamp) => (unit, 1e6..1e11),
                _ => return Ok(()),
            };
        let is_unlikely = |end: &f64| *end != 0.0 && !likely.contains(&end.abs());
        match stats.narrowing.range().into_iter().flatten().find(is_unlikely) {
            Some(number) if stats.unit().is_none() => Err(Error::data(format!(
                "{} holds the number {number}, but in training it held {unit}; write it as \
                 2024-01-31 or 2024-01-31T09:30:00",
                self.columns[slot]
            ))),
            _ => Ok(()),
        }
    }

    /// Drops identifier columns and lists the levels of every other text column, from the
    /// statistics of all rows. Returns whether pages that were encoded batch by batch now have the
    /// wrong codes.
    pub(crate) fn fix_levels(&mut self, table_stats: &TableStats) -> Result<bool> {
        let is_id = |(column, stats): (&ColumnPlan, _)| {
            column.role == Role::Feature && column.is_inferred_text && is_identifier(stats)
        };
        let are_ids: Vec<bool> = self.columns.iter().zip(&table_stats.columns).map(is_id).collect();
        let has_others = self
            .columns
            .iter()
            .zip(&are_ids)
            .any(|(column, is_id)| column.role == Role::Feature && !is_id);
        let mut has_changed = false;
        for (slot, stats) in table_stats.columns.iter().enumerate() {
            if are_ids[slot] && has_others {
                (self.columns[slot].role, has_changed) = (Role::Identifier, true);
            } else if self.columns[slot].role == Role::Label
                && self.columns[slot].kind == ColumnKind::Unknown
                && stats.is_boolean()
            {
                self.columns[slot].level_type = LevelType::Boolean;
            } else if self.lists_levels(slot) {
                let declared = table_stats.declared.get(&slot).cloned().flatten();
                self.columns[slot].is_ordered =
                    declared.is_some() && !table_stats.unordered.contains(&slot);
                has_changed |= self.list_levels(slot, stats, declared)?;
            }
        }
        Ok(has_changed)
    }

    /// Completes one column's levels and their type. Returns whether its pages must be encoded
    /// again.
    fn list_levels(
        &mut self,
        slot: usize,
        stats: &ColumnStats,
        declared: Option<Vec<String>>,
    ) -> Result<bool> {
        let (context, known, column) = (self.context, self.known(slot), &mut self.columns[slot]);
        let had_levels = !column.levels.is_empty();
        column.levels.extend(declared.into_iter().flatten());
        let mut others =
            levels::others(column, stats.strings.iter().map(|string| &**string), known)?;
        let others_type = levels::level_type(&others, stats.seen);
        others_type.sort(&mut others);
        let has_others = !others.is_empty();
        column.levels.extend(others);
        column.is_ordered &= !has_others;
        let trained_type =
            context.schema.filter(|_| known.is_some()).map(|schema| match column.role {
                Role::Feature => schema.level_type(slot),
                _ => schema.class_type(),
            });
        column.level_type = match trained_type {
            Some(trained) if !has_others || trained == others_type => trained,
            Some(LevelType::Float) if others_type == LevelType::Integer => LevelType::Float,
            Some(_) => LevelType::Text,
            None => levels::level_type(&column.levels, stats.seen),
        };
        let lacks_events = !context.event_values().is_empty()
            && !column.levels.iter().any(|level| context.is_event(level));
        if column.role == Role::Event
            && context.schema.is_none()
            && stats.n_rows > 0
            && lacks_events
        {
            let strings: Vec<_> = column.levels.iter().take(8).map(quoted).collect();
            let problem = format!("no row has it; {column} holds {}", strings.join(", "));
            return Err(Error::param("--event-value", problem));
        }
        Ok(if had_levels { has_others } else { !column.levels.is_sorted() })
    }

    /// The indices of a sparse table's categorical features.
    pub(crate) fn sparse_categorical(&self) -> Result<Vec<u32>> {
        match self.context.schema {
            _ if !self.selection.is_sparse => Ok(Vec::new()),
            Some(schema) => Ok(schema.categorical_features().map(|(idx, _)| idx as u32).collect()),
            None => indices(&self.context.options.types.categorical, "--categorical"),
        }
    }
}
