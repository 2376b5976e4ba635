//! The flags that make segments, rays or moves of a table of points.

use bulkcast::Precision;
use clap::Args;

use crate::options::numbers;
use crate::vector::{Vec3, add_scaled};

#[derive(Args, Clone, Copy)]
#[group(multiple = false)]
pub struct Ends {
    /// The table is of points, x y z: go from this point to each
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    pub from: Option<Vec3>,
    /// The table is of points: go from each to this point
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    pub to: Option<Vec3>,
    /// The table is of points: go from each along this vector
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    pub direction: Option<Vec3>,
}

impl Ends {
    pub fn are_given(self) -> bool {
        self.from.or(self.to).or(self.direction).is_some()
    }

    /// That of the rows, where the table has this one.
    pub fn precision(self, of_table: Precision) -> Precision {
        if self.are_given() { Precision::F64 } else { of_table }
    }

    /// Where the move of a `point` starts and where it is bound.
    pub fn of_move(self, point: Vec3) -> [Vec3; 2] {
        let moved = self.direction.map(|direction| add_scaled(point, direction, 1.0));
        [self.from.unwrap_or(point), self.to.or(moved).unwrap_or(point)]
    }
}
