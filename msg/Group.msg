# People who are talking or walking together.

uint64 id                        # Lasts while the group does. Never 0; not reused, even after a restart.
string[] members                 # Ids of the full members: two or more.
string[] associates              # Ids of the people at its edge.

geometry_msgs/Point center       # The o-space: the shared circle that the members enclose.
float32 radius

geometry_msgs/Vector3 velocity   # Near zero for a standing conversation.
float32 confidence               # The chance that exactly these are its members.
