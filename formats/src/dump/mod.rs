//! Models as text, JSON and Graphviz, for people to read.
