"""Learners: bags and labels in, scores for bags and instances out."""
