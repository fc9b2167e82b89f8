"""Classifying encrypted images or features, with a key that opens only one model's scores.

A trusted authority calls `setup` with the model. It gives the public key to the senders, who encrypt
their inputs, and the service key to the service, which learns each input's scores.

>>> public, service = keyhole.classifier.setup("model.safetensors")  # doctest: +SKIP
>>> ciphertexts = public.encrypt_pixels(images)  # doctest: +SKIP
>>> service.score(ciphertexts).classes  # doctest: +SKIP
array([7, 2, 1])
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from . import _checks as check
from ._checks import StrPath
from ._errors import InputError
from ._stored import Stored

__all__ = ["Ciphertexts", "PublicKey", "Scores", "ServiceKey", "setup"]


class Ciphertexts(Stored):
    """Encrypted inputs, from a `PublicKey`. `len` gives their number."""

    def __len__(self) -> int:
        return _native.classifier_count(self._handle)

    def _details(self) -> str:
        return f"inputs={len(self)}"


class PublicKey(Stored):
    """A sender's key, from `setup`. It holds no weight and no secret.

    Inputs lie along an array's first axis, as in the shape (inputs, 784) or (inputs, 28, 28). An
    array with exactly `features` values is one input.
    """

    @property
    def features(self) -> int:
        """The number of pixels or features in an input."""
        return _native.classifier_features(self._handle)

    def encrypt_pixels(self, images: ArrayLike) -> Ciphertexts:
        """Encrypts images whose pixels are whole numbers from 0 to 255."""
        pixels = _arrays.whole("images", self._inputs("images", images), np.uint8)
        parts = _arrays.in_parts(pixels, np.ndarray.tobytes)
        return Ciphertexts._of(_native.classifier_encrypt(self._handle, parts, True))

    def encrypt_features(self, features: ArrayLike) -> Ciphertexts:
        """Encrypts inputs as the model takes them: from 0 to 1, or within its `feature_range`."""
        parts = _arrays.in_parts(self._inputs("features", features))
        return Ciphertexts._of(_native.classifier_encrypt(self._handle, parts, False))

    def _inputs(self, name: str, values: ArrayLike) -> NDArray[Any]:
        found = _arrays.reals(name, values)
        if found.size == self.features:
            return found[np.newaxis]
        if found.size == 0 or found.ndim < 2 or math.prod(found.shape[1:]) != self.features:
            cause = f"must be one or more inputs of {self.features} values"
            raise InputError(f"{name} {cause}, and has the shape {found.shape}")
        return found

    def _details(self) -> str:
        return f"features={self.features}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores:
    """What the model says about each input.

    Attributes:
        classes: The class with the highest score, of the shape (inputs,).
        scores: The exact scores of the model rounded to integers, of the shape (inputs, classes).
        logits: The same scores in the float model's own scale.
    """

    classes: NDArray[np.intp]
    scores: NDArray[np.int64]
    logits: NDArray[np.float64]


class ServiceKey(Stored):
    """The service's secret key, from `setup`. It opens the scores of every input."""

    _SECRET = True

    def score(self, ciphertexts: Ciphertexts) -> Scores:
        """Decrypts the model's scores for each input, and nothing else."""
        handle = Ciphertexts._unwrap("ciphertexts", ciphertexts)
        if len(ciphertexts) == 0:
            raise InputError("the ciphertexts hold no input")
        exact, scaled = _native.classifier_score(self._handle, handle)
        scores = _arrays.from_bytes(exact, np.int64).reshape(len(ciphertexts), -1)
        logits = _arrays.from_bytes(scaled, np.float64).reshape(scores.shape)
        return Scores(classes=scores.argmax(axis=1), scores=scores, logits=logits)


def setup(
    model: StrPath,
    *,
    feature_range: tuple[float, float] | None = None,
    input_bound: int | None = None,
    weight_bounds: tuple[int, int] | None = None,
    first_layer: str | None = None,
) -> tuple[PublicKey, ServiceKey]:
    """Makes the senders' key and the service's key for the model in a safetensors file.

    The file is Keyhole's own, or a PyTorch state dict of two linear layers with a square between
    them. The master key is wiped, so nobody can ever open more than this model's scores.

    Args:
        feature_range: The least and the greatest feature that the model takes, by default (0, 1).
            An image's black and white stand for the two.
        input_bound: Features are rounded to whole numbers within ± this. More is finer and slower.
            The default is the model's own, or for a state dict 127, or 15 above 128 features.
        weight_bounds: The same for the float weights of the two layers, by default (127, 127).
        first_layer: The layer of a state dict that takes the features, if its names and shapes
            don't show that.
    """
    public, service = _native.classifier_setup(
        check.path("model", model),
        check.pair(check.real, "feature_range", feature_range),
        check.optional(check.whole, "input_bound", input_bound),
        check.pair(check.whole, "weight_bounds", weight_bounds),
        check.optional(check.text, "first_layer", first_layer),
    )
    return PublicKey._of(public), ServiceKey._of(service)
