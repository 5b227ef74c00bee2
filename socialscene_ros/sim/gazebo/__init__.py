"""The Gazebo world, the models of its people, and the bridge between it and ROS."""

# The environment variable in which `./run gazebo` gives the folder of its own copy of Gazebo's
# Python bindings.
BINDINGS_VARIABLE = "SOCIALSCENE_GZ_BINDINGS"
