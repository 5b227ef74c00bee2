"""Whether the training scenes are as harsh as the real recordings, by statistics of their scans."""

from pathlib import Path

import numpy as np

from benchmarks.report import print_table
from socialscene_core.learning.shipped.data.laser.buildings import Building
from socialscene_core.learning.shipped.data.laser.recordings import read_scans
from socialscene_core.learning.shipped.data.laser.scenes import MAX_RANGE, simulate_scene
from socialscene_core.perception.laser.history import ScanWindow
from socialscene_core.perception.laser.preprocessing import ScanPreprocessor
from socialscene_core.perception.laser.segmentation import NO_RETURN

SOURCES = {
    "following": ("following/person_following_outdoor_1.bag", "/scan_base2"),
    "freiburg": ("freiburg/bag", "/scan"),
    "leg_tracker": ("leg_tracker/negative_2.bag", "/left_scan"),
    "mines": ("mines/bag", "/scan"),
    "office": ("office/marine_test.bag", "/scan"),
    "tamu": ("tamu/example5", "/scan"),
    "two_heights": ("two_heights/robair_16-55-12.bag", "/scan"),
    "two_lasers": ("two_lasers/scans_demo.bag", "/front_scan"),
    "wheelchair": ("wheelchair/bag", "/scan"),
    "ydlidar_x4": ("ydlidar_x4/bag", "/scan"),
}
COLUMNS = ("No return", "Holes", "Noise, mm", "Clusters", "Their width, m", "New clusters")
SCENES = 2000
MAX_SCANS = 1500
SURFACE_STEP = 0.1  # m. Beams with a larger step between them are not on one surface.
NEW_DISTANCE = 0.15  # m. A cluster with none this near in the scan before is new.


def measure(window: ScanWindow) -> list[float]:
    """The `COLUMNS`. Holes are the fraction of the beams on surfaces that have no return."""
    scan = window.now.scan
    ranges = scan.ranges[:-1]
    missing = scan.missing[:-1]
    if not len(scan.clusters):
        return [np.nan] * len(COLUMNS)
    steps = np.diff(ranges[~missing])
    is_smooth = np.maximum(np.abs(steps[1:]), np.abs(steps[:-1])) < SURFACE_STEP
    noise = np.abs(np.diff(steps)[is_smooth]).mean() / 2 if is_smooth.any() else np.nan
    before = window.earlier[0]
    earlier = before.pose.points(before.scan.clusters.center)
    distances = np.abs(window.now.pose.points(scan.clusters.center)[:, None] - earlier)
    return [
        missing.mean(),
        missing[ranges < NO_RETURN].mean(),
        1000 * noise,
        len(scan.clusters),
        np.median(scan.clusters.width),
        np.mean(distances.min(axis=1, initial=np.inf) > NEW_DISTANCE),
    ]


def report(folder: Path) -> None:
    rows = []
    for name, (bag, topic) in SOURCES.items():
        preprocessor = ScanPreprocessor()
        scans = read_scans(folder / bag, topic)[:MAX_SCANS]
        values = [measure(preprocessor.update(scan, MAX_RANGE)[0]) for scan in scans]
        rows.append([name, *np.nanmedian(values, axis=0)])
    rng = np.random.default_rng(1000)
    values = [measure(simulate_scene(Building(rng), rng).window) for _ in range(SCENES)]
    rows += [
        [f"Simulated: {percent}th percentile", *np.nanpercentile(values, percent, axis=0)]
        for percent in (5, 50, 95)
    ]
    print_table("Median statistics of a scan", ["Source", *COLUMNS], rows)
