# Fisher vectors of dense trajectories on snippets, and a linear CRF. Needs no download.
base: null
channels:
  motion:
    features: {type: trajectories, coarse_levels: 1, max_per_frame: 32}
    encoder: {type: fisher, place: true, mirror: true, weigh_blocks: true}
instances: {type: snippets}
learner: {type: crf, context: 1.5, ridge_share: 0.5}
