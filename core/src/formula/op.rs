//! The operations that formulas are made of.

/// One operation on 32-bit floats. Its operands are the positions of earlier operations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// As [`Inputs::margin`](super::Inputs::margin).
    Margin,
    /// As [`Inputs::label`](super::Inputs::label).
    Label,
    /// As [`Inputs::output`](super::Inputs::output).
    Output,
    /// A number that is the same for every row.
    Constant(f32),
    /// `-a`.
    Neg(usize),
    /// `a + b`.
    Add(usize, usize),
    /// `a - b`.
    Sub(usize, usize),
    /// `a * b`.
    Mul(usize, usize),
    /// `a / b`.
    Div(usize, usize),
    /// The condition `a < b`.
    Below(usize, usize),
    /// The condition `a == b`.
    Equal(usize, usize),
    /// The second operand if the first holds, and otherwise the third.
    Select(usize, usize, usize),
    /// The float whose bits are those of 1, plus the operand's shifted left by 23.
    TwoToTheLowBits(usize),
    /// As [`Inputs::max_over_outputs`](super::Inputs::max_over_outputs).
    MaxOverOutputs(usize),
    /// As [`Inputs::sum_over_outputs`](super::Inputs::sum_over_outputs).
    SumOverOutputs(usize),
}
