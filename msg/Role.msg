# One person's role in a game of tag.

uint8 NONE=0                     # Not playing.
uint8 RUNNER=1
uint8 TAGGER=2
uint8 FROZEN=3
uint8 OUT=4

string person_id
uint8 role                       # One of the constants above.
float32 tagger_probability
string target_id                 # The person whom a tagger is chasing. Empty = nobody.
float32 time_in_role             # Seconds.
