//! Helpers that add operators and constants to an ONNX graph. Each returns the name of the new
//! value.

use super::proto::{Attribute, FLOAT, Graph, INT64, Node, Tensor};

impl Graph {
    pub(super) fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.apply_with(operator, inputs, Vec::new())
    }

    pub(super) fn apply_with(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attribute: Vec<Attribute>,
    ) -> String {
        let name = format!("{operator}_{}", self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            op_type: operator.into(),
            attribute,
            domain: String::new(),
        });
        name
    }

    /// Calls `edit` on the operator that was added last.
    pub(super) fn amend(&mut self, edit: impl FnOnce(&mut Node)) {
        self.node.last_mut().map(edit);
    }

    /// Exposes `value` under `name`, through an `Identity` operator.
    pub(super) fn rename(&mut self, value: &str, name: &str) {
        self.apply("Identity", &[value]);
        self.amend(|node| node.output = vec![name.into()]);
    }

    pub(super) fn floats(&mut self, shape: &[usize], float_data: Vec<f32>) -> String {
        self.constant(shape, Tensor { data_type: FLOAT, float_data, ..Tensor::default() })
    }

    pub(super) fn float(&mut self, value: f32) -> String {
        self.floats(&[], vec![value])
    }

    pub(super) fn integers(&mut self, shape: &[usize], int64_data: Vec<i64>) -> String {
        self.constant(shape, Tensor { data_type: INT64, int64_data, ..Tensor::default() })
    }

    pub(super) fn cast(&mut self, value: &str, item_type: i32) -> String {
        self.apply_with("Cast", &[value], vec![Attribute::int("to", item_type.into())])
    }

    pub(super) fn constant(&mut self, shape: &[usize], tensor: Tensor) -> String {
        let name = format!("constant_{}", self.initializer.len());
        let dims = shape.iter().map(|&len| len as i64).collect();
        self.initializer.push(Tensor { name: name.clone(), dims, ..tensor });
        name
    }
}
