"""Channels: frames or sound in, timed features out. One decode feeds them all."""
