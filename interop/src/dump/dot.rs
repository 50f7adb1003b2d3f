//! The Graphviz dump: a graph for each tree, in which the edge that missing values take is blue.

use std::fmt::{self, Write};

use super::formatting;
use super::nodes::{Node, NodeKind};

/// Graphviz refuses a very wide node and a very long string, so a long label is written as
/// concatenated lines. A line ends at the first comma past this many characters, or else at twice
/// as many.
const LINE_CHARS: usize = 400;

pub(super) fn tree(nodes: &[Node<'_>], out: &mut String) -> fmt::Result {
    out.push_str("digraph {\n    graph [ rankdir=TB ]\n");
    for Node { id, body, statistics, .. } in nodes {
        write!(out, "\n    {id} [ label=\"")?;
        push_escaped(&body.label(formatting::visible), out);
        for &(name, value) in statistics {
            write!(out, "\n{name}={}", formatting::full(value))?;
        }
        out.push_str("\" ]\n");
        let NodeKind::Split(split) = body else { continue };
        for child in split.children {
            let answer = if child == split.yes { "yes" } else { "no" };
            let (note, color) =
                if child == split.missing { (", missing", "#0000FF") } else { ("", "#FF0000") };
            writeln!(out, "    {id} -> {child} [label=\"{answer}{note}\" color=\"{color}\"]")?;
        }
    }
    out.push('}');
    Ok(())
}

fn push_escaped(label: &str, out: &mut String) {
    let mut n_in_line = 0;
    for c in label.chars() {
        if (n_in_line > LINE_CHARS && out.ends_with(',')) || n_in_line == 2 * LINE_CHARS {
            out.push_str("\n\" + \"");
            n_in_line = 0;
        }
        n_in_line += 1;
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            // Graphviz decodes HTML entities even in plain labels.
            '&' => out.push_str("&amp;"),
            _ => out.push(c),
        }
    }
}
