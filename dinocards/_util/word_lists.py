"""Looking up many comma-separated words at once: a few times as fast as `split` and a dict."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

UNKNOWN = -1
LONGEST_WORD = 64  # bytes; a longer one is never found
_SLOT_BITS = 18  # so that a thousand words soon find a slot each
_LIMB = 8  # bytes that are compared as one number


class WordList:
    """Some hundred distinct words. A hash proposes one of them, and then every byte is compared."""

    def __init__(self, words: Sequence[str]) -> None:
        spelt = [f"{word},".encode() for word in words]
        findable = [number for number, word in enumerate(spelt) if len(word) <= LONGEST_WORD + 1]
        limbs = -(-max((len(spelt[number]) for number in findable), default=1) // _LIMB)
        self._width = width = limbs * _LIMB
        # Each with its comma and then zeros, (words, limbs). The rest are cut short of theirs.
        self._words = np.array(spelt, f"S{width}").view(np.uint64).reshape(-1, limbs)
        # By length, the bits that belong to a word.
        self._masks = (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view(np.uint64)
        self._numbers = np.full(2**_SLOT_BITS, UNKNOWN, np.int16)  # by slot
        draw = random.Random(0).getrandbits
        while True:
            self._factors = np.array([draw(64) for _ in range(limbs)], np.uint64)
            slots = self._slots(self._words[findable])
            if len(set(slots.tolist())) == len({spelt[number] for number in findable}):
                break
        self._numbers[slots] = findable

    def _slots(self, words: NDArray[np.uint64]) -> NDArray[np.int64]:
        return (words @ self._factors >> np.uint64(64 - _SLOT_BITS)).view(np.int64)

    def find(self, texts: Sequence[str]) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        """The number of every word in these ASCII texts, or UNKNOWN, and where each text's end."""
        width = self._width
        data = ",".join(["", *texts, " " * width]).encode("ascii")
        commas = (np.frombuffer(data, np.uint8) == ord(",")).nonzero()[0]
        onwards = np.ndarray(len(data) - width, f"V{width}", data, 1, (1,))  # after each byte
        words = onwards[commas[:-1]].view(np.uint64).reshape(-1, width // _LIMB)
        words &= self._masks.take(np.diff(commas), axis=0, mode="clip")
        numbers = self._numbers.take(self._slots(words))
        if (differs := words != self._words.take(numbers, axis=0)).any():
            numbers[differs.any(axis=1)] = UNKNOWN
        return numbers, commas.searchsorted(np.cumsum([len(text) + 1 for text in texts]))
