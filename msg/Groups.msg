# The groups in one People message, with its header.

std_msgs/Header header
Group[] groups
