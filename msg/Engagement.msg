# How far one person is in conversation with the robot. The levels are those of hri_msgs.

uint8 UNKNOWN=0
uint8 DISENGAGED=1
uint8 ENGAGING=2                 # Coming up to the robot, or turning to it.
uint8 ENGAGED=3                  # In conversation with it.
uint8 DISENGAGING=4              # Was engaged, and is turning or walking away.

string person_id
uint8 level                      # One of the constants above.
float32 probability              # That they are in conversation with the robot.
float32 distance                 # Metres from the robot's center.
float32 time_in_level            # Seconds.
