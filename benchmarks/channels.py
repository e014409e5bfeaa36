"""Each channel alone.

For each channel, three classes of short generated videos differ only in what it perceives. A tagger with no
other channel trains on 12 of them and names 9 new ones; guessing gets 33%. The speech is espeak-ng's, in five
voices and four sentences. Every channel has its default settings.

Speech recognition also hears the recording `nasa_speech.mp4`, and five seconds each of sounds without speech.
For those, the same Whisper model without the channel's checks is the baseline.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import transformers

from benchmarks import media
from benchmarks.harness import DATA, Figure
from weaklabel import VideoTagger
from weaklabel.pipeline.channels.speech import DEFAULT_MODEL, Transcriber
from weaklabel.pipeline.channels.words import split_words
from weaklabel.video import Sound, read_video


def _speechless() -> list[np.ndarray]:
    noise = np.random.default_rng(0).normal(0, 0.1, len(media.tone(1, 5)))
    tune = np.concatenate([media.tone(262 * 2 ** (step / 12), 0.5) for step in (0, 2, 4, 5, 7) * 2])
    return [np.float32(each) for each in (0 * noise, 0.3 * media.tone(440, 5), 0.3 * tune, noise)]


def _speech() -> Iterator[Figure]:
    transcriber = Transcriber()

    def words(samples: np.ndarray) -> list[str]:
        return [word for _, word in transcriber.words(samples, transcriber.voices(samples))]

    parts = read_video(DATA / "awkward" / "nasa_speech.mp4", sound=True)
    said = words(np.concatenate([part.samples for part in parts if isinstance(part, Sound)]))
    yield Figure(f'words in the recording: "{" ".join(said)}"', len(said), at_least=10)
    yield Figure(
        "words in silence, a tone, a tune and noise", sum(len(words(s)) for s in _speechless()), at_most=0
    )
    bare = transformers.pipeline("automatic-speech-recognition", DEFAULT_MODEL)
    options = {"max_new_tokens": 20, "num_beams": 1, "language": "en"}
    invented = [split_words(bare(each, generate_kwargs=options)["text"]) for each in _speechless()]
    yield Figure("the same, by Whisper alone (at most 20 tokens each)", sum(map(len, invented)))


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for channel, (difference, _, _) in media.CLASSES.items():
            tagger = VideoTagger(media.alone(channel)).fit(
                *media.make_classes(channel, Path(scratch), 12, 10)
            )
            videos, tags = media.make_classes(channel, Path(scratch), 9, 11)
            named = np.take(tagger.classes_, tagger.predict_proba(videos).argmax(axis=1))
            yield Figure(
                f"`{channel}`, by {difference}", 100 * np.mean(named == np.ravel(tags)), "%", at_least=85
            )
    yield from _speech()
