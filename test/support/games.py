"""A scripted game of tag with known roles."""

import numpy as np

from socialscene_core.play.stage import PlaySettings, RoleFinder
from socialscene_core.scene import People


def catch(rate=10, swap=True, joins=False):
    """Six seconds of three players, whose ids are "cat", "mouse" and "owl".

    For 3 s the cat chases the mouse along +x and then touches it, while the owl stands. With
    `swap` the cat then runs back, and the mouse waits a second and follows. Otherwise the cat
    chases the owl, and the mouse stands, unless it `joins` the chase after a second.
    """
    frames = []
    for t in np.arange(6 * rate + 1) / rate:
        until_touch = min(t, 3)
        since_touch = max(t - 3, 0)
        since_wait = max(t - 4, 0)
        cat = np.array([3 * until_touch, 0.0])
        mouse = np.array([3.5 + 2 * until_touch, 0.0])
        owl = np.array([9.2, 6.0])
        if swap:
            cat[0] -= 3 * since_touch
            mouse[0] -= 3 * since_wait
        else:
            cat[1] += 3 * since_touch
            owl[1] += 2.5 * since_touch
            if joins:
                mouse[1] += 3 * since_wait
        frames.append(People.of(t, ["cat", "mouse", "owl"], [cat, mouse, owl], frame_id="odom"))
    return frames


def find_roles(frames, **settings):
    finder = RoleFinder(PlaySettings(**settings))
    return [finder.update(people) for people in frames]


def named_roles(roles):
    return dict(zip(roles.people.ids, roles.role.tolist(), strict=True))
