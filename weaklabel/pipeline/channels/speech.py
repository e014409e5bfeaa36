"""The words that are spoken, by Whisper. Needs the `speech` extra.

Whisper invents words for silence, tones and noise, so it hears only what Silero's detector takes for a voice.
"""

import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError, unknown_name
from weaklabel.extras import check_installed, require
from weaklabel.pipeline.channels import hub
from weaklabel.pipeline.channels.base import SOUND_LAG, Channel, Scan
from weaklabel.pipeline.channels.words import split_words, word_features
from weaklabel.pipeline.passages import joined
from weaklabel.video import Frame, Sound
from weaklabel.video.frames import SAMPLE_RATE

DEFAULT_MODEL = "openai/whisper-base"
WINDOW_SECONDS = 30
WINDOW = WINDOW_SECONDS * SAMPLE_RATE
# More than anybody says; it ends a transcript that has begun to repeat itself.
TOKENS_A_SECOND = 14
# The probability of the "no speech" token, which comes just before "no timestamps".
MAX_NO_SPEECH = 0.6


@cache
def _voice_detector() -> Any:
    return require("silero_vad", extra="speech").load_silero_vad(sequence=True)


class Transcriber:
    """Finds and transcribes the speech in up to 30 s of sound."""

    def __init__(self, model: str = DEFAULT_MODEL, language: str | None = None) -> None:
        self._model = hub.load(model, "AutoModelForSpeechSeq2Seq", "AutoProcessor", extra="speech")
        if self._model.network.config.model_type != "whisper":
            raise InputError(f"the speech model must be a Whisper model, and {model!r} is not")
        codes = [
            token.strip("<|>") for token in getattr(self._model.network.generation_config, "lang_to_id", ())
        ]
        if language is not None and language not in (codes or ["en"]):
            raise unknown_name("language code", language, codes or ["en"])
        self._options = {"language": language, "task": "transcribe"} if codes else {}
        # It warns about the arguments that its own Whisper code passes.
        logging.getLogger("transformers.generation.utils").setLevel(logging.ERROR)
        self._find_voices = require("silero_vad", extra="speech").get_speech_timestamps_sequence

    def voices(self, samples: np.ndarray) -> list[tuple[int, int]]:
        """Where each stretch of speech starts and stops, in samples."""
        found = self._find_voices(samples, _voice_detector(), min_silence_duration_ms=300, speech_pad_ms=200)
        return [(each["start"], each["end"]) for each in found]

    def words(self, samples: np.ndarray, voices: list[tuple[int, int]]) -> list[tuple[int, str]]:
        """The words in those stretches, each at a sample: they share the time that is spoken evenly."""
        if not voices:
            return []
        voiced = np.concatenate([np.arange(*voice) for voice in voices])
        words = split_words(self._text(samples[voiced]))
        middles = np.linspace(0, len(voiced), 2 * len(words) + 1)[1::2].astype(int)
        return list(zip(voiced[middles].tolist(), words, strict=True))

    def _text(self, samples: np.ndarray) -> str:
        processor, network = self._model.processor, self._model.network
        tokens = network.generation_config
        with self._model.running(exact=True):
            spectrum = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        with self._model.running():
            # Most of the cost, so it is done once for the check, the language and the words.
            encoded = network.get_encoder()(spectrum)
            start = spectrum.new_full((1, 1), tokens.decoder_start_token_id).long()
            first = network(encoder_outputs=encoded, decoder_input_ids=start).logits[0, 0].float().softmax(0)
            if first[tokens.no_timestamps_token_id - 1] > MAX_NO_SPEECH:
                return ""
            said = network.generate(
                encoder_outputs=encoded,
                max_new_tokens=10 + TOKENS_A_SECOND * len(samples) // SAMPLE_RATE,
                **self._options,
            )
        return processor.decode(said[0], skip_special_tokens=True, clean_up_tokenization_spaces=False)


class _SpeechScan(Scan):
    delay = WINDOW_SECONDS + SOUND_LAG

    def __init__(self, load: Callable[[], Transcriber]) -> None:
        # Loaded with the first sound, so that silent films need no download.
        self._transcriber = cache(load)
        self._held: list[Sound] = []
        self._n_held = 0

    def hear(self, sound: Sound) -> TimedFeatures | None:
        self._held.append(sound)
        self._n_held += len(sound.samples)
        found = []
        while self._n_held > WINDOW:
            found.append(self._transcribe())
        return joined(found) if found else None

    def see(self, frame: Frame) -> TimedFeatures | None:
        # The sound has paused or ended while the picture goes on.
        overdue = self._held and frame.seconds > self._held[0].seconds + self.delay
        return self.finish() if overdue else None

    def finish(self) -> TimedFeatures | None:
        return self._transcribe() if self._n_held else None

    def _transcribe(self) -> TimedFeatures:
        """Take one window's words. Speech that its end would cut in two waits for the next window."""
        samples = np.concatenate([run.samples for run in self._held])
        seconds = np.concatenate([r.seconds + np.arange(len(r.samples)) / SAMPLE_RATE for r in self._held])
        voices, used = self._transcriber().voices(samples[:WINDOW]), min(WINDOW, len(samples))
        if voices and voices[-1][0] > WINDOW // 2 and voices[-1][1] == WINDOW < len(samples):
            used = voices.pop()[0]
        self._n_held = len(samples) - used
        self._held = [Sound(seconds[used], samples[used:])] if self._n_held else []
        timed = self._transcriber().words(samples, voices)
        return word_features(seconds[[sample for sample, _ in timed]], [word for _, word in timed])


class Speech(Channel):
    """Spoken words.

    Args:
        model: A Whisper model: a name on the Hugging Face hub, or a folder.
        language: A code such as "en". By default it is detected.
    """

    needs_sound = True
    bulky = True

    def __init__(self, *, model: str = DEFAULT_MODEL, language: str | None = None) -> None:
        check_installed("torch", "transformers", "silero_vad", "onnxruntime", extra="speech")
        self._model, self._language = model, language

    def side_files(self, video: Path) -> list[Path]:
        return hub.model_files(self._model)

    def scan(self, video: Path, frame_rate: float) -> Scan:
        return _SpeechScan(partial(Transcriber, self._model, self._language))
