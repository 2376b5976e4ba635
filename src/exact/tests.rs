//! Each stage of adaptive evaluation, and the values made from them, against independent big integers.

mod big;
mod oracle;
mod scaled;
mod stages;
mod values;
