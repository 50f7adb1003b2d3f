//! The Graphviz dump: a graph for each tree, in which the way that a missing value takes is blue.

use std::fmt::{self, Write};

use super::nodes::{Body, Node};
use super::spelling;

/// Graphviz refuses a very wide node and a very long string, so a long label is a sum of lines. A
/// line ends at the first comma past this many characters, or else at twice as many.
const LINE_CHARS: usize = 400;

pub(super) fn tree(nodes: &[Node<'_>], out: &mut String) -> fmt::Result {
    out.push_str("digraph {\n    graph [ rankdir=TB ]\n");
    for Node { id, body, statistics, .. } in nodes {
        write!(out, "\n    {id} [ label=\"")?;
        push_escaped(&body.label(), out);
        for &(name, value) in statistics {
            write!(out, "\n{name}={}", spelling::full(value))?;
        }
        out.push_str("\" ]\n");
        let Body::Split(question) = body else { continue };
        for child in question.children {
            let answer = if child == question.yes { "yes" } else { "no" };
            let (note, color) =
                if child == question.missing { (", missing", "#0000FF") } else { ("", "#FF0000") };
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
            // Graphviz reads HTML's entities even in plain labels.
            '&' => out.push_str("&amp;"),
            _ => out.push(c),
        }
    }
}
