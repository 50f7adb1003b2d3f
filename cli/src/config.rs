//! `--config FILE`: reads a command's arguments from a TOML file.
//!
//! The file's keys are the command's own long options, so there is no second list to maintain. They
//! become arguments placed before the user's, and clap parses both together.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use hedgerow::{Error, Params};
use toml::{Table, Value};

use crate::error::CliResult;
use crate::{console, setup};

const DATA: &str = "data";
const PARAMS: &str = "params";

/// Returns `args` with the contents of their `--config` file, if any, inserted as arguments.
pub(crate) fn expand(program: Command, mut args: Vec<OsString>) -> CliResult<Vec<OsString>> {
    // This parse only looks for `--config`. The real parse reports any errors.
    let mut lenient = program.ignore_errors(true);
    let Ok(matches) = lenient.try_get_matches_from_mut(&args) else { return Ok(args) };
    let Some((name, given)) = matches.subcommand() else { return Ok(args) };
    let takes_config =
        |command: &&Command| command.get_arguments().any(|arg| arg.get_long() == Some("config"));
    let commands: Vec<&Command> = lenient.get_subcommands().filter(takes_config).collect();
    let Some(command) = commands.iter().find(|command| command.get_name() == name) else {
        return Ok(args);
    };
    let Some(path) = given.get_one::<PathBuf>("config") else { return Ok(args) };
    let arguments: Vec<PathBuf> =
        given.get_many("arguments").into_iter().flatten().cloned().collect();
    let (paths, params) = setup::paths_and_params(&arguments);
    let params = hedgerow::with_current_spellings(&params)?;
    let invocation =
        Invocation { command, commands: &commands, given, has_data: !paths.is_empty(), params };
    let added = std::fs::read_to_string(path)
        .map_err(Error::from)
        .and_then(|text| invocation.arguments(&parse(&text)?))
        .map_err(|error| error.in_file(path))?;
    // The program has no options of its own, so its command comes right after its name.
    args.splice(2..2, added.into_iter().map(OsString::from));
    Ok(args)
}

fn parse(text: &str) -> hedgerow::Result<Table> {
    text.parse().map_err(|error: toml::de::Error| {
        let before = text.as_bytes().iter().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|&&byte| byte == b'\n').count();
        Error::data(format!(
            "line {line}: {}. The file must be TOML; `hedgerow run` takes XGBoost's old config files",
            error.message()
        ))
    })
}

/// A subcommand, and the arguments that the user typed for it.
struct Invocation<'a> {
    command: &'a Command,
    /// Every subcommand that has `--config`.
    commands: &'a [&'a Command],
    given: &'a ArgMatches,
    has_data: bool,
    params: Params,
}

impl Invocation<'_> {
    /// The arguments for the file's settings, except those that the command line overrides.
    fn arguments(&self, table: &Table) -> hedgerow::Result<Vec<String>> {
        let mut arguments = Vec::new();
        for (key, value) in table {
            match (key.as_str(), value, option_of(self.command, key)) {
                (DATA, ..) if self.has_data => {}
                (DATA, ..) => arguments.extend(items(key, value)?),
                (PARAMS, Value::Table(params), _) => {
                    for (name, value) in params {
                        arguments.extend(self.param(name, value)?);
                    }
                }
                (_, _, Some(option)) if self.overrides(option) => {}
                (_, _, Some(option)) => arguments.extend(option_arguments(option, key, value)?),
                _ if self.commands.iter().any(|other| option_of(other, key).is_some()) => {
                    let command = self.command.get_name();
                    console::warn(&format!("the config file's {key} is unused by {command}"));
                }
                _ => arguments.extend(self.param(key, value)?),
            }
        }
        Ok(arguments)
    }

    /// Whether the command line has this option, or one that conflicts with it.
    fn overrides(&self, option: &Arg) -> bool {
        let rules_out = |a: &Arg, b: &Arg| self.command.get_arg_conflicts_with(a).contains(&b);
        self.command.get_arguments().any(|other| {
            self.given.value_source(other.get_id().as_str()) == Some(ValueSource::CommandLine)
                && (other == option || rules_out(other, option) || rules_out(option, other))
        })
    }

    /// `name=value`, unless the command line gives that parameter under any spelling.
    fn param(&self, name: &str, value: &Value) -> hedgerow::Result<Option<String>> {
        let value = text_of(name, value)?;
        if let Err(unknown) = hedgerow::check_param_names(&Params::new().set(name, &value)) {
            let options = self.command.get_arguments().filter_map(Arg::get_long).chain([DATA]);
            let spellings = hedgerow::param_spellings().into_iter().flatten();
            let closest = hedgerow::closest_name(name, options.chain(spellings));
            let advise =
                |closest| Error::param(name, format!("not known; the closest is {closest}"));
            return Err(closest.filter(|&closest| closest != name).map_or(unknown, advise));
        }
        let argument = format!("{name}={value}");
        let name = name.strip_prefix("bst:").unwrap_or(name);
        let mut spellings =
            hedgerow::param_spellings().into_iter().filter(|all| all.contains(&name)).flatten();
        let is_given = |spelling| self.params.get(spelling).is_some();
        Ok((!is_given(name) && !spellings.any(is_given)).then_some(argument))
    }
}

fn option_of<'a>(command: &'a Command, key: &str) -> Option<&'a Arg> {
    let long = key.replace('_', "-");
    let is_setting = !matches!(key, "config" | "help");
    command.get_arguments().find(|arg| is_setting && arg.get_long() == Some(&long))
}

fn option_arguments(option: &Arg, key: &str, value: &Value) -> hedgerow::Result<Vec<String>> {
    let flag = format!("--{}", option.get_long().unwrap_or_default());
    // An option whose value may be left out, as that of `--auto` may, is a switch too.
    let is_switch = option.is_require_equals_set() && value.is_bool();
    match (option.get_action().takes_values() && !is_switch, value) {
        (true, _) => Ok(items(key, value)?.iter().map(|item| format!("{flag}={item}")).collect()),
        (false, Value::Boolean(is_on)) => Ok(is_on.then_some(flag).into_iter().collect()),
        (false, _) => Err(Error::param(key, "expected true or false")),
    }
}

/// An array's items as text, or a single value as a list of one.
fn items(key: &str, value: &Value) -> hedgerow::Result<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| text_of(key, item)).collect()
}

/// A TOML value as it would be typed on the command line.
fn text_of(key: &str, value: &Value) -> hedgerow::Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(is_on) => is_on.to_string(),
        Value::Datetime(date) => date.to_string(),
        Value::Array(_) => format!("[{}]", items(key, value)?.join(",")),
        Value::Table(_) => {
            return Err(Error::param(key, format!("got a table; only [{PARAMS}] can be one")));
        }
    })
}
