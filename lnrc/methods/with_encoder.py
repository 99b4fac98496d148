"""The base of the methods that fit a label model, to which a pretrained encoder may be added."""

from lnrc.config.noise import Noise
from lnrc.config.settings import Params
from lnrc.data.corpus import Corpus
from lnrc.data.quality import count_repeats
from lnrc.methods.base import Method
from lnrc.noise.encoder import Encoder
from lnrc.noise.encoder_usage import Usage
from lnrc.noise.rates import RARE


class WithEncoder(Method):
    """`encoder` is a folder, a name on the hub or NAME@REVISION. With none, nothing is fetched."""

    encoder: str = ""

    def check(self, epochs: int) -> None:
        """Make sure that the encoder loads."""
        if encoder := encoder_of(self):
            encoder.load()

    def recipe(self) -> Params:
        """Stand for the encoder by its revision, which is the same wherever it lies."""
        recipe = {key: value for key, value in super().recipe().items() if key != "encoder"}
        encoder = encoder_of(self)
        return recipe | ({"encoder": encoder.revision} if encoder else {})

    def recipe_on(self, corpus: Corpus, noise: Noise) -> Params:
        """Mark the runs that an earlier label model would have trained differently.

        Those are runs on copies of a pair, on a rare class, or with an encoder's own prefix.
        """
        (negative, positive), clean = noise.by_class, corpus.train.labels.mean()
        matches = clean * (1 - positive) + (1 - clean) * negative
        if noise.kind == "overlap":
            matches = clean
        has_copies = count_repeats(corpus.identities[corpus.train.pairs]) > 0
        encoder = encoder_of(self)
        differs = has_copies or not 1.25 * RARE < matches < 1 - 1.25 * RARE
        return {"label_model": 2} if differs or (encoder and encoder.usage != Usage()) else {}


def encoder_of(method: Method) -> Encoder | None:
    """Return the encoder that a method names, if any."""
    name = method.encoder if isinstance(method, WithEncoder) else ""
    return Encoder.find(name) if name else None
