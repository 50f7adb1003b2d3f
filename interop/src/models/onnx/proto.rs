//! The subset of ONNX's Protocol Buffers schema that the export uses.

use prost::Message;

/// The domain of ONNX's operators for classical machine learning, such as tree ensembles.
pub(super) const ML_DOMAIN: &str = "ai.onnx.ml";

/// Values of ONNX's `TensorProto.DataType`.
pub(super) const FLOAT: i32 = 1;
pub(super) const INT64: i32 = 7;
pub(super) const STRING: i32 = 8;
pub(super) const BOOL: i32 = 9;
pub(super) const DOUBLE: i32 = 11;

#[derive(Message)]
pub(super) struct Model {
    #[prost(int64, tag = 1)]
    pub(super) ir_version: i64,
    #[prost(string, tag = 2)]
    pub(super) producer_name: String,
    #[prost(message, required, tag = 7)]
    pub(super) graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub(super) opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub(super) metadata_props: Vec<Property>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub(super) domain: String,
    #[prost(int64, tag = 2)]
    pub(super) version: i64,
}

#[derive(Message)]
pub(super) struct Property {
    #[prost(string, required, tag = 1)]
    pub(super) key: String,
    #[prost(bytes = "vec", required, tag = 2)]
    pub(super) value: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub(super) node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub(super) name: String,
    #[prost(message, repeated, tag = 5)]
    pub(super) initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub(super) input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub(super) output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub(super) input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub(super) output: Vec<String>,
    #[prost(string, tag = 4)]
    pub(super) op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub(super) attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub(super) domain: String,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(float, repeated, tag = 7)]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = 9)]
    strings: Vec<String>,
    /// ONNX's `AttributeType`, which says which of the fields above holds the value.
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub(super) fn int(name: &str, value: i64) -> Self {
        Self { name: name.into(), i: Some(value), kind: 2, ..Self::default() }
    }

    pub(super) fn of_floats(name: &str, floats: Vec<f32>) -> Self {
        Self { name: name.into(), floats, kind: 6, ..Self::default() }
    }

    pub(super) fn of_ints(name: &str, ints: Vec<i64>) -> Self {
        Self { name: name.into(), ints, kind: 7, ..Self::default() }
    }

    pub(super) fn of_strings(name: &str, strings: Vec<String>) -> Self {
        Self { name: name.into(), strings, kind: 8, ..Self::default() }
    }
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub(super) dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub(super) data_type: i32,
    #[prost(float, repeated, tag = 4)]
    pub(super) float_data: Vec<f32>,
    /// ONNX stores booleans in this field too.
    #[prost(int32, repeated, tag = 5)]
    pub(super) int32_data: Vec<i32>,
    #[prost(string, repeated, tag = 6)]
    pub(super) string_data: Vec<String>,
    #[prost(int64, repeated, tag = 7)]
    pub(super) int64_data: Vec<i64>,
    #[prost(string, tag = 8)]
    pub(super) name: String,
    #[prost(double, repeated, tag = 10)]
    pub(super) double_data: Vec<f64>,
}

#[derive(Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    value_type: Type,
}

impl ValueInfo {
    /// A matrix with any number of rows.
    pub(super) fn rows(name: &str, n_columns: usize, elem_type: i32) -> Self {
        let rows = Dimension { dim_value: None, dim_param: Some("rows".into()) };
        let columns = Dimension { dim_value: Some(n_columns as i64), dim_param: None };
        let tensor_type = TensorType { elem_type, shape: Shape { dim: vec![rows, columns] } };
        Self { name: name.into(), value_type: Type { tensor_type } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = 1)]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    dim_param: Option<String>,
}
