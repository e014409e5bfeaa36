"""Mel-frequency cepstral coefficients of the sound. Needs the `sound` extra."""

from pathlib import Path

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError
from weaklabel.extras import check_installed, require
from weaklabel.pipeline.channels.base import SOUND_LAG, Channel, Scan
from weaklabel.video import Sound
from weaklabel.video.frames import SAMPLE_RATE

MEL_BANDS = 40
WINDOW_SECONDS = 0.025
STEP_SECONDS = 0.01
# Kaldi's floors assume samples on the scale of 16-bit integers.
FULL_SCALE = 32768
# The log energy of a window whose samples stay within one step of that scale.
SILENCE = np.log(WINDOW_SECONDS * SAMPLE_RATE)


class _MfccScan(Scan):
    delay = SOUND_LAG

    def __init__(self, n_coefficients: int) -> None:
        kaldi = require("kaldi_native_fbank", extra="sound")
        options = kaldi.MfccOptions()
        options.num_ceps, options.mel_opts.num_bins, options.frame_opts.dither = n_coefficients, MEL_BANDS, 0
        self._mfcc = kaldi.OnlineMfcc(options)
        self._n_samples = self._n_windows = 0

    def hear(self, sound: Sound) -> TimedFeatures | None:
        # Kaldi counts samples, but a track can start late or have gaps.
        origin = sound.seconds - self._n_samples / SAMPLE_RATE
        self._mfcc.accept_waveform(SAMPLE_RATE, (sound.samples * FULL_SCALE).tolist())
        self._n_samples += len(sound.samples)
        windows = range(self._n_windows, self._mfcc.num_frames_ready)
        if not windows:
            return None
        values = np.array([self._mfcc.get_frame(window) for window in windows], np.float32)
        self._mfcc.pop(len(windows))
        self._n_windows = windows.stop
        seconds = origin + np.array(windows) * STEP_SECONDS + WINDOW_SECONDS / 2
        audible = values[:, 0] > SILENCE
        return TimedFeatures.unplaced(seconds[audible], values[audible])


class Mfcc(Channel):
    """Kaldi's coefficients, the first being log energy, for each 10 ms that is not silent."""

    needs_sound = True

    def __init__(self, *, n_coefficients: int = 20) -> None:
        if not 2 <= n_coefficients <= MEL_BANDS:
            raise InputError(f"n_coefficients must be from 2 to {MEL_BANDS}, not {n_coefficients}")
        check_installed("kaldi_native_fbank", extra="sound")
        self._n_coefficients = n_coefficients

    def scan(self, video: Path, frame_rate: float) -> Scan:
        return _MfccScan(self._n_coefficients)
