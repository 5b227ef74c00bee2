"""What the people around a robot are doing together. Nothing here imports ROS."""
