//! `hedgerow dump`: writes a model's trees or coefficients as text, JSON or Graphviz.

use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use hedgerow::formats::dump::{self, FeatureMap, Format};
use hedgerow::{Model, files};

use crate::error::CliResult;
use crate::outputs::{self, Kind};

const EXAMPLES: &str = "\
Examples:
  hedgerow dump penguins.hedgerow --stats --category-names
  hedgerow dump xgboost.ubj --feature-map featmap.txt -o trees.json
  hedgerow dump penguins.hedgerow --tree 0 --format dot | dot -Tsvg > tree.svg";

/// Write out a model's trees or coefficients as text, JSON or Graphviz, for people to read
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Dump {
    /// A model file
    model: PathBuf,
    /// Where to write, in place of standard output
    #[arg(short = 'o', value_name = "FILE")]
    file: Option<PathBuf>,
    /// By default, json if FILE ends in .json, dot if in .dot or .gv, and otherwise text
    #[arg(long)]
    format: Option<DumpFormat>,
    /// Show each split's gain and each node's cover
    #[arg(long, alias = "with-stats")]
    stats: bool,
    /// Show categories by name, not by code
    #[arg(long)]
    category_names: bool,
    /// Name the features from this file. Each line has a position from 0, a name and a type: q,
    /// float, int, i (present or not) or c (categorical)
    #[arg(long, alias = "fmap", value_name = "FILE")]
    feature_map: Option<PathBuf>,
    /// Only the tree at this position, from 0
    #[arg(long, value_name = "N")]
    tree: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DumpFormat {
    /// A line for each node
    Text,
    /// An array of trees, each of nested nodes
    Json,
    /// A Graphviz graph for each tree
    Dot,
}

impl Dump {
    pub(crate) fn run(self) -> CliResult {
        if let Some(path) = &self.file {
            outputs::check(path, Kind::Dump, self.feature_map.iter().chain([&self.model]))?;
        }
        let model = Model::load(&self.model)?;
        let map = self.feature_map.as_ref().map(FeatureMap::read).transpose()?;
        let mut dump = dump::Dump::new(&model)
            .format(self.format())
            .statistics(self.stats)
            .category_names(self.category_names);
        if let Some(map) = &map {
            dump = dump.feature_map(map);
        }
        if let Some(tree_idx) = self.tree.map(|idx| idx as usize) {
            dump = dump.trees(tree_idx..tree_idx.saturating_add(1));
        }
        match &self.file {
            Some(path) => files::write_atomically(path, |out| dump.write(out))?,
            None => dump.write(&mut io::stdout().lock())?,
        }
        Ok(())
    }

    fn format(&self) -> Format {
        let extension = self.file.as_deref().and_then(Path::extension).unwrap_or_default();
        match (self.format, extension.to_ascii_lowercase().to_str()) {
            (Some(DumpFormat::Json), _) | (None, Some("json")) => Format::Json,
            (Some(DumpFormat::Dot), _) | (None, Some("dot" | "gv")) => Format::Dot,
            _ => Format::Text,
        }
    }
}
