"""The Gazebo world's people, its processes, and the robot's scenario in it."""

# The variable in which `./run gazebo` names the Python folder of the Gazebo that it installed.
BINDINGS = "SOCIALSCENE_GZ_BINDINGS"
