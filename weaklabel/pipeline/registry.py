"""The parts that a configuration can name. Each is imported only when it is used."""

CHANNELS = {
    "trajectories": "weaklabel.pipeline.channels.local:Trajectories",
    "thumbnails": "weaklabel.pipeline.channels.thumbnails:Thumbnails",
    "people": "weaklabel.pipeline.channels.boxes:People",
    "tracks": "weaklabel.pipeline.channels.boxes:Tracks",
    "embeddings": "weaklabel.pipeline.channels.embeddings:Embeddings",
    "hog3d": "weaklabel.pipeline.channels.local:Hog3dChannel",
    "stip": "weaklabel.pipeline.channels.local:StipChannel",
    "sift": "weaklabel.pipeline.channels.sift:Sift",
    "mfcc": "weaklabel.pipeline.channels.mfcc:Mfcc",
    "speech": "weaklabel.pipeline.channels.speech:Speech",
    "text": "weaklabel.pipeline.channels.screen_text:ScreenText",
    "npy": "weaklabel.pipeline.channels.arrays:NpyFiles",
}
ENCODERS = {
    "fisher": "weaklabel.pipeline.encoders:Fisher",
    "words": "weaklabel.pipeline.encoders:Words",
    "mean": "weaklabel.pipeline.encoders:Mean",
}
INSTANCES = {
    "snippets": "weaklabel.pipeline.instances.snippets:Snippets",
    "tracklets": "weaklabel.pipeline.instances.tracklets:Tracklets",
}
LEARNERS = {
    "crf": "weaklabel.pipeline.learners.crf:CrfLearner",
    "vtt": "weaklabel.pipeline.learners.topics:VttLearner",
    "corrlda": "weaklabel.pipeline.learners.topics:CorrLdaLearner",
    "svm": "weaklabel.pipeline.learners.topics:SvmLearner",
}
