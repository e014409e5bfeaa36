from pathlib import Path

from weaklabel.pipeline.passages import joined
from weaklabel.video import Frame, read_video


def scanned(channel, video):
    """All that a channel finds in a video."""
    scan = channel.scan(Path(video), 25)
    parts = read_video(video, frame_rate=25, sound=channel.needs_sound)
    found = [scan.see(part) if isinstance(part, Frame) else scan.hear(part) for part in parts]
    return joined([features for features in [*found, scan.finish()] if features is not None])
