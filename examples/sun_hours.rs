//! Hours of sun on a city's roofs, on the shortest day of the year.
//!
//! `cargo run --release --example sun_hours`

use bulkcast::{ExposureQuery, Scene};

/// The city has this many buildings along each side.
const SIDE: u32 = 6;
/// From one building to the next, in metres. Each is 20 m wide.
const BLOCK: f64 = 30.0;
const LATITUDE: f64 = 48.0_f64.to_radians();
const DECLINATION: f64 = -23.44_f64.to_radians();
const STEPS_AN_HOUR: u32 = 12;

/// The direction to the sun at this solar time: east, north and up.
fn sun(hour: f64) -> [f64; 3] {
    let (west, south) = (15.0 * (hour - 12.0)).to_radians().sin_cos();
    let (polar, equatorial) = DECLINATION.sin_cos();
    let (sin, cos) = LATITUDE.sin_cos();
    let south = equatorial * south;
    [-equatorial * west, polar * cos - south * sin, polar * sin + south * cos]
}

fn main() -> bulkcast::Result<()> {
    let (mut mins, mut maxs) = (Vec::new(), Vec::new());
    let mut samples = Vec::new();
    for building in 0..SIDE * SIDE {
        let [x, y] = [building % SIDE, building / SIDE].map(|at| BLOCK * f64::from(at));
        let height = f64::from(10 + building * building * 7 % 41);
        mins.push([x, y, 0.0]);
        maxs.push([x + 20.0, y + 20.0, height]);
        // A sample in the middle of each square metre, exactly on the roof.
        for at in 0..400 {
            samples.push([x + f64::from(at % 20) + 0.5, y + f64::from(at / 20) + 0.5, height]);
        }
    }
    let city = Scene::boxes(&mins, &maxs)?;

    let day =
        (0..24 * STEPS_AN_HOUR).map(|step| sun((f64::from(step) + 0.5) / f64::from(STEPS_AN_HOUR)));
    let day: Vec<_> = day.filter(|direction| direction[2] > 0.0).collect();
    // The rays pass through the roofs that they start on, so they need no offset.
    let light = city.exposure(&ExposureQuery::directions(&samples, &day))?;
    let mean = |roof: &[u32]| f64::from(roof.iter().sum::<u32>()) / f64::from(400 * STEPS_AN_HOUR);
    let hours: Vec<_> = light.counts().chunks(400).map(mean).collect();

    println!("Each roof's height and mean hours of sun, with north at the top:\n");
    let cells: Vec<_> = maxs
        .iter()
        .zip(&hours)
        .map(|(max, hours)| format!("{:>4} m {hours:.1} h", max[2]))
        .collect();
    for street in cells.chunks(SIDE as usize).rev() {
        println!("{}", street.join(" "));
    }
    Ok(())
}
