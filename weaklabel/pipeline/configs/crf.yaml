# Who does what, and where: a video is a bag of tracklets, and each gets an action and a role.
channels:
  motion:
    use: [action, role]
instances: {type: tracklets}
