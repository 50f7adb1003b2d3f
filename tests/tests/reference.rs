//! `docs/parameters.md` is made from the plugins' own declarations, and must keep up with them.

use hedgerow::{ParamDoc, PluginDoc, all_plugins, general_params};

/// Cargo runs tests in their package's folder.
const PAGE: &str = "../docs/parameters.md";
const REWRITE: &str = "HEDGEROW_REWRITE_DOCS";
const COMMAND: &str = "cargo test -p hedgerow-tests reference::";

#[test]
fn the_parameter_reference_is_up_to_date() {
    let page = page();
    if std::env::var_os(REWRITE).is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let saved = std::fs::read_to_string(PAGE).unwrap_or_default();
    // By line, since a checkout may have changed the line endings.
    assert!(saved.lines().eq(page.lines()), "{PAGE} is stale; run `{REWRITE}=1 {COMMAND}`");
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
        format!("## {}{}s", kind[..1].to_uppercase(), &kind[1..]),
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

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line =
        |cells: [String; N]| format!("| {} |", cells.map(|c| c.replace('|', "\\|")).join(" | "));
    let head = [line(header.map(String::from)), "|---".repeat(N) + "|"];
    head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

fn code_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(code).collect::<Vec<_>>().join(", ")
}
