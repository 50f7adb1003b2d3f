//! Parameters: the flat list that users write, and the typed structs that plugins declare.
//!
//! A parameter is declared once, as a documented field of a struct that derives [`ParamSet`].
//! Its default, parsing, range check, aliases and help all come from that field.

mod declaration;
mod list;
mod reader;
mod set;
mod size;
mod value;

pub use declaration::Declaration;
pub use hedgerow_derive::{ParamSet, ParamValue};
pub use list::Params;
pub use reader::{ParamReader, Settings};
pub use set::{ParamDoc, ParamSet};
pub use size::ByteSize;
pub use value::{Names, ParamValue, Repeated};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Warnings;

    #[derive(Debug, PartialEq, ParamValue)]
    enum Shape {
        Round,
        LongAndThin,
    }

    /// A set for tests.
    #[derive(Debug, PartialEq, ParamSet)]
    struct Sample {
        /// A rate.
        #[param(default = 0.3, above = 0, max = 1, alias = "learning_rate")]
        eta: f32,
        /// A shape.
        #[param(default = Shape::Round)]
        shape: Shape,
        /// Some levels.
        #[param(min = 0)]
        levels: Vec<f32>,
        /// A depth.
        depth: Option<u32>,
        /// Some names.
        metric: Names,
    }

    fn read(pairs: &[(&str, &str)]) -> crate::Result<Sample> {
        ParamReader::new(pairs.iter().copied().collect(), Warnings::silent()).read()
    }

    #[test]
    fn values_are_parsed_and_the_rest_keep_their_defaults() {
        let given = [("shape", "long_and_thin"), ("levels", "(1, 2.5,)"), ("depth", "+3")];
        let expected = Sample {
            eta: 0.3,
            shape: Shape::LongAndThin,
            levels: vec![1.0, 2.5],
            depth: Some(3),
            metric: Names::default(),
        };
        assert_eq!(read(&given).unwrap(), expected);
    }

    #[test]
    fn the_last_value_and_the_later_spelling_win_but_names_accumulate() {
        assert_eq!(read(&[("eta", "junk"), ("eta", "1")]).unwrap().eta, 1.0);
        assert_eq!(read(&[("learning_rate", "0.5"), ("eta", "1")]).unwrap().eta, 0.5);
        let sample = read(&[("metric", "b"), ("metric", "['a', 'b']")]).unwrap();
        assert_eq!(*sample.metric, ["b", "a"]);
    }

    #[test]
    fn errors_say_what_arrived_and_what_would_work() {
        let error = |name, value| read(&[(name, value)]).unwrap_err().to_string();
        assert_eq!(
            error("learning_rate", "0"),
            r#"parameter learning_rate: got "0"; expected a number, above 0 and at most 1"#
        );
        assert!(error("eta", "nan").contains("expected a number"));
        assert!(error("shape", "square").ends_with("one of round, long_and_thin"));
        assert!(error("levels", "[1,-1]").ends_with("at least 0"));
        assert!(error("depth", "3.0").contains("whole number"));
    }

    #[test]
    fn a_value_that_skipped_parsing_is_still_checked() {
        assert!(Sample::default().check().is_ok());
        assert!(Sample { eta: f32::NAN, ..Sample::default() }.check().is_err());
    }
}
