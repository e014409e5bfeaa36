"""Reading a search query as the model's names."""

import re
from collections.abc import Sequence

import Stemmer

from weaklabel.errors import InputError, unknown_name
from weaklabel.labels import name_key

JOINERS = {"and", "with", "but", "then", ",", ";", "&", "+"}
NEGATIONS = {"not", "no", "without"}


def _words(text: str) -> list[str]:
    return re.findall(r"[,;&+]|[^\s,;&+\-_.!?\"']+", name_key(text))


def parse_query(query: str, names: Sequence[str]) -> list[dict[int, bool]]:
    """Alternatives, each saying which names' columns are wanted (True) or unwanted (False).

    Names match whatever their hyphens and endings, the longest first. Other words may surround a name, but a
    clause with no name at all is an error, since ignoring it would answer another question.
    """
    for column, name in enumerate(names):
        if name_key(name) == name_key(query):
            return [{column: True}]
    stem = Stemmer.Stemmer("english").stemWords
    phrases = sorted(enumerate(map(_words, names)), key=lambda pair: -len(pair[1]))
    words, position = [*_words(query), "or"], 0
    alternatives: list[dict[int, bool]] = [{}]
    wanted, named, strays = True, False, []
    while position < len(words):
        ahead = [(column, phrase, words[position : position + len(phrase)]) for column, phrase in phrases]
        matches = [(len(p), p == said, column) for column, p, said in ahead if p and stem(p) == stem(said)]
        if matches:
            length, _, column = max(matches, key=lambda match: match[:2])
            alternatives[-1][column], named = wanted, True
            position += length
            continue
        word = words[position]
        position += 1
        if word not in {*JOINERS, *NEGATIONS, "or"}:
            strays.append(word)
            continue
        if strays and not named:
            raise unknown_name("tag", " ".join(strays), names)
        # "Without a or b" rules out both.
        if word == "or" and wanted:
            alternatives.append({})
        wanted, named, strays = word not in NEGATIONS and (wanted or word != "or"), False, []
    if not any(alternatives):
        raise InputError(f"the query names no tag; choose from: {', '.join(names)}")
    return [alternative for alternative in alternatives if alternative]
