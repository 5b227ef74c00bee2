"""Prints who talked with whom in a recording, and saves a picture of its busiest moment.

python who_talked.py my_bag scene.png
"""

import sys

import socialscene_core as socialscene

recording, picture = sys.argv[1:]
people = socialscene.read_recording(recording)
print(f"{people['id'].nunique()} people in {people['frame'].nunique()} frames")

for episode in socialscene.episodes(people, min_duration=10).itertuples():
    print(f"{episode.start:6.1f} to {episode.end:6.1f} s: {', '.join(episode.members)}")

summary = socialscene.find_groups(people, result="summary")
most_alone = summary.loc[summary["singleton_seconds"].idxmax()]
print(f"{most_alone['id']} was alone the longest: {most_alone['singleton_seconds']:.0f} s")

socialscene.plot(people, show="groups", output=picture)
