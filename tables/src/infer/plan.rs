//! How a table's columns are to be read. Workers that have one survey come to one plan.

use hedgerow_core::data::{LevelType, Reading, Unit};
use hedgerow_core::{Error, Result};

use super::column::{Column, Role};
use super::request::Request;
use super::roles::{Choice, indices};
use super::row_ids::is_identifier;
use super::settle::{markers, readings, settle, trained};
use super::stats::ColumnStats;
use super::survey::Survey;
use super::{levels, misfit, text};
use crate::batch::Header;
use crate::cell::{Notation, quoted};
use crate::parse::{self, Kind, Known, Rows, Rules, SparseRules};

pub(crate) struct Plan<'a> {
    pub(crate) request: Request<'a>,
    /// What the header alone gave, against which later files are matched.
    pub(crate) choice: Choice,
    pub(crate) columns: Vec<Column>,
    pub(super) notations: Vec<Notation>,
    pub(crate) sparse: SparseRules,
    /// What a new model is to remember of each column.
    pub(super) readings: Vec<Reading>,
    /// They wait until the plan is final.
    pub(super) notices: Vec<String>,
}

impl<'a> Plan<'a> {
    /// The plan before any row is seen.
    pub(crate) fn new(choice: Choice, request: Request<'a>) -> Result<Self> {
        let (columns, nothing) = (choice.columns.clone(), ColumnStats::default());
        let notations = settle(&columns, &vec![&nothing; columns.len()], &[], request);
        let mut sparse = SparseRules::default();
        if choice.is_sparse {
            sparse.ignored = indices(&request.options.columns.ignore, "--ignore")?;
            sparse.stores_missing = request.absent_is_zero();
            sparse.notation.markers = markers(request, true, None);
        }
        let (readings, notices) = Default::default();
        let mut plan = Self { request, choice, columns, notations, sparse, readings, notices };
        // For prediction a dataset lists only the levels that it has, however many the model knows.
        for slot in (0..plan.columns.len()).filter(|_| !request.is_prediction()) {
            if let Some(known) = plan.known(slot) {
                plan.columns[slot].levels = known.names.to_vec();
            }
        }
        Ok(plan)
    }

    pub(crate) fn rules(&self, slot: usize) -> Rules<'_> {
        let Column { kind, role, .. } = self.columns[slot];
        Rules {
            kind,
            notation: &self.notations[slot],
            known: self.known(slot),
            is_label: role.is_label(),
        }
    }

    /// The levels or classes that the model has for a column.
    pub(crate) fn known(&self, slot: usize) -> Option<Known<'a>> {
        match self.columns[slot].role {
            Role::Feature => Known::levels(self.request.schema?, slot),
            Role::Label if self.columns[slot].kind == Kind::Text => {
                Known::classes(self.request.schema?)
            }
            _ => None,
        }
    }

    /// Whether a column's levels come from all its rows.
    fn lists_levels(&self, slot: usize) -> bool {
        let Column { kind, role, .. } = self.columns[slot];
        let is_matched_later = self.request.is_prediction() && self.known(slot).is_some();
        kind == Kind::Text
            && matches!(role, Role::Feature | Role::Label | Role::Event)
            && !is_matched_later
    }

    /// What a table's header adds to a survey. Its columns are at `positions`.
    pub(crate) fn survey_header(&self, header: &Header, positions: &[Option<usize>]) -> Survey {
        let mut survey = Survey::default();
        survey.delimiters.extend(header.delimiter);
        for slot in (0..positions.len())
            .filter(|&slot| self.lists_levels(slot) && self.known(slot).is_none())
        {
            let declared = positions[slot].and_then(|own| header.fields[own].levels.as_ref());
            let words = declared.map(|levels| parse::whole(levels, &self.rules(slot)).into_words());
            let name = |word: &[u8]| String::from_utf8_lossy(word).into_owned();
            survey.declare(slot, words.map(|words| words.iter().map(|word| name(word)).collect()));
        }
        survey
    }

    pub(crate) fn survey(&self, rows: &Rows) -> Survey {
        let stats =
            |slot| ColumnStats::of(rows, slot, &self.columns[slot], self.lists_levels(slot));
        Survey::of(rows, self.columns.len(), stats)
    }

    /// Marks the columns of text as such and finds the notations of the others, given the survey of
    /// all rows. Returns the slots of those that have other values now, ascending.
    pub(crate) fn revise(&mut self, survey: &Survey) -> Result<Vec<usize>> {
        let (request, mut misread) = (self.request, Vec::new());
        for (slot, (column, stats)) in self.columns.iter_mut().zip(&survey.stats).enumerate() {
            if column.kind == Kind::Unknown && text::is_text(column, stats) {
                self.notices.extend(text::check_for_quantities(
                    column,
                    stats,
                    &survey.places,
                    request,
                )?);
                if stats.n_numbers > 0 {
                    self.notices.push(format!(
                        "{column} has numbers in {} rows and text in {}, so all are read as text; {} \
                         confirms that",
                        stats.n_numbers,
                        stats.n_words + stats.n_answers,
                        request.to_categorize(column)
                    ));
                }
                (column.kind, column.is_inferred_text) = (Kind::Text, true);
            }
            let may_keep =
                request.schema.is_none() && matches!(column.role, Role::Feature | Role::Label);
            let starts_keeping = may_keep && stats.seen.blanks && stats.seen.missing_words;
            if column.kind == Kind::Text && (starts_keeping || stats.misreads_text()) {
                column.keeps_missing_words |= starts_keeping;
                misread.push(slot);
            }
        }
        let settled = self.settle(survey);
        let differs = |&slot: &usize| {
            !settled[slot].reads_as(&self.notations[slot], &survey.stats[slot].clues)
        };
        misread.extend(
            (0..settled.len())
                .filter(|&slot| self.columns[slot].kind != Kind::Text)
                .filter(differs),
        );
        misread.sort_unstable();
        self.notations = settled;
        Ok(misread)
    }

    /// Revises the notations for the `next` rows of a stream, and says whether they were misread. A
    /// column keeps its notation if a new one would give the rows `so_far` other values.
    pub(crate) fn revise_for_next(&mut self, so_far: &mut Survey, next: Survey) -> bool {
        let clues =
            |survey: &Survey| Vec::from_iter(survey.stats.iter().map(|stats| stats.clues.clone()));
        let (earlier, later) = (clues(so_far), clues(&next));
        so_far.append(next);
        let mut was_misread = false;
        for (slot, settled) in self.settle(so_far).into_iter().enumerate() {
            if earlier.get(slot).is_none_or(|clues| settled.reads_as(&self.notations[slot], clues))
            {
                was_misread |= !settled.reads_as(&self.notations[slot], &later[slot]);
                self.notations[slot] = settled;
            }
        }
        was_misread
    }

    fn settle(&mut self, survey: &Survey) -> Vec<Notation> {
        let (nothing, columns) = (ColumnStats::default(), self.columns.iter().zip(&survey.stats));
        let numeric =
            columns.map(|(column, stats)| if column.kind == Kind::Text { &nothing } else { stats });
        let (numeric, delimiters) =
            (Vec::from_iter(numeric), Vec::from_iter(survey.delimiters.clone()));
        let settled = settle(&self.columns, &numeric, &delimiters, self.request);
        if self.request.schema.is_none() {
            self.readings = readings(&numeric, &settled);
        }
        settled
    }

    /// Refuses cells that do not fit, given the survey of rows as the revised plan reads them.
    pub(crate) fn check(&self, survey: &Survey) -> Result<()> {
        for (slot, (column, stats)) in self.columns.iter().zip(&survey.stats).enumerate() {
            if let Some(row) = stats.first_missing.filter(|_| stats.n_filled() > 0) {
                let (place, what) = (survey.places.name(row), &column.name);
                return Err(Error::data(format!(
                    "{place}: it has no {what}, though other lines do; give every line one"
                )));
            }
            if column.role == Role::Identifier && stats.n_numbers > 0 && stats.n_words == 0 {
                return Err(self.request.hints().mismatch(format!(
                    "the rows have more columns than the model has features, and {column} holds \
                     numbers, so it is not the identifier that training left out; give just the \
                     features, or name the columns"
                )));
            }
            if column.kind != Kind::Text && column.role != Role::Identifier {
                misfit::check(
                    (column, stats, &self.notations[slot]),
                    &survey.places,
                    self.request,
                )?;
                self.check_dates(slot, stats)?;
            }
        }
        Ok(())
    }

    /// Refuses plain numbers in a column that held dates in training, if they are more likely a
    /// spreadsheet's serial numbers, milliseconds or `20240131` than days or seconds since 1970.
    fn check_dates(&self, slot: usize, stats: &ColumnStats) -> Result<()> {
        /// The serial number of 1 January 1970. As days since then, it is in 2040.
        const FIRST_SERIAL: f64 = 25_569.0;
        let (unit, likely) =
            match trained(&self.columns, slot, self.request).and_then(|own| own.unit) {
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

    /// Leaves out identifiers and lists every other text column's levels, given the survey of all
    /// rows. Says whether batches that were numbered one by one would merge to other codes.
    pub(crate) fn fix_levels(&mut self, survey: &Survey) -> Result<bool> {
        let is_id = |(own, stats): (&Column, _)| {
            own.role == Role::Feature && own.is_inferred_text && is_identifier(stats)
        };
        let are_ids: Vec<bool> = self.columns.iter().zip(&survey.stats).map(is_id).collect();
        let has_others = self
            .columns
            .iter()
            .zip(&are_ids)
            .any(|(own, is_id)| own.role == Role::Feature && !is_id);
        let mut has_changed = false;
        for (slot, stats) in survey.stats.iter().enumerate() {
            if are_ids[slot] && has_others {
                (self.columns[slot].role, has_changed) = (Role::Identifier, true);
            } else if self.columns[slot].role == Role::Label
                && self.columns[slot].kind == Kind::Unknown
                && stats.is_boolean()
            {
                self.columns[slot].level_type = LevelType::Boolean;
            } else if self.lists_levels(slot) {
                has_changed |=
                    self.list_levels(slot, stats, survey.declared.get(&slot).cloned().flatten())?;
            }
        }
        Ok(has_changed)
    }

    fn list_levels(
        &mut self,
        slot: usize,
        stats: &ColumnStats,
        declared: Option<Vec<String>>,
    ) -> Result<bool> {
        let (request, known, column) = (self.request, self.known(slot), &mut self.columns[slot]);
        let had_levels = !column.levels.is_empty();
        column.levels.extend(declared.into_iter().flatten());
        let mut others = levels::others(column, stats.words.iter().map(|word| &**word), known)?;
        let others_type = levels::level_type(&others, stats.seen);
        others_type.sort(&mut others);
        let has_others = !others.is_empty();
        column.levels.extend(others);
        let trained_type =
            request.schema.filter(|_| known.is_some()).map(|schema| match column.role {
                Role::Feature => schema.level_type(slot),
                _ => schema.class_type(),
            });
        column.level_type = match trained_type {
            Some(own) if !has_others || own == others_type => own,
            Some(LevelType::Float) if others_type == LevelType::Integer => LevelType::Float,
            Some(_) => LevelType::Text,
            None => levels::level_type(&column.levels, stats.seen),
        };
        let lacks_events = !request.event_values().is_empty()
            && !column.levels.iter().any(|own| request.is_event(own));
        if column.role == Role::Event
            && request.schema.is_none()
            && stats.n_rows > 0
            && lacks_events
        {
            let words: Vec<_> = column.levels.iter().take(8).map(quoted).collect();
            let problem = format!("no row has it; {column} holds {}", words.join(", "));
            return Err(Error::param("--event-value", problem));
        }
        Ok(if had_levels { has_others } else { !column.levels.is_sorted() })
    }

    /// The features of a sparse table that hold codes.
    pub(crate) fn sparse_categorical(&self) -> Result<Vec<u32>> {
        match self.request.schema {
            _ if !self.choice.is_sparse => Ok(Vec::new()),
            Some(schema) => Ok(schema.categorical_features().map(|(idx, _)| idx as u32).collect()),
            None => indices(&self.request.options.types.categorical, "--categorical"),
        }
    }
}
