"""Times every feature through Python, the command line and ROS, on small and large inputs."""
