std_msgs/Header header
PositionMeasurement[] people
float32[] cooccurrence
