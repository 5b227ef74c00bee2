# The engagement of everyone in one People message, with its header.

std_msgs/Header header
Engagement[] people
uint64 group_id                  # The group that the robot stands in. 0 = none.
