# A lasting change in who is with whom.

uint8 UNKNOWN=0
uint8 GROUP_FORMED=1
uint8 GROUP_ENDED=2
uint8 PERSON_JOINED=3
uint8 PERSON_LEFT=4
uint8 ENGAGED=5                  # Someone has begun a conversation with the robot.
uint8 DISENGAGED=6

std_msgs/Header header
uint8 kind                       # One of the constants above.
uint64 group_id                  # 0 = none.
string[] people                  # The group's members, or the person who joined, left or engaged.
