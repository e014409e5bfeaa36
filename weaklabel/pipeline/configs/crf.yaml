# Who does what, and where: a video is a bag of tracklets, and each gets an action and a role.
channels:
  motion:
    encoder: {place: false, mirror: false}
    use: [action, role]
instances: {type: tracklets}
learner: {min_fraction: 0.6, alpha: 0.03, context: 0, ridge_share: 0}
