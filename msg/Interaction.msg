# What one player is doing towards another.

string actor_id
string target_id
float32 probability
string kind                      # approach, chase, avoid, or a kind that the user has defined.
