# The roles of everyone in one People message, with its header.

std_msgs/Header header
bool game_on
Role[] players
Interaction[] interactions
