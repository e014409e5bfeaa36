# Who does what, and where: a video is a bag of tracklets, and each gets an action and a role.
channels:
  # What a person does. Their place in the frame says nothing of it.
  motion:
    encoder: {weigh_blocks: false, place: false}
  # How a person looks.
  look:
    features: {type: hog3d, xy_cells: 3, t_cells: 1, xy_stride: 10, t_stride: 12, t_support: 12, xy_max_scale: 2}
    encoder: {type: fisher, n_components: 16, sample_size: 20000}
    use: role
  # Whatever explains a video's labels as a whole is taken from its people, so this counts only if it pays.
  scene: {features: thumbnails, encoder: mean, use: global, weight: [0, 0.25]}
instances: {type: tracklets}
# Neighbours in time are often other people, so instances borrow nothing from them.
learner: {min_fraction: 0.4, alpha: 0.3, context: 0, ridge_share: 0}
