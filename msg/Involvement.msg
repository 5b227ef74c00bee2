# How much one person takes part in a group.

uint8 SINGLETON=0                # Alone.
uint8 ASSOCIATE_OUT=1            # Outside the ring and facing it, such as someone who waits to join.
uint8 ASSOCIATE_IN=2             # In the ring but not taking full part.
uint8 MEMBER=3                   # Takes full part.

string person_id
uint8 level                      # One of the constants above.
uint64 group_id                  # 0 = none.
float32 score                    # From 0 (not involved) to 1 (fully involved).
