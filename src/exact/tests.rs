//! Each rung of the ladder, and the values made from it, against independent big integers.

mod oracle;
mod rungs;
mod scaled;
mod values;
