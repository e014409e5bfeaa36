"""Text to sentences and stems, in any script."""

import unicodedata

import regex
import Stemmer

from weaklabel.errors import unknown_name

# Function words only. The usual lists also hold words that action names need: put, take, up, down, on, off.
_ENGLISH_STOP_WORDS = """
a about again also am an and another any are as at be because been before being both but by can could d did do
does doing done during each for from had has have having he her here hers herself him himself his how i if
into is it its itself just ll m me more most my of or other our re s she should so some such t than that the
their them themselves then there these they this those to too until us ve very was we were what when where
which while who whom whose why will with would you your
"""

# Scripts without spaces have no words to find: Han splits into characters, the others into pairs of them.
_UNSPACED = r"[\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_WORD = regex.compile(rf"(?V1)[{_LETTER}--{_UNSPACED}--\p{{Han}}]+|\p{{Han}}|[{_UNSPACED}&&{_LETTER}]+")
_UNSPACED_START = regex.compile(_UNSPACED)
_SENTENCE_END = regex.compile(r"(?<=[.!?؟।])\s+|(?<=[。\uff01\uff1f])|\n")


def sentences(text: str) -> list[str]:
    """The sentences of `text`; none if it is blank."""
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


class Analyzer:
    """Turns text into the stems of its content words.

    Args:
        language: One of Snowball's, in English ("french"), or "other" to leave words as they are.
    """

    def __init__(self, language: str) -> None:
        language = str(language).lower()
        known = [*Stemmer.algorithms(), "other"]
        if language not in known:
            raise unknown_name("language", language, known)
        self._stemmer = None if language == "other" else Stemmer.Stemmer(language)
        self._turkish = language == "turkish"
        self._stop_words = set(_ENGLISH_STOP_WORDS.split()) if language == "english" else set()
        self._stems_of: dict[str, list[str]] = {}

    def __call__(self, text: str) -> list[str]:
        # Most space-separated pieces repeat, so each is analysed once.
        stems = []
        for piece in text.split():
            if piece not in self._stems_of:
                self._stems_of[piece] = self._analyse(piece)
            stems += self._stems_of[piece]
        return stems

    def _analyse(self, piece: str) -> list[str]:
        piece = unicodedata.normalize("NFKC", piece)
        if self._turkish:
            piece = piece.replace("I", "\u0131").replace("İ", "i")
        words = []
        for word in _WORD.findall(piece.lower()):
            if _UNSPACED_START.match(word):
                words += [word[i : i + 2] for i in range(max(1, len(word) - 1))]
            elif word not in self._stop_words:
                words.append(word)
        return self._stemmer.stemWords(words) if self._stemmer else words
