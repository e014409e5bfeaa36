"""Slow, obvious versions of the topic models' maths."""

from itertools import product
from math import lgamma

import numpy as np
from scipy.special import expit

from weaklabel.topics import LDA
from weaklabel.topics.corpus import Corpus, check_counts


def corpus_of(X):
    return Corpus.from_counts(check_counts(LDA(), X, fitting=True))


def count(corpus, topics, n_topics):
    """Documents x topics and words x topics."""
    documents, words = (np.zeros((n, n_topics), int) for n in corpus.counts.shape)
    np.add.at(documents, (np.repeat(np.arange(len(documents)), corpus.lengths), topics), 1)
    np.add.at(words, (corpus.words, topics), 1)
    return documents, words


def log_polya(counts, prior):
    """One Dirichlet-multinomial; a zero prior forbids its outcome."""
    if counts[prior == 0].any():
        return -np.inf
    cells = sum(lgamma(n + a) - lgamma(a) for n, a in zip(counts, prior, strict=True) if a)
    return cells - lgamma(counts.sum() + prior.sum()) + lgamma(prior.sum())


def log_joint(documents, words, alpha, beta):
    """log p(words, topics); `alpha` is documents x topics."""
    topics = sum(log_polya(column, np.full(len(words), beta)) for column in words.T)
    return topics + sum(map(log_polya, documents, np.broadcast_to(alpha, documents.shape)))


def logistic_likelihood(documents, Y, coef, intercept, relevant, offset):
    """Eq. 2, over all documents."""
    kept = documents * relevant
    present = expit(kept @ coef / np.maximum(kept.sum(1) + offset, 1)[:, None] + intercept)
    return np.prod(np.where(Y == 1, present, 1 - present), where=~np.isnan(Y))


def correspondence_likelihood(documents, Y, eta):
    """CorrLDA's p(tags | topics), summed over the topics that the tags might have come from."""
    pairs, used, total = np.argwhere(Y == 1), np.flatnonzero(documents.any(0)), 0
    for sources in product(used, repeat=len(pairs)):
        tags, weight = np.zeros((documents.shape[1], Y.shape[1]), int), 1
        for (d, tag), k in zip(pairs, sources, strict=True):
            weight *= documents[d, k] / documents[d].sum() * (tags[k, tag] + eta)
            weight /= tags[k].sum() + eta * Y.shape[1]
            tags[k, tag] += 1
        total += weight
    return total


def posterior(chain, topics, likelihood=lambda documents: 1):
    """The probability of every assignment of `topics` to the chain's tokens, in `product` order."""
    weights = []
    for state in product(topics, repeat=len(chain.topics)):
        documents, words = count(chain.corpus, list(state), chain.n_topics)
        joint = log_joint(documents, words, chain.allowed * chain.alpha, chain.beta)
        weights.append(np.exp(joint) * likelihood(documents))
    return np.array(weights) / sum(weights)


def fold_in(x, phi, prior, n_steps):
    """One document's expected topic counts; `phi` is words x topics."""
    theta = np.ones(phi.shape[1])
    for _ in range(n_steps):
        counts = x @ (phi * theta / (phi @ theta)[:, None])
        theta = counts + prior
    return counts
