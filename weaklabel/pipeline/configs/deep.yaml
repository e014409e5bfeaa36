# The default, plus what a pretrained image model sees. Needs the `deep` extra, and downloads 90 MB.
channels:
  appearance:
    features: {type: embeddings, interval: 1}
    encoder: {type: mean}
    # Embeddings also learn the scene, so cross-validation may turn them off.
    weight: [0, 0.7]
