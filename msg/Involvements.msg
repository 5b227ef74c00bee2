# The involvement of everyone in one People message, with its header.

std_msgs/Header header
Involvement[] people
