//! The [`Number`] that records operations in place of computing them.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::op::Op;
use crate::math::Number;

pub(super) type Recording = RefCell<Vec<Op>>;

/// A number in a formula that is being recorded.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a>(Value<'a, f32>);

/// The outcome of comparing two [`Term`]s.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a>(Value<'a, bool>);

#[derive(Clone, Copy, Debug)]
enum Value<'a, T> {
    Known(T),
    /// The result of the operation at this position.
    Recorded(&'a Recording, usize),
}

impl<'a, T> Value<'a, T> {
    fn record(op: Op, recording: &'a Recording) -> Self {
        let mut ops = recording.borrow_mut();
        ops.push(op);
        Self::Recorded(recording, ops.len() - 1)
    }
}

impl<'a> Term<'a> {
    pub(super) fn of(op: Op, recording: &'a Recording) -> Self {
        Self(Value::record(op, recording))
    }

    pub(super) fn place_in(self, recording: &'a Recording) -> usize {
        match self.0 {
            Value::Known(value) => Self::of(Op::Constant(value), recording).place_in(recording),
            Value::Recorded(_, place) => place,
        }
    }

    fn apply(self, op: fn(usize) -> Op, compute: fn(f32) -> f32) -> Self {
        match self.0 {
            Value::Known(value) => compute(value).into(),
            Value::Recorded(recording, place) => Self::of(op(place), recording),
        }
    }

    fn combine<T>(
        self,
        other: Self,
        op: fn(usize, usize) -> Op,
        compute: fn(f32, f32) -> T,
    ) -> Value<'a, T> {
        match (self.0, other.0) {
            (Value::Known(a), Value::Known(b)) => Value::Known(compute(a, b)),
            (Value::Recorded(ops, _), _) | (_, Value::Recorded(ops, _)) => {
                Value::record(op(self.place_in(ops), other.place_in(ops)), ops)
            }
        }
    }
}

impl From<f32> for Term<'_> {
    fn from(value: f32) -> Self {
        Self(Value::Known(value))
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Op::Neg, f32::neg)
    }
}

macro_rules! impl_operators {
    ($($name:ident::$method:ident),*) => {$(
        impl<T: Into<Self>> $name<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(self.combine(other.into(), Op::$name, <f32 as $name>::$method))
            }
        }
    )*};
}

impl_operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<'a> Number for Term<'a> {
    type Condition = Condition<'a>;

    fn is_below(self, other: impl Into<Self>) -> Condition<'a> {
        Condition(self.combine(other.into(), Op::Below, |a, b| a < b))
    }

    fn equals(self, other: impl Into<Self>) -> Condition<'a> {
        Condition(self.combine(other.into(), Op::Equal, |a, b| a == b))
    }

    fn select(condition: Condition<'a>, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        let (then, otherwise) = (then.into(), otherwise.into());
        match condition.0 {
            Value::Known(true) => then,
            Value::Known(false) => otherwise,
            Value::Recorded(ops, place) => {
                Self::of(Op::Select(place, then.place_in(ops), otherwise.place_in(ops)), ops)
            }
        }
    }

    fn two_to_the_low_bits(self) -> Self {
        self.apply(Op::TwoToTheLowBits, f32::two_to_the_low_bits)
    }
}
