//! Each stage of adaptive evaluation, and the values made from them, against independent big integers.

mod oracle;
mod scaled;
mod stages;
mod values;
