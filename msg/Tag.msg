# A tagger has touched a runner.

std_msgs/Header header
string tagger_id
string tagged_id
geometry_msgs/Point position
