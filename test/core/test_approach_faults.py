"""The approach with a faulty laser, faulty odometry, and obstacles that only a map shows."""

import math
from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.controller import PathFollower
from socialscene_core.approach.nav2_supervisor import Nav2Supervisor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinError, JoinRequest, Phase, Plan, ResultCode
from socialscene_core.approach.world_state import MapLayer
from socialscene_core.common.geometry import Pose, length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.simulation.closed_loop import STEP, Observation, Senses
from socialscene_core.simulation.robot import SimulatedRobot
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser, distances_to_circles
from support.scenes import people_of, ring
from support.visits import HALL, START, TRIO, Visit, grouped, plan_for, standing, world_of

SETTINGS = ApproachSettings()
STANDING = standing(TRIO, "abc")
LARGE_HALL = Room(40.0, 40.0)
MIDDLE = Pose(20.0, 20.0, 0.0)
TURTLEBOT = Scanner(beams=360, range_min=0.12, range_max=3.5)
NO_RETURNS = [math.inf, 0.0, math.nan]


def with_boxes(*boxes, room=HALL):
    return replace(room, boxes=np.array(boxes))


def cheap(value, masked_as=None, **scan_fields):
    """A laser that reads `value` where it is too near or too far, and may be masked ahead."""

    def fault(t, observation):
        scan = observation.scan
        ranges = np.where(scan.hits, scan.ranges, value)
        if masked_as is not None:
            ranges[np.abs(scan.angles) < 0.6] = masked_as
        return observation._replace(scan=replace(scan, ranges=ranges, **scan_fields))

    return fault


def layer_of(room, value=100):
    grid = HALL.grid()
    cells = np.where(room.grid().cells > grid.cells, value, grid.cells).astype(np.int8)
    return MapLayer(replace(grid, cells=cells), Transform())


def mapped(room, value=100):
    maps = (layer_of(room, value),)
    return lambda t, observation: observation._replace(maps=maps)


def clearance(visit, room):
    return room.clearance(visit.poses[:, :2]).min()


class Watcher:
    """A robot that only senses, one scan for each call."""

    def __init__(self, scanner, fault=lambda t, observation: observation, radius=0.11):
        self._laser = SimulatedLaser(HALL, scanner)
        self._fault = fault
        self._senses = Senses(radius)
        self.settings = ApproachSettings(robot_radius=radius)
        self.t = 0.0

    def sense(self, room, pose=MIDDLE, rows=(), odometry=None, seconds=STEP):
        self.t += seconds
        people = people_of(rows, self.t)
        self._laser.room = room
        observation = Observation(grouped(people), self._laser.scan(people, pose), odometry or pose)
        self.world = self._senses.update(self._fault(self.t, observation))
        return CollisionMonitor(self.world, self.settings)


def with_leg(distance, room=LARGE_HALL):
    return replace(room, tables=np.array([[MIDDLE.x + distance, MIDDLE.y, 0.05]]))


# The laser


@pytest.mark.parametrize("step", [0.02, 0.15])
@pytest.mark.parametrize("value", NO_RETURNS)
def test_a_leg_inside_range_min_is_remembered_until_its_place_is_seen(value, step):
    watcher = Watcher(replace(TURTLEBOT, range_min=0.35), cheap(value))
    for distance in np.arange(1.1, 0.19, -step):
        watcher.sense(with_leg(distance))
    for _ in range(5):
        monitor = watcher.sense(with_leg(0.2), seconds=20.0)
    assert monitor.safe_speed(0.0) == 0
    assert monitor.why_blocked(0.0) == "an obstacle blocks the path"
    wall_behind_it = with_boxes((22.0, 15.0, 23.0, 25.0), room=LARGE_HALL)
    assert watcher.sense(wall_behind_it).safe_speed(0.0) > 0.6


@pytest.mark.parametrize("value", NO_RETURNS)
def test_someone_who_came_inside_range_min_and_walked_away_holds_nothing(value):
    watcher = Watcher(replace(TURTLEBOT, range_min=0.45), cheap(value))
    for distance in [*np.arange(1.5, 0.29, -0.1), 0.3, 0.3, *np.arange(0.3, 3.0, 0.1)]:
        monitor = watcher.sense(LARGE_HALL, rows=[("a", 20.0 + distance, 20.0, math.pi)])
    assert monitor.safe_speed(0.0) > 0.6


def test_a_leg_that_sidesteps_inside_range_min_is_followed_by_its_shadow():
    watcher = Watcher(Scanner(beams=360, range_min=0.4), cheap(math.inf))
    steps = [(x, 0.0) for x in np.arange(1.0, 0.29, -0.1)] + [(0.28, 0.1), (0.22, 0.2), (0.1, 0.28)]
    for x, y in steps:
        room = replace(HALL, tables=np.array([[START.x + x, START.y + y, 0.05]]))
        monitor = watcher.sense(room, START)
    assert monitor.safe_speed(1.2) == 0
    assert monitor.safe_speed(-1.0) > 0.6


def test_a_leg_that_enters_range_min_sideways_is_found_by_its_shadow():
    watcher = Watcher(Scanner(beams=360, range_min=0.4), cheap(math.inf))
    steps = [(x, 0.0) for x in np.arange(1.0, 0.49, -0.1)] + [(0.48, 0.0), (0.38, 0.14)]
    for x, y in steps:
        room = replace(HALL, tables=np.array([[START.x + x, START.y + y, 0.04]]))
        monitor = watcher.sense(room, START)
    assert monitor.free_distance(np.array([0.35])) < 0.3


def test_a_nan_sector_is_masked_where_open_space_reads_zero():
    monitor = Watcher(TURTLEBOT, cheap(0.0, masked_as=math.nan)).sense(LARGE_HALL)
    assert monitor.safe_speed(0.0) == 0
    assert monitor.safe_speed(math.pi) > 0.6


def test_a_thin_pole_inside_range_min_is_not_taken_for_lost_beams():
    watcher = Watcher(Scanner(beams=360, range_min=0.6), cheap(math.nan))
    room = replace(HALL, tables=np.array([[4.5, 5.0, 0.012]]))
    for x in np.arange(3.5, 4.01, 0.02):
        monitor = watcher.sense(room, Pose(x, 5.0, 0.0))
    assert monitor.free_distance(np.zeros(1)) < 0.4


def test_in_open_space_no_direction_is_safe_just_after_a_leg_came_inside_range_min():
    watcher = Watcher(replace(TURTLEBOT, range_min=0.35), cheap(math.inf))
    for distance in np.arange(1.0, 0.19, -0.1):
        monitor = watcher.sense(with_leg(distance))
    assert monitor.safe_speed(math.pi) == 0
    assert watcher.sense(with_leg(0.2), seconds=11.0).safe_speed(math.pi) > 0.6


def test_an_obstacle_beside_a_person_is_remembered_after_they_have_left():
    watcher = Watcher(replace(TURTLEBOT, range_min=0.35), cheap(math.inf))
    for x in np.arange(19.5, 20.01, 0.05):
        watcher.sense(with_leg(0.25), Pose(x, 20.0, 0.0), [("a", 20.3, 20.4, 0.0)])
    for y in np.arange(20.4, 23.0, 0.1):
        monitor = watcher.sense(with_leg(0.25), rows=[("a", 20.3, y, 1.6)])
    assert monitor.free_distance(np.zeros(1)) < 0.09


@pytest.mark.parametrize("masked_as", [4.5, 0.0, math.nan])
def test_it_does_not_drive_into_a_masked_sector(masked_as):
    walls = [(2, 3, 6.5, 3.5), (2, 6.5, 6.5, 7), (2, 3, 2.5, 7)]
    room = with_boxes((4.1, 4.7, 4.4, 5.3), *walls)
    visit = Visit(STANDING, room=room, scanner=TURTLEBOT, fault=cheap(0.0, masked_as))
    assert visit.speeds.max() == 0
    assert visit.plan.code == ResultCode.BLOCKED
    assert visit.plan.message == "the scan does not cover the path ahead"


@pytest.mark.parametrize("value", [0.0, math.nan])
def test_it_finds_a_box_in_a_sector_that_is_masked_with_the_value_of_open_space(value):
    room = with_boxes((21.2, 19.85, 21.5, 20.15), room=LARGE_HALL)
    script = standing(ring("abc", (26.0, 20.0)), "abc")
    visit = Visit(script, MIDDLE, room, TURTLEBOT, cheap(value, masked_as=value), 0.15)
    assert clearance(visit, room) > 0.15
    assert visit.plan.message == "the scan does not cover the path ahead"


def test_a_box_that_turns_into_a_masked_sector_is_not_forgotten():
    watcher = Watcher(TURTLEBOT, cheap(0.0, masked_as=0.0))
    room = with_boxes((21.0, 19.8, 21.4, 20.2), room=LARGE_HALL)
    for yaw in np.linspace(1.5, 0.0, 30):
        monitor = watcher.sense(room, MIDDLE._replace(yaw=yaw))
    assert monitor.free_distance(np.zeros(1)) < 0.9
    assert monitor.safe_speed(0.0) == 0


@pytest.mark.parametrize(("value", "range_max"), [(0.0, 3.5), (math.nan, 3.5), (0.0, math.inf)])
def test_it_joins_in_a_hall_where_no_beam_returns(value, range_max):
    script = standing(ring("abc", (25.0, 20.0)), "abc")
    visit = Visit(script, MIDDLE, LARGE_HALL, TURTLEBOT, cheap(value, range_max=range_max), 0.11)
    assert visit.plan.code == ResultCode.JOINED


def test_a_laser_that_misses_people_nearby_is_blind():
    visit = Visit(STANDING, fault=cheap(0.0, masked_as=0.0), scanner=TURTLEBOT)
    assert visit.plan.code == ResultCode.BLOCKED
    assert visit.poses[:, 0].max() < 5.0


def test_a_laser_that_misses_the_mapped_walls_is_blind():
    room = Room(4.0, 4.0)
    maps = (MapLayer(room.grid(), Transform()),)

    def dead(t, observation):
        scan = replace(observation.scan, ranges=np.zeros(360))
        return observation._replace(scan=scan, maps=maps)

    watcher = Watcher(Scanner(beams=360), dead)
    assert watcher.sense(room, Pose(2.0, 2.0, 0.0)).safe_speed(0.0) == 0


def test_it_turns_to_tell_a_doorway_from_a_masked_sector():
    room = with_boxes((20.8, 15, 20.9, 19.5), (20.8, 20.5, 20.9, 25), room=LARGE_HALL)
    script = standing(ring("abc", (25.0, 20.0)), "abc")
    assert Visit(script, MIDDLE, room, TURTLEBOT, cheap(0.0)).plan.code == ResultCode.JOINED


@pytest.mark.parametrize(("offset", "bearing"), [(0.18, math.pi / 4), (0.255, 0.3)])
def test_posts_of_the_chassis_neither_block_nor_blind_it(offset, bearing):
    centers = offset * unit(bearing + np.arange(4) * math.pi / 2)
    posts = np.column_stack([centers, np.full(4, 0.02)])
    rng = np.random.default_rng(0)

    def with_posts(t, observation):
        scan = observation.scan
        to_posts = distances_to_circles(np.zeros(2), unit(scan.angles), posts)
        ranges = np.minimum(scan.ranges, to_posts + rng.normal(0, 0.005, 360))
        return observation._replace(scan=replace(scan, ranges=ranges))

    visit = Visit(STANDING, scanner=Scanner(beams=360), fault=with_posts)
    assert visit.plan.code == ResultCode.JOINED
    assert visit.steps[-1].t < 15


# Odometry


def frozen_from(freeze_time):
    poses = []

    def fault(t, observation):
        if t <= freeze_time:
            poses.append(observation.odometry)
        return observation._replace(odometry=poses[-1])

    return fault


@pytest.mark.parametrize(("freeze_time", "yaw"), [(0.0, 0.0), (0.0, 3.0), (2.0, 0.0)])
def test_frozen_odometry_ends_the_goal_within_a_meter(freeze_time, yaw):
    visit = Visit(STANDING, Pose(1.0, 5.0, yaw), fault=frozen_from(freeze_time))
    assert visit.plan.code == ResultCode.BLOCKED
    assert "odometry" in visit.plan.message
    assert visit.speeds[round(freeze_time / STEP) :].sum() * STEP < 1.0


@pytest.mark.parametrize("noise", [0.01, 0.02])
def test_frozen_odometry_with_noise_ends_the_goal_within_a_meter(noise):
    rng = np.random.default_rng(0)
    frozen = frozen_from(2.0)

    def fault(t, observation):
        odometry = frozen(t, observation).odometry
        return observation._replace(odometry=Pose(*rng.normal(odometry, noise)))

    visit = Visit(STANDING, Pose(1.0, 5.0, 0.0), fault=fault)
    assert "odometry" in visit.plan.message
    assert visit.speeds[round(2.0 / STEP) :].sum() * STEP < 1.0


@pytest.mark.parametrize(("share", "delay"), [(0.3, 0), (1.0, 6)])
def test_a_slow_or_lagging_base_joins(share, delay):
    watcher = Watcher(Scanner(beams=180), radius=0.25)
    task = JoinTask(JoinRequest(person_id="a"), SETTINGS)
    follower = PathFollower(SETTINGS)
    robot = SimulatedRobot(Pose(4.5, 5.0, 1.0))
    commands = [(0.0, 0.0)] * delay
    while not task.plan.code:
        watcher.sense(HALL, robot.pose, TRIO[:1])
        plan = task.update(watcher.world) if len(commands) % 3 == 0 else task.plan
        commands.append(follower.update(watcher.world, plan))
        robot.command(*share * np.array(commands[-1 - delay]))
        robot.advance(STEP)
    assert task.plan.code == ResultCode.JOINED


@pytest.mark.parametrize("speed", [0.0, 0.6])
def test_the_supervisor_tells_frozen_odometry_from_a_robot_that_waits(speed):
    corridor = Room(40.0, 2.0)
    watcher = Watcher(Scanner(beams=360), radius=0.25)
    supervisor = Nav2Supervisor(SETTINGS)
    start = Pose(15.0, 1.0, 0.0)

    def supervise(steps):
        for step in range(steps):
            pose = start._replace(x=start.x + speed * STEP * step)
            watcher.sense(corridor, pose, [("a", 20.0, 1.0, 0.0)], odometry=start)
            supervisor.update(watcher.world, Plan(Phase.DRIVING))

    if speed:
        with pytest.raises(JoinError, match="odometry is frozen"):
            supervise(12)
    else:
        supervise(60)
        assert supervisor.held_by == "Nav2 does not move the robot"


def test_the_supervisor_allows_for_a_scan_from_before_the_robot_stopped():
    supervisor = Nav2Supervisor(SETTINGS)
    groups = grouped(people_of([]))
    sparse = Scanner(beams=90)
    old_laser = world_of(groups, Pose(5.0, 5.2, 0.03), scanner=sparse).laser
    world = world_of(groups, Pose(5.5, 5.0, 0.0), scanner=sparse)
    supervisor.update(replace(world, laser=old_laser), Plan(Phase.DRIVING))
    for t in np.arange(0.1, 2.0, 0.1):
        assert supervisor.update(replace(world, t=t), Plan(Phase.DRIVING)).may_drive


def test_odometry_that_is_only_late_is_not_frozen():
    supervisor = Nav2Supervisor(SETTINGS)
    for t in np.arange(0.0, 2.5, 0.1):
        age = max(t - 2.0, 0.0)
        world = world_of(grouped(people_of([], t)), START._replace(x=START.x + 0.6 * age))
        laser = replace(world.laser, world_from_laser=Transform.of_pose(START))
        world = replace(world, robot=START, laser=laser, odometry_age=age)
        assert supervisor.update(world, Plan(Phase.DRIVING)).may_drive


@pytest.mark.parametrize("jump", [Pose(0.0, 4.0, 0.0), Pose(0.6, 0.0, 0.0), Pose(0.0, 0.0, 0.4)])
def test_a_jump_of_odometry_ends_the_goal_though_everyone_gets_a_new_id(jump):
    def script(t, robot):
        return (TRIO, "abc") if t < 1.0 else (ring("xyz", (7.0, 5.0)), "xyz")

    def fault(t, observation):
        pose = Pose(*np.add(observation.odometry, jump))
        return observation if t < 1.0 else observation._replace(odometry=pose)

    visit = Visit(script, fault=fault)
    assert (visit.plan.code, visit.steps[-1].t < 1.5) == (ResultCode.STALE_INPUT, True)
    assert "jumped" in visit.plan.message


def test_remembered_obstacles_follow_a_jump_and_a_fast_turn_is_none():
    watcher = Watcher(replace(TURTLEBOT, range_min=0.35), cheap(math.inf))
    room = with_boxes((17.0, 21.0, 21.0, 22.0), room=LARGE_HALL)
    for distance in np.arange(1.0, 0.19, -0.1):
        watcher.sense(with_leg(distance, room))
    watcher.sense(with_leg(0.2, room), MIDDLE._replace(yaw=1.0))
    assert watcher.world.jump_time == -math.inf
    monitor = watcher.sense(with_leg(0.2, room), MIDDLE._replace(yaw=1.0), odometry=Pose(0, 0, 2))
    assert watcher.world.jump_time == watcher.t
    assert monitor.safe_speed(1.0) == 0


# Maps


def test_it_does_not_leave_a_person_through_a_glass_wall():
    glass = with_boxes((5.025, 0.0, 5.035, 10.0))
    script = standing([*TRIO, ("d", 4.425, 5.0, math.pi)], "abc")
    visit = Visit(script, Pose(4.825, 5.0, 0.0), fault=mapped(glass), radius=0.17)
    assert visit.plan.code == ResultCode.BLOCKED
    assert clearance(visit, glass) > 0.17


@pytest.mark.parametrize("x", [2.28, 2.15, 2.02])
def test_it_leaves_mapped_cells_on_its_own_side(x):
    wall = with_boxes((1.96, 3.0, 2.04, 7.0))
    visit = Visit(STANDING, Pose(x, 5.0, 2.0), fault=mapped(wall))
    assert visit.plan.code == ResultCode.JOINED
    assert visit.poses[:, 0].min() > x - 0.01


def test_it_goes_round_a_wall_that_it_overlaps():
    wall = with_boxes((3.6, 4.0, 3.7, 6.0))
    visit = Visit(STANDING, fault=mapped(wall))
    assert visit.plan.code == ResultCode.JOINED
    assert clearance(visit, wall) > 0.09


@pytest.mark.parametrize("value", [-1, 100])
def test_it_goes_round_a_hazard_that_only_a_map_shows(value):
    hazard = with_boxes((4.0, 4.0, 5.0, 6.0))
    visit = Visit(STANDING, fault=mapped(hazard, value))
    assert visit.plan.code == ResultCode.JOINED
    assert clearance(visit, hazard) > 0.25


@pytest.mark.parametrize("box", [(4.0, 0.0, 5.0, 10.0), (0.0, 0.0, 12.0, 10.0)])
def test_it_crosses_unknown_cells_if_there_is_no_known_way(box):
    layer = layer_of(with_boxes(box), -1)
    plan = plan_for(replace(world_of(grouped(people_of(TRIO), "abc")), maps=(layer,)))
    assert plan.code == ResultCode.PLANNED
    assert length(plan.path[-1] - (7.0, 5.0)) < 1.5


def test_both_drives_stop_for_lethal_cells_that_appear_ahead():
    world = world_of(grouped(people_of([], 1.0)))
    path = np.array([[x, 5.0] for x in np.arange(3.0, 6.0, 0.1)])
    plan = Plan(Phase.DRIVING, Pose(6.0, 5.0, 0.0), path)
    follower = PathFollower(SETTINGS)
    supervisor = Nav2Supervisor(SETTINGS)
    earlier = replace(world, t=0.8, robot=START._replace(x=3.38))
    follower.update(earlier, plan)
    assert supervisor.update(earlier, plan).may_drive
    world = replace(world, maps=(layer_of(with_boxes((3.79, 0.0, 4.5, 10.0))),))
    assert follower.update(world, plan).speed == 0
    assert not supervisor.update(world, plan).may_drive
    assert follower.held_by == supervisor.held_by == "an obstacle on the map blocks the path"


def test_a_map_with_no_origin_stops_the_drive():
    layer = layer_of(HALL)
    maps = (replace(layer, map=replace(layer.map, origin=Pose(math.nan, 0.0, 0.0))),)
    visit = Visit(STANDING, fault=lambda t, observation: observation._replace(maps=maps))
    assert "the map cannot be placed" in visit.plan.message
    assert (visit.poses == START).all()
