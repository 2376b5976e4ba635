"""The hours of sun on a city's walls, roofs and ground on one day. It needs pvlib.

Usage: python python/examples/city_shade.py [CITY.ply]
"""

import sys

import generated
import numpy as np
import pandas as pd
import pictures
import pvlib

import bulkcast

scene = bulkcast.Scene.load(sys.argv[1]) if sys.argv[1:] else bulkcast.Scene([generated.city()])

times = pd.date_range("2026-03-20", periods=24 * 6, freq="10min", tz="Europe/Amsterdam")
sky = pvlib.solarposition.get_solarposition(times, 52.01, 4.36).query("apparent_elevation > 0")
sun = bulkcast.directions.from_angles(np.radians(sky.azimuth), np.radians(sky.apparent_elevation))
spots = scene.sample_points(100_000)
hours = scene.exposure(spots.point, sun, weights=1 / 6).total

print(f"{np.mean(hours < 2):.1%} of the area has under 2 of the day's {len(sun) / 6:.1f} hours")
view = pictures.look_at(scene)
light = scene.exposure(view.point[view.hit], sun, weights=1 / 6)
pictures.save("city_shade.png", view, light.total, "hours of sun")
