//! Builds HTML and SVG elements.
//!
//! Invariant: tags, attribute names and the style sheet are `&'static str`. Everything else passes
//! through [`Escaped`], so no name from the data can become markup.

use std::fmt::{self, Display, Write};

use crate::text;

/// Elements that have no end tag.
const VOID: [&str; 1] = ["meta"];

/// An element with its attributes and content, already serialised.
#[derive(Clone, Debug)]
#[must_use]
pub(crate) struct Element {
    tag: &'static str,
    attributes: String,
    content: String,
}

pub(crate) fn element(tag: &'static str) -> Element {
    Element { tag, attributes: String::new(), content: String::new() }
}

pub(crate) fn style_sheet(css: &'static str) -> Element {
    Element { content: css.to_owned(), ..element("style") }
}

impl Element {
    pub(crate) fn set(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes += &format!(" {name}=\"{}\"", Escaped(&value.to_string()));
        self
    }

    pub(crate) fn class(self, class: impl Display) -> Self {
        self.set("class", class)
    }

    pub(crate) fn text(mut self, text: impl Display) -> Self {
        self.content += &Escaped(&text.to_string()).to_string();
        self
    }

    pub(crate) fn child(mut self, child: Self) -> Self {
        self.content += &child.to_string();
        self
    }

    pub(crate) fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// Adds a tooltip to an SVG element.
    pub(crate) fn tooltip(self, text: impl Display) -> Self {
        self.child(element("title").text(text))
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tag, attributes, content } = self;
        write!(out, "<{tag}{attributes}>")?;
        if VOID.contains(tag) { Ok(()) } else { write!(out, "{content}</{tag}>") }
    }
}

/// Displays text with the escapes that it needs between tags or in a quoted attribute.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::visible(self.0).try_for_each(|c| match c {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            _ => out.write_char(c),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_content_and_in_attributes() {
        let cases = [
            ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
            ("\" onload=\"x", "&quot; onload=&quot;x"),
            ("a&amp;b", "a&amp;amp;b"),
            ("x<1", "x&lt;1"),
            ("größe 'q'", "größe 'q'"),
            ("a\0\n\u{1b}b", "a\\u{0}\\n\\u{1b}b"),
            ("\u{202e}txt\u{2066}\u{200f}", "\\u{202e}txt\\u{2066}\\u{200f}"),
        ];
        for (given, shown) in cases {
            let html = element("p").set("id", given).text(given).to_string();
            assert_eq!(html, format!("<p id=\"{shown}\">{shown}</p>"));
        }
    }
}
