std_msgs/Header header
string name
string object_id
geometry_msgs/Point pos
float64 reliability
float64[9] covariance
byte initialization
