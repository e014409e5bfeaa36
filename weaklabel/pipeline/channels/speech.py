"""The words that are spoken, by Whisper. Needs the `speech` extra.

Whisper invents words for silence, tones and noise, so it hears only what Silero's detector takes for a voice.
"""

from functools import cache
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


@cache
def _voice_detector() -> Any:
    return require("silero_vad", extra="speech").load_silero_vad(sequence=True)


class Transcriber:
    """Finds and transcribes the speech in up to 30 s of sound."""

    def __init__(self, model: str = DEFAULT_MODEL, language: str | None = None) -> None:
        self._model = hub.load(model, "AutoModelForSpeechSeq2Seq", "AutoProcessor", extra="speech")
        if self._model.network.config.model_type != "whisper":
            raise InputError(f"the speech model must be a Whisper model, and {model!r} is not")
        codes = [token.strip("<|>") for token in getattr(self._model.network.generation_config, "lang_to_id", ())]
        if language is not None and language not in (codes or ["en"]):
            raise unknown_name("language code", language, codes or ["en"])
        self._options = {"language": language, "task": "transcribe"} if codes else {}
        self._find_voices = require("silero_vad", extra="speech").get_speech_timestamps_sequence

    def voices(self, samples: np.ndarray) -> list[tuple[int, int]]:
        """Where each stretch of speech starts and stops, in samples."""
        found = self._find_voices(samples, _voice_detector(), min_silence_duration_ms=300, speech_pad_ms=200)
        return [(each["start"], each["end"]) for each in found]

    def words(self, samples: np.ndarray, voices: list[tuple[int, int]]) -> list[tuple[int, str]]:
        """The words in those stretches, each at a sample. Whisper times phrases; words share one evenly."""
        if not voices:
            return []
        voiced = np.concatenate([np.arange(*voice) for voice in voices])
        with self._model.running():
            inputs = self._model.processor(
                samples[voiced], sampling_rate=SAMPLE_RATE, return_attention_mask=True, return_tensors="pt"
            )
            phrases = self._model.network.generate(
                **inputs,
                **self._options,
                return_timestamps=True,
                return_segments=True,
                max_new_tokens=10 + TOKENS_A_SECOND * len(voiced) // SAMPLE_RATE,
            )["segments"][0]
        timed: list[tuple[int, str]] = []
        for phrase in phrases:
            words = split_words(self._model.processor.decode(phrase["tokens"], skip_special_tokens=True))
            start, end = (min(float(phrase[edge]) * SAMPLE_RATE, len(voiced) - 1) for edge in ("start", "end"))
            middles = np.linspace(start, end, 2 * len(words) + 1)[1::2].astype(int)
            timed += zip(voiced[middles].tolist(), words, strict=True)
        return timed


class _SpeechScan(Scan):
    delay = WINDOW_SECONDS + SOUND_LAG

    def __init__(self, transcriber: Transcriber) -> None:
        self._transcriber = transcriber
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
        voices, used = self._transcriber.voices(samples[:WINDOW]), min(WINDOW, len(samples))
        if voices and voices[-1][0] > WINDOW // 2 and voices[-1][1] == WINDOW < len(samples):
            used = voices.pop()[0]
        self._n_held = len(samples) - used
        self._held = [Sound(seconds[used], samples[used:])] if self._n_held else []
        timed = self._transcriber.words(samples, voices)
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
        return _SpeechScan(Transcriber(self._model, self._language))
