"""The robot's scenario in Gazebo, which `./run gazebo` runs."""
