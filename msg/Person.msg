# One person. Metres, radians and seconds, in the frame of the People message.

string id                        # Lasts while the person is tracked. Empty in a detection.
geometry_msgs/Pose pose          # The body's position and facing (x forward).
geometry_msgs/Vector3 velocity   # A hint: leaving it zero changes no group and no role.

float32 position_stddev          # 0 = not stated.

# Facing is unknown if this is inf, or is 0 with an untouched orientation (the identity or zeros).
float32 yaw_stddev

float32 confidence               # That this is a person, up to 1. 0 = not stated.
float32 unseen_for               # Seconds since a sensor saw them.
