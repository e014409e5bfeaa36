# Trajectory words and a topic model. Each snippet is a document that may use its video's tags' topics.
channels:
  motion:
    encoder: {type: words, counts: true}
learner: {type: vtt, documents: instances, tokens_per_second: 300, context: 1.5, topics_per_tag: 5, n_sweeps: 30}
