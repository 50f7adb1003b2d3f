//! `docs/parameters.md` and the table of capabilities in `docs/plugins.md` are generated from the
//! plugins' own declarations, and must keep up with them.

use hedgerow::plugin::Capability;
use hedgerow::{ParamDoc, PluginDoc, all_plugins, general_params};

/// Cargo runs tests in their package's folder.
const PARAMETERS: &str = "../docs/parameters.md";
const GUIDE: &str = "../docs/plugins.md";
const REWRITE: &str = "HEDGEROW_REWRITE_DOCS";
const COMMAND: &str = "cargo test -p hedgerow-tests reference::";

#[test]
fn the_parameter_reference_is_up_to_date() {
    assert_up_to_date(PARAMETERS, &page());
}

#[test]
fn the_table_of_capabilities_is_up_to_date() {
    let (start, end) =
        ("<!-- Generated table: capabilities -->", "<!-- End of generated table -->");
    let guide = std::fs::read_to_string(GUIDE).unwrap();
    let (before, rest) = guide.split_once(start).unwrap();
    let (_, after) = rest.split_once(end).unwrap();
    assert_up_to_date(GUIDE, &format!("{before}{start}\n\n{}\n\n{end}{after}", capabilities()));
}

fn assert_up_to_date(path: &str, text: &str) {
    if std::env::var_os(REWRITE).is_some() {
        std::fs::write(path, text).unwrap();
    }
    let saved = std::fs::read_to_string(path).unwrap_or_default();
    // By line, since a checkout may have changed the line endings.
    assert!(saved.lines().eq(text.lines()), "{path} is stale; run `{REWRITE}=1 {COMMAND}`");
}

/// A row for each plugin, shared by the names that one plugin is registered under.
fn capabilities() -> String {
    let mut plugins = all_plugins();
    plugins.retain(|plugin| plugin.capabilities.is_some());
    let row = |plugin: &PluginDoc| {
        let names = plugins.iter().filter(|other| other.doc == plugin.doc).map(|other| other.name);
        let supports = |&need| plugin.capabilities.is_some_and(|own| own.contains(need));
        let cells = Capability::ALL.iter().map(|need| if supports(need) { "Yes" } else { "No" });
        let first = [capitalised(plugin.kind), code_list(names)];
        first.into_iter().chain(cells.map(String::from)).collect::<Vec<_>>()
    };
    let mut rows = Vec::new();
    for row in plugins.iter().map(row) {
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    let needs = Capability::ALL.iter().map(|need| capitalised(need.name()));
    table(["Kind".to_owned(), "Plugin".to_owned()].into_iter().chain(needs), rows.into_iter())
}

fn page() -> String {
    let mut blocks = vec![
        format!("<!-- Generated from the plugins' doc comments by `{REWRITE}=1 {COMMAND}` -->"),
        "# Parameters".to_owned(),
        "Every plugin of the default build, and the parameters that it reads. \
         `hedgerow plugins NAME` shows the same for any build."
            .to_owned(),
        "## General".to_owned(),
    ];
    let general = general_params();
    blocks.push(table(["Parameter", "Default", "Values", "Meaning"], general.iter().map(cells)));
    for plugins in all_plugins().chunk_by(|a, b| a.kind == b.kind) {
        blocks.extend(section(plugins));
    }
    blocks.join("\n\n") + "\n"
}

/// The plugins of one kind, and then their parameters, a shared one once.
fn section(plugins: &[PluginDoc]) -> Vec<String> {
    let (kind, chosen_by) = (plugins[0].kind, plugins[0].chosen_by);
    let mut blocks = vec![
        format!("## {}s", capitalised(kind)),
        table(
            [&code(chosen_by), "What it does"],
            plugins.iter().map(|p| [code(p.name), p.doc.into()]),
        ),
    ];
    let mut params: Vec<&ParamDoc> = Vec::new();
    for param in plugins.iter().flat_map(|plugin| &plugin.params) {
        if !params.contains(&param) {
            params.push(param);
        }
    }
    params.sort_by_key(|param| param.name);
    let row = |param: &&ParamDoc| {
        let readers = plugins.iter().filter(|plugin| plugin.params.contains(param));
        let [name, default, values, meaning] = cells(param);
        [name, default, values, meaning, code_list(readers.map(|plugin| plugin.name))]
    };
    if !params.is_empty() {
        let header = ["Parameter", "Default", "Values", "Meaning", "Read by"];
        blocks.push(table(header, params.iter().map(row)));
    }
    blocks
}

fn cells(param: &ParamDoc) -> [String; 4] {
    let default = if param.default.is_empty() { String::new() } else { code(&param.default) };
    [code_list(param.spellings()), default, param.expected.clone(), param.doc.to_owned()]
}

fn table(
    header: impl IntoIterator<Item = impl ToString>,
    rows: impl Iterator<Item = impl AsRef<[String]>>,
) -> String {
    let line = |cells: &[String]| {
        let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
        format!("| {} |", cells.join(" | "))
    };
    let header: Vec<_> = header.into_iter().map(|cell| cell.to_string()).collect();
    let head = [line(&header), "|---".repeat(header.len()) + "|"];
    head.into_iter().chain(rows.map(|row| line(row.as_ref()))).collect::<Vec<_>>().join("\n")
}

fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

fn code_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(code).collect::<Vec<_>>().join(", ")
}
