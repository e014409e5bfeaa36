"""From videos and labels to scores and segments: channels, instances and learners."""
