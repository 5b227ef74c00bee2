"""Programs for a checkout, which are not installed: the demo and Gazebo's scenario."""
