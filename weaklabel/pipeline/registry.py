"""The parts that a configuration can name. Each is imported only when it is used."""

CHANNELS = {
    "trajectories": "weaklabel.pipeline.channels.local:Trajectories",
    "thumbnails": "weaklabel.pipeline.channels.thumbnails:Thumbnails",
    "embeddings": "weaklabel.pipeline.channels.embeddings:Embeddings",
}
ENCODERS = {
    "fisher": "weaklabel.pipeline.encoders:Fisher",
    "words": "weaklabel.pipeline.encoders:Words",
    "mean": "weaklabel.pipeline.encoders:Mean",
}
INSTANCES = {
    "snippets": "weaklabel.pipeline.instances.snippets:Snippets",
}
LEARNERS = {
    "crf": "weaklabel.pipeline.learners.crf:CrfLearner",
}
