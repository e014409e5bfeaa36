# The set-up of Ramanathan, Liang and Fei-Fei (ICCV 2013). Needs the `channels` extra.
base: null
channels:
  # Without an encoder, trajectories only find and follow the boxes.
  motion:
    features: {type: trajectories, coarse_levels: 1, max_per_frame: 32}
  hog3d:
    features: {type: hog3d}
    encoder: {type: words}
    use: [action, role, global]
  sift: {features: sift, encoder: words, use: global}
  mfcc: {features: mfcc, encoder: words, use: global}
  speech: {features: speech, encoder: mean, use: global}
  text: {features: text, encoder: mean, use: global}
# 100 frames; 20 seconds make the paper's 20 segments.
instances: {type: tracklets, step: 1, seconds: 4, per_segment: 5, best: 50}
learner: {type: crf, one_vs_all: true, score: count, min_fraction: 0, alpha: 1, C: 1}
