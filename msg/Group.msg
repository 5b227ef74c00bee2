# People who are talking or walking together.

uint64 id                        # Constant while it exists. Never 0 or reused, even after a restart.
string[] members                 # Ids of the full members: two or more.
string[] associates              # Ids of the people who are partly involved; see Involvement.

geometry_msgs/Point center       # The center of the o-space: the circle that the members enclose.
float32 radius                   # Of the o-space, in metres.

geometry_msgs/Vector3 velocity   # Near zero for a standing conversation.
float32 confidence               # The probability that exactly these are its members.
