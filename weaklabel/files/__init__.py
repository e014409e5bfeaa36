"""Label tables in, scores and segments out, the model file and the cache."""
