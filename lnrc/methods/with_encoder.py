"""The base of the methods that fit a label model, to which a pretrained encoder may be added."""

from lnrc.config.settings import Params
from lnrc.methods.base import Method
from lnrc.noise.encoder import Encoder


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


def encoder_of(method: Method) -> Encoder | None:
    """Return the encoder that a method names, if any."""
    name = method.encoder if isinstance(method, WithEncoder) else ""
    return Encoder.find(name) if name else None
