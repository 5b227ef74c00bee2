"""The camera's figures: the real model on a clip and over DDS, then simulated skeletons."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.report import data_parser, print_table
from socialscene_core.common.geometry import Pose, heading, length, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.groups import TOLERANCES, Score, frame_rates
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.sources.fixed_frame import LEVEL_FROM_OPTICAL
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.perception.camera.depth import DepthImage
from socialscene_core.perception.camera.detector import CameraDetections, CameraDetector, RGBDFrame
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.skeletons import locate_bodies
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from support import clip, four_people
from support.camera import intrinsics_of
from support.camera_rig import CameraRig
from support.simulated_camera import Camera, SimulatedCamera, skeletons_of
from tools.session import Session, keep_to_this_machine

SEED = 8000  # Nothing was tuned on this or on those after it.
MATCH_DISTANCE = 0.5  # metres
AWAY = np.cos(np.radians(45))
SENSORS = {"Laser": ["laser"], "Camera": ["camera"], "Both": ["laser", "camera"]}


def detect(detector: CameraDetector, t: float, color, depth) -> CameraDetections:
    return detector.update(RGBDFrame(t, color, DepthImage(depth), intrinsics_of(color)))


def clip_figures(data: Path) -> None:
    rows = []
    for name, every, follow in (("As a stream", 1, True), ("Every fifth frame, alone", 5, False)):
        detector = CameraDetector()
        found = []
        away = []
        extra = 0
        false = []
        cpu_times = []
        for number, frame in enumerate(clip.frames(data)):
            if number % every:
                continue
            if not follow:
                detector.reset()
            wall = np.full(frame.size[::-1], clip.DISTANCE)
            started = time.process_time()
            bodies = detect(detector, number / clip.RATE, frame, wall).bodies
            if clip.within(number, clip.AT_TABLE):
                cpu_times.append(time.process_time() - started)
                there = clip.at_table(bodies.position, intrinsics_of(frame))
                found.append(there.any())
                away += list(bodies.front[there, 2][:1] > AWAY)
                extra += len(there) - there.any()
            elif clip.within(number, clip.EMPTY):
                false.append(len(bodies.position) > 0)
        counts = (format_fraction(found), format_fraction(away), extra, format_fraction(false))
        rows.append((name, *counts, f"{np.mean(cpu_times) * 1e3:.0f}"))
    columns = ("Found", "Back to the camera", "Extra people", "Empty frames with someone", "CPU ms")
    print_table("The person at the table", ("Frames", *columns), rows)


def format_fraction(flags: list) -> str:
    return f"{sum(flags)} of {len(flags)} ({np.mean(flags):.1%})"


def matched(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the (n, 2) and (m, 2) positions that are the same people."""
    distances = np.minimum(length(first[:, None] - second), MATCH_DISTANCE)
    rows, columns = linear_sum_assignment(distances)
    same = distances[rows, columns] < MATCH_DISTANCE
    return rows[same], columns[same]


def crowd_figures(crowds: clip.CrowdScenes) -> None:
    detector = CameraDetector()
    rng = np.random.default_rng(SEED)
    rows = []
    for count in (2, 3, 4, 5):
        found = []
        extra = 0
        for _ in range(25):
            placements = crowds.random_placements(count, rng)
            detector.reset()
            position = detect(detector, 0.0, *crowds.scene(placements)).bodies.position
            hits = len(matched(position[:, [0, 2]], np.array(placements)[:, 1:])[0])
            found += [k < hits for k in range(count)]
            extra += len(position) - hits
        rows.append((count, format_fraction(found), extra))
    print_table("Several people in a single image", ("People", "Found", "Extra people"), rows)


def node_figures(crowds: clip.CrowdScenes, duration: float = 10.0) -> None:
    placements = [(visitor, -1.6 + 0.8 * visitor, 3.2 + visitor % 2 / 2) for visitor in range(5)]
    rows = []
    keep_to_this_machine()
    with Session() as session:
        rig = CameraRig(session)
        for count in (0, 1, 3, 5):
            color, depth = crowds.scene(placements[:count])
            rig.load(color, (depth * 1000).astype(np.uint16))
            rig.wait_for_people(count)
            rig.received.clear()
            lags, cpu = stream(session, rig, duration)
            complete = format_fraction([len(message.people) == count for message in rig.received])
            rates = (len(lags) / duration, np.median(lags) * 1e3, cpu / len(lags) * 1e3)
            rows.append((count, complete, *(f"{figure:.0f}" for figure in rates)))
    columns = ("People", "Messages with all", "Frames a second", "Median lag, ms", "CPU ms a frame")
    print_table("camera_node over DDS, fed at 30 Hz", columns, rows)


def stream(session: Session, rig: CameraRig, duration: float) -> tuple[list[float], float]:
    """The age of each answer when it came, and the node's CPU seconds."""
    lags: list[float] = []
    due = time.time()
    end = due + duration
    cpu = cpu_seconds(rig.process.popen.pid)
    while (now := time.time()) < end:
        if now >= due:
            rig.send()
            due += 1 / 30
        session.executor.spin_once(timeout_sec=max(due - time.time(), 0.0))
        lags += [
            time.time() - seconds(message.header.stamp) for message in rig.received[len(lags) :]
        ]
    return lags, cpu_seconds(rig.process.popen.pid) - cpu


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def real_depth_figures(data: Path) -> None:
    color, depth = four_people.load(data)
    frame = RGBDFrame(0.0, color, DepthImage(depth, 0.001), four_people.INTRINSICS)
    bodies = CameraDetector().update(frame).bodies
    xy = LEVEL_FROM_OPTICAL.points(bodies.position)[:, :2]
    yaw = heading(LEVEL_FROM_OPTICAL.vectors(bodies.front))
    rows = [
        (
            person + 1,
            f"{length(xy[found]):.1f}",
            f"{length(xy[found] - four_people.XY[person]):.2f}",
            f"{np.degrees(yaw[found]):.0f}°",
            f"{np.degrees(bodies.yaw_stddev[found]):.0f}°",
        )
        for person, found in zip(*matched(four_people.XY, xy), strict=True)
    ]
    columns = ("Person", "Range, m", "From the label, m", "Yaw", "`yaw_stddev`")
    print_table(f"Real depth: {len(xy)} people found", columns, rows)


def skeleton_figures(count: int = 5000) -> None:
    rng = np.random.default_rng(SEED)
    rows = []
    people = People.of(0, None, rng.uniform(1, 5, (count, 2)), rng.uniform(-np.pi, np.pi, count))
    mount = Camera(tilt=np.radians(20)).optical_transform(Pose(0.0, 0.0, 0.0))
    for name, missing in (("All four", []), ("A hip missing", [2]), ("A shoulder missing", [0])):
        joints = mount.inverse().points(skeletons_of(people)) + rng.normal(0, 0.03, (count, 4, 3))
        joints[:, missing] = np.nan
        bodies = locate_bodies(joints)
        errors = np.abs(wrap(heading(mount.vectors(bodies.front)) - people.yaw))
        errors = np.nan_to_num(errors, nan=np.pi)
        covered = np.mean(errors < bodies.yaw_stddev)
        rows.append((name, f"{np.degrees(np.median(errors)):.1f}°", f"{covered:.1%}"))
    print_table("Skeletons with 3 cm of noise", ("Joints", "Median error", "Covered"), rows)


def party_rates(seed: int, turn_rate: float, duration: float = 60.0) -> Iterator[list]:
    """Each second's precision and recall, by sensors and tolerance, from the middle of a party."""
    room = reception_hall()
    dt = 0.1
    party = Mingling(seed, room, frame_id="map")
    laser = SimulatedLaser(room, seed=seed)
    camera = SimulatedCamera(seed=seed)
    start = np.random.default_rng(seed).uniform(-np.pi, np.pi)
    detector = LaserDetector()
    detector.map = room.grid()
    stages = [(names, Tracker(), GroupFinder()) for names in SENSORS.values()]
    for step in range(round(duration / dt)):
        pose = Pose(room.width / 2, room.depth / 2, start + turn_rate * step * dt)
        people = party.step(dt, pose)
        map_from_laser = Transform.of_pose(pose)
        rates = []
        sensed = {
            "laser": map_from_laser.people(
                detector.update(laser.scan(people, pose), map_from_laser), "map"
            ),
            "camera": camera.detections(people, pose),
        }
        for names, tracker, finder in stages:
            tracks = [tracker.update(sensed[name], name) for name in names][-1]
            groups = finder.update(tracks)
            if step % 10 == 9:
                found = Labels.found(replace(groups, people=with_true_ids(tracks, people))).groups
                rates.append([frame_rates(party.labels.groups, found, T) for T in TOLERANCES])
        if rates:
            yield rates


def with_true_ids(tracks: People, people: People) -> People:
    true_row = dict(zip(*matched(tracks.xy, people.xy), strict=True))
    ids = (people.ids[true_row[i]] if i in true_row else f"nobody {i}" for i in range(len(tracks)))
    return replace(tracks, ids=tuple(ids))


def fusion_figures(seeds: range = range(SEED, SEED + 10)) -> None:
    rows = []
    for robot, turn_rate in (("Stands", 0.0), ("Turns at 0.3 rad/s", 0.3)):
        rates = np.mean([rates for seed in seeds for rates in party_rates(seed, turn_rate)], axis=0)
        for sensors, by_tolerance in zip(SENSORS, rates, strict=True):
            rows.append((robot, sensors, *(Score.of(*pair).f1 for pair in by_tolerance)))
    print_table("Groups in simulation", ("Robot", "Sensors", "F1, T = 2/3", "F1, T = 1"), rows)


def main() -> None:
    parser = data_parser(__doc__)
    parts = {
        "clip": clip_figures,
        "crowds": lambda data: crowd_figures(clip.CrowdScenes(data)),
        "node": lambda data: node_figures(clip.CrowdScenes(data)),
        "depth": real_depth_figures,
        "skeletons": lambda _: skeleton_figures(),
        "fusion": lambda _: fusion_figures(),
    }
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="Some tables")
    args = parser.parse_args()
    for part in args.only:
        parts[part](args.data)


if __name__ == "__main__":
    main()
