"""DDS and Gazebo announce themselves on the whole network unless they are told not to."""

import os

LOCAL_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "GZ_IP": "127.0.0.1"}
if os.environ.get("ROS_DISTRO") == "humble":
    LOCAL_ONLY["ROS_LOCALHOST_ONLY"] = "1"
