"""Sentence embeddings from a pretrained encoder. Needs the `deep` extra."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np
from sklearn.preprocessing import normalize
from tqdm import tqdm

from weaklabel.errors import InputError
from weaklabel.extras import require
from weaklabel.parallel import parallel_map
from weaklabel.text.words import sentences

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MAX_TOKENS = 256
_BATCH_TOKENS = 1024


def embed(texts: Sequence[str], model: str, *, n_jobs: int | None = None) -> np.ndarray:
    """(texts, dimensions) unit vectors: the mean of the encoder's last layer over each text's tokens.

    Args:
        texts: One or more sentences or names. Tokens past the 256th are ignored.
        model: A name on the Hugging Face hub, or a folder.
        n_jobs: Batches to encode at once.
    """
    torch = require("torch", extra="deep")
    transformers = require("transformers", extra="deep")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        encoder = transformers.AutoModel.from_pretrained(model, use_safetensors=True).float().eval()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the sentence model {model!r}: {error}") from error

    distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    tokens = tokenizer(list(distinct), truncation=True, max_length=_MAX_TOKENS)["input_ids"]
    # A batch holds texts of one length, so nothing is spent on padding.
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    batches = [
        batch
        for length, rows in by_length.items()
        for batch in np.array_split(rows, -(-len(rows) * length // _BATCH_TOKENS))
    ]

    def encode(ids: list[list[int]]) -> np.ndarray:
        with torch.inference_mode():
            means = encoder(input_ids=torch.tensor(ids)).last_hidden_state.mean(dim=1)
            return torch.nn.functional.normalize(means).numpy()

    results = parallel_map(encode, ([tokens[row] for row in batch] for batch in batches), n_jobs=n_jobs)
    shown = tqdm(results, "sentences", len(batches), unit="batch", delay=2, leave=False, disable=None)
    vectors = np.concatenate(list(shown))[np.argsort(np.concatenate(batches))]
    return vectors[[distinct[text] for text in texts]]


def embedding_relatedness(
    descriptions: Sequence[str], phrases: Sequence[str], model: str, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """How near each description is to each phrase, and the descriptions' unit vectors.

    A description's vector is the mean of its sentences' vectors, so none is too long for the encoder. Its
    relatedness is the mean of two cosines: that vector's, and its best sentence's. None may be blank.
    """
    parts = [sentences(description) for description in descriptions]
    vectors = embed([*phrases, *chain.from_iterable(parts)], model, n_jobs=n_jobs)
    targets, vectors = vectors[: len(phrases)], vectors[len(phrases) :]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    whole = normalize(np.add.reduceat(vectors, starts))
    return (whole @ targets.T + np.maximum.reduceat(vectors @ targets.T, starts)) / 2, whole
