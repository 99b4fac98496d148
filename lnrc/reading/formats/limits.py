"""What a file may hold. Each limit is far above real use, and stated in `docs/input-files.md`."""

from lnrc.utils.errors import InputError

LINE_LENGTH = 1_000_000
UNBROKEN_BYTES = 16 * 2**20
"""More than the bytes of any line or text that is within `LINE_LENGTH`, however it is escaped."""
ARCHIVE_DEPTH = 3
JSON_DEPTH = 32
PAIR_BYTES = 2 * 2**30
VECTOR_BYTES = 64 * 2**30
RATIO = 500
_ANY_RATIO_BELOW = 64 * 2**20


def check_size(unpacked: int, packed: int, limit: int) -> None:
    """Refuse a file that is too large, or that unpacks to more than real data would."""
    if unpacked > limit:
        raise InputError(f"It holds more than the limit of {limit >> 30} GiB. Use a part of it.")
    if unpacked > max(_ANY_RATIO_BELOW, RATIO * packed):
        raise InputError(
            f"It unpacks to more than the limit of {RATIO} times its size. "
            "If that is right, unpack it first."
        )


def check_length(length: int, *where: object) -> None:
    """Refuse a line or a text that is too long to be one."""
    if length > LINE_LENGTH:
        raise InputError(
            f"{' '.join(map(str, where))} is longer than the limit of {LINE_LENGTH:,} characters. "
            "Check that the file has its line breaks."
        )
