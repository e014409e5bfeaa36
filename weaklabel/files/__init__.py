"""Label tables in, scores and segments out, the model file and the cache."""

from weaklabel.files.label_tables import LabelTable, find_videos, is_table, read_labels, read_segments
from weaklabel.files.lists import read_names, read_tracks
from weaklabel.files.outputs import (
    check_segments_output,
    check_table_output,
    write_labels,
    write_scores,
    write_segments,
)
from weaklabel.files.paths import video_key
from weaklabel.files.text import check_output

__all__ = [
    "LabelTable",
    "check_output",
    "check_segments_output",
    "check_table_output",
    "find_videos",
    "is_table",
    "read_labels",
    "read_names",
    "read_segments",
    "read_tracks",
    "video_key",
    "write_labels",
    "write_scores",
    "write_segments",
]
