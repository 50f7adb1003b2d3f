//! The Graphviz dump: a graph for each tree, in which the way that a missing value takes is blue.

use std::fmt::{self, Write};

use super::nodes::{Body, Node};
use super::spelling;

/// Graphviz refuses a quoted string past 16 KiB, so a long label is a sum of several.
const MAX_PIECE_CHARS: usize = 2000;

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
    for (n_written, c) in label.chars().enumerate() {
        if n_written > 0 && n_written % MAX_PIECE_CHARS == 0 {
            out.push_str("\" + \"");
        }
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            // Graphviz reads HTML's entities even in plain labels.
            '&' => out.push_str("&amp;"),
            _ => out.push(c),
        }
    }
}
