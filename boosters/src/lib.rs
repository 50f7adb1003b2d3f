//! hedgerow's boosters and their predictors. Linking this crate registers them; it exports nothing.

mod gbtree;
