//! `hedgerow plugins`: lists plugins and parameters, entirely from their own declarations.

use std::io;

use clap::Args;
use hedgerow::plugin::Capability;
use hedgerow::{ParamDoc, PluginDoc, all_plugins, closest_name, general_params};

use crate::console::{print_line, print_table};
use crate::error::{CliError, CliResult};

/// The argument that shows the parameters which belong to no plugin.
const GENERAL: &str = "general";

const EXAMPLES: &str = "\
Examples:
  hedgerow plugins
  hedgerow plugins binary:logistic
  hedgerow plugins max_depth";

/// List the objectives, metrics and other plugins of this build, and their parameters
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Plugins {
    /// A plugin or a parameter to describe, or "general" for the parameters of every job
    name: Option<String>,
}

impl Plugins {
    pub(crate) fn run(self) -> CliResult {
        let plugins = all_plugins();
        let Some(name) = self.name.as_deref() else { return Ok(list(&plugins)?) };
        if name == GENERAL {
            return Ok(general_params().iter().try_for_each(describe_param)?);
        }
        let mut named = plugins.iter().filter(|plugin| plugin.name == name).peekable();
        if named.peek().is_some() {
            return Ok(named.try_for_each(describe_plugin)?);
        }
        let mut params = general_params();
        params.extend(plugins.iter().flat_map(|plugin| plugin.params.clone()));
        // Plugins may share a parameter's name and still differ in its default or meaning.
        let mut variants: Vec<&ParamDoc> = Vec::new();
        for param in params.iter().filter(|param| param.spellings().any(|own| own == name)) {
            if !variants.contains(&param) {
                variants.push(param);
            }
        }
        if !variants.is_empty() {
            return Ok(variants
                .into_iter()
                .try_for_each(|param| describe_param_and_readers(param, &plugins))?);
        }
        let names = plugins.iter().map(|plugin| plugin.name);
        let advice = match closest_name(name, names.chain(params.iter().map(|param| param.name))) {
            Some(closest) => format!("the closest is {closest:?}"),
            None => "`hedgerow plugins` lists them".to_owned(),
        };
        Err(CliError::Usage(format!("no plugin or parameter {name:?} in this build; {advice}")))
    }
}

fn list(plugins: &[PluginDoc]) -> io::Result<()> {
    for same_kind in plugins.chunk_by(|a, b| a.kind == b.kind) {
        print_line(format_args!("{}s ({}=NAME)", same_kind[0].kind, same_kind[0].chosen_by))?;
        let row = |plugin: &PluginDoc| [plugin.name, first_sentence(plugin.doc)].map(String::from);
        print_table(2, &same_kind.iter().map(row).collect::<Vec<_>>())?;
        print_line("")?;
    }
    print_line(format_args!(
        "`hedgerow plugins NAME` shows the parameters of one, or the {GENERAL} ones."
    ))
}

fn describe_plugin(plugin: &PluginDoc) -> io::Result<()> {
    print_line(format_args!("{}={}", plugin.chosen_by, plugin.name))?;
    print_line(format_args!("    {}", plugin.doc))?;
    if let Some(supported) = plugin.capabilities {
        for (heading, is_supported) in [("Supports", true), ("Does not support", false)] {
            let listed = Capability::ALL.iter().filter(|&&c| supported.contains(c) == is_supported);
            let names: Vec<_> = listed.map(|capability| capability.name()).collect();
            if !names.is_empty() {
                print_line(format_args!("    {heading}: {}.", names.join(", ")))?;
            }
        }
    }
    print_line("")?;
    plugin.params.iter().try_for_each(describe_param)
}

fn describe_param(param: &ParamDoc) -> io::Result<()> {
    let spellings = param.spellings().collect::<Vec<_>>().join(", ");
    match param.default.as_str() {
        "" => print_line(format_args!("{spellings}: {}", param.expected))?,
        default => print_line(format_args!("{spellings}: {}; default {default}", param.expected))?,
    }
    print_line(format_args!("    {}", param.doc))
}

/// Prints a parameter, and the plugins that read it.
fn describe_param_and_readers(param: &ParamDoc, plugins: &[PluginDoc]) -> io::Result<()> {
    describe_param(param)?;
    let readers = plugins.iter().filter(|plugin| plugin.params.contains(param));
    let names: Vec<_> = readers.map(|plugin| plugin.name).collect();
    if names.is_empty() {
        Ok(())
    } else {
        print_line(format_args!("    Read by {}.", names.join(", ")))
    }
}

fn first_sentence(text: &str) -> &str {
    text.find(". ").map_or(text, |end| &text[..=end])
}
