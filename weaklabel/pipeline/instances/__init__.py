"""Instances: the stretches or places of a video that a learner labels."""
