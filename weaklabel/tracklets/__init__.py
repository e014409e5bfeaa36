"""Finding people or moving things, following them, and drawing what they do."""

from weaklabel.tracklets.boxes import Tracklet, detections, from_mot, overlap
from weaklabel.tracklets.drawing import draw_segments
from weaklabel.tracklets.linking import link, mean_path
from weaklabel.tracklets.regions import moving_regions
from weaklabel.tracklets.tracking import start_tracklets

__all__ = [
    "Tracklet",
    "detections",
    "draw_segments",
    "from_mot",
    "link",
    "mean_path",
    "moving_regions",
    "overlap",
    "start_tracklets",
]
