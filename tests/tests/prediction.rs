//! Every way to predict gives the bits of a plain walk.
