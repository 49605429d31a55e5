"""Random choices that leave no kind out."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import TypeVar

T = TypeVar("T")


def deal(weights: Mapping[T, int], random: Random) -> Iterator[T]:
    """Each kind once, so that a short run has them all, and then shuffled decks without end."""
    deck = list(weights)
    while True:
        random.shuffle(deck)
        yield from deck
        deck = [kind for kind, weight in weights.items() for _ in range(weight)]
