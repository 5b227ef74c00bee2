"""Environment variables that keep DDS and Gazebo on this machine.

By default, both announce themselves on the whole network.
"""

import os

LOCAL_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "GZ_IP": "127.0.0.1"}
if os.environ.get("ROS_DISTRO") == "humble":
    LOCAL_ONLY["ROS_LOCALHOST_ONLY"] = "1"
