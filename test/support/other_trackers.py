"""Messages as leg_detector, HuNavSim and the older ZED wrapper fill them in."""

from socialscene_core.io.messages.common import header_message, set_xy
from support.camera import zed_message
from support.simulated_camera import skeletons_of

LATENCY = 0.03125  # s, from a scan until leg_detector publishes.


def measurements_message(make_message, people, legs=False):
    """The array has no frame, and the time of publishing."""
    items = []
    for row, name in enumerate(people.ids):
        item = make_message(
            "people_msgs/msg/PositionMeasurement",
            header=header_message(make_message, people.t, people.frame_id),
            name="leg_detector" if legs else name,
            object_id=f"legtrack{row}" + ("" if legs else f"|legtrack{int(people.t * 10)}"),
            reliability=0.8,
        )
        set_xy(item.pos, people.xy[row])
        items.append(item)
    header = header_message(make_message, people.t + LATENCY, "")
    return make_message("people_msgs/msg/PositionMeasurementArray", header=header, people=items)


def agents_message(make_message, people):
    """The people, and a robot at the origin."""
    agents = [make_message("hunav_msgs/msg/Agent", id=99, type=2, name="robot")]
    for row, name in enumerate(people.ids):
        yaw = float(people.yaw[row])
        agent = make_message("hunav_msgs/msg/Agent", id=row, type=1, name=name, yaw=yaw)
        set_xy(agent.position.position, people.xy[row])
        agents.append(agent)
    header = header_message(make_message, people.t, people.frame_id)
    return make_message("hunav_msgs/msg/Agents", header=header, agents=agents)


def old_zed_message(make_message, people):
    skeletons = skeletons_of(people)
    return zed_message(make_message, people.t, skeletons, people.frame_id, package="zed_interfaces")
