# Hospedales, Gong and Xiang (2011): 2,000 words of space-time interest points, and a video is one document.
base: null
video: {brighten: false}
channels:
  motion:
    features: {type: stip}
    encoder: {type: words, n_words: 2000, by_block: false, counts: true}
# Snippets only say when. They do not overlap, so a video counts each point once.
instances: {type: snippets, step: 1.0, steps: 1}
learner: {type: vtt, procedure: paper, n_topics: 32, n_sweeps: 200, n_chains: 3}
