"""Where in the room a pair stands, for a model that was adapted to one venue."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_points, as_xy
from socialscene_core.common.model_io import ModelFile
from socialscene_core.groups.learned.pair_features import Cues, FrameFeatures


@dataclass(frozen=True)
class LocationFeatures:
    """Spots where people were seen to stand. Away from them all, every cue of place is zero."""

    spots: Points
    width: float

    @property
    def cue_count(self) -> int:
        return 2 * len(self.spots)

    def cues(self, moment: FrameFeatures) -> Cues:
        """How near each end is to each spot, then how near the other end is."""
        distances = np.abs(self.spots[:, None] - moment.persons.at)
        near = np.exp(-0.5 * np.minimum(distances / self.width, 10.0) ** 2).astype(np.float32)
        own = near.take(moment.graph.ends, axis=1)
        return np.concatenate([own, own[:, ::-1]])

    def arrays(self) -> dict[str, Floats]:
        return {"spots": as_xy(self.spots), "spot_width": np.array(self.width)}

    @classmethod
    def read(cls, model: ModelFile) -> "LocationFeatures | None":
        if "spots" not in model:
            return None
        width = float(model.array("spot_width"))
        if width <= 0:
            raise model.damaged("'spot_width' is not positive")
        return cls(as_points(model.array("spots", None, 2)), width)
