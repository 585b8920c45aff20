//! The integration tests of `ops`, in one binary.

mod fuzz;
