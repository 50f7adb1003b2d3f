//! The flags for reading tables, generated from the reader's declared options.

use std::marker::PhantomData;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Args, Command, FromArgMatches, Id};
use hedgerow::formats::{self, ReadOptions, TableReader};
use hedgerow::{ParamDoc, ParamSet, Warnings};

pub(crate) type LabelOptions = Flags<formats::LabelOptions>;
pub(crate) type TypeOptions = Flags<formats::TypeOptions>;

#[derive(Args)]
pub(crate) struct TableOptions {
    #[command(flatten)]
    columns: Flags<formats::ColumnOptions>,
    #[command(flatten)]
    text: Flags<formats::TextOptions>,
    #[command(flatten)]
    files: Flags<formats::FileOptions>,
}

impl TableOptions {
    pub(crate) fn reader(
        &self,
        n_threads: usize,
        warnings: &Warnings,
    ) -> hedgerow::Result<TableReader> {
        let reader = TableReader::new().threads(n_threads).warnings(warnings.clone());
        self.files.add_to(self.text.add_to(self.columns.add_to(reader)?)?)
    }
}

/// An option, the option that it requires, and the options that it conflicts with. A config file's
/// setting gives way to a conflicting flag.
const DEPENDENCIES: [(&str, &str, &[&str]); 5] = [
    ("time", "event", &["label", "lower", "upper"]),
    ("event", "time", &["label", "lower", "upper"]),
    ("lower", "upper", &["label"]),
    ("upper", "lower", &["label"]),
    ("page_folder", "memory_limit", &[]),
];
/// `--header` is detected by default, so it is the one switch that also has a negative flag.
const HEADER: [&str; 2] = ["header", "no_header"];

/// The flags that were given from one set of the reader's options, as names and unparsed values.
pub(crate) struct Flags<Set>(Vec<(&'static str, String)>, PhantomData<Set>);

impl<Set> Flags<Set> {
    pub(crate) fn add_to(&self, reader: TableReader) -> hedgerow::Result<TableReader> {
        self.0.iter().try_fold(reader, |reader, (name, text)| reader.option(name, text))
    }
}

fn is_switch(doc: &ParamDoc) -> bool {
    doc.expected == <bool as hedgerow::ParamValue>::expected()
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name.replace('_', "-")).help(help).action(ArgAction::SetTrue)
}

fn flags(doc: &ParamDoc) -> Vec<Arg> {
    let (name, mut own) = (doc.name, flag(doc.name, doc.doc));
    if let Some(&(_, required, conflicts)) = DEPENDENCIES.iter().find(|pair| pair.0 == name) {
        own = own.requires(required).conflicts_with_all(conflicts);
    }
    if name == HEADER[0] {
        return vec![flag(HEADER[1], "The first line is data").conflicts_with(name), own];
    }
    if !is_switch(doc) {
        let check = move |text: &str| match ReadOptions::default().set(name, text) {
            Err(hedgerow::Error::Param { problem, .. }) => Err(problem),
            _ => Ok(text.to_owned()),
        };
        own = own.action(if doc.is_repeatable { ArgAction::Append } else { ArgAction::Set });
        own = own.value_name(doc.value_name).value_parser(check).allow_negative_numbers(true);
    }
    vec![own]
}

impl<Set: ParamSet> Args for Flags<Set> {
    fn group_id() -> Option<Id> {
        std::any::type_name::<Set>().rsplit("::").next().map(Id::from)
    }

    fn augment_args(command: Command) -> Command {
        let flags: Vec<Arg> = Set::docs().iter().flat_map(flags).collect();
        let group = Self::group_id()
            .map(|id| ArgGroup::new(id).multiple(true).args(flags.iter().map(Arg::get_id)));
        command.next_help_heading(Set::DOC).args(flags).groups(group)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<Set: ParamSet> FromArgMatches for Flags<Set> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for doc in Set::docs() {
            if !is_switch(&doc) {
                given.extend(
                    matches
                        .get_many::<String>(doc.name)
                        .into_iter()
                        .flatten()
                        .map(|text| (doc.name, text.clone())),
                );
            } else if matches.get_flag(doc.name)
                || (doc.name == HEADER[0] && matches.get_flag(HEADER[1]))
            {
                given.push((doc.name, matches.get_flag(doc.name).to_string()));
            }
        }
        Ok(Self(given, PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|own| *self = own)
    }
}
