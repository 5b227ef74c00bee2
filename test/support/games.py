"""A textbook game of tag."""

import numpy as np

from socialscene_core.play.stage import PlaySettings, RoleFinder
from socialscene_core.scene import People


def catch(rate=10, swap=True, joins=False):
    """For 3 s the cat gains on the mouse along +x, and then touches it, while the owl looks on.

    With `swap` the cat runs back, and the mouse waits a second and follows. Otherwise the cat goes
    after the owl, who flees, and the mouse stands, unless it `joins` in after a second.
    """
    frames = []
    for t in np.arange(6 * rate + 1) / rate:
        before, after, late = min(t, 3), max(t - 3, 0), max(t - 4, 0)
        cat, mouse, owl = np.array([(3 * before, 0), (3.5 + 2 * before, 0), (9.2, 6)])
        if swap:
            cat[0], mouse[0] = cat[0] - 3 * after, mouse[0] - 3 * late
        else:
            cat[1], mouse[1], owl[1] = 3 * after, 3 * late * joins, 6 + 2.5 * after
        frames.append(People.of(t, ["cat", "mouse", "owl"], [cat, mouse, owl], frame_id="odom"))
    return frames


def watch(frames, **settings):
    finder = RoleFinder(PlaySettings(**settings))
    return [finder.update(people) for people in frames]


def named_roles(roles):
    return dict(zip(roles.people.ids, roles.role.tolist(), strict=True))
