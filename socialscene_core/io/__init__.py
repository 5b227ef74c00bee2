"""Input and output: tables, bags and ROS messages. Nothing here imports ROS."""
