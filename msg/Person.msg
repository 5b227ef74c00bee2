# One person. Metres, radians and seconds, in the frame of the People message.

string id                        # Constant while the person is tracked. Empty in a detection.
geometry_msgs/Pose pose          # The body's position and facing (x forward).
geometry_msgs/Vector3 velocity   # Optional: leaving it zero changes no group and no role.

float32 position_stddev          # 0 = not stated.

# The yaw is unknown if this is inf, or if it is 0 and the orientation is the identity or all zeros.
float32 yaw_stddev

float32 confidence               # The probability that this is a person. 0 = not stated.
float32 unseen_for               # Seconds since a sensor last detected them.
