"""A pair's history: every verdict on it in the order of time, of which the last stands."""

import re
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from lnrc.utils.errors import InputError

HISTORY, TAKEN_BACK = "verdict_history", "withdrawn"
_EVENT = re.compile(rf"(1|0|{TAKEN_BACK})(?: at ([-\d:.T]+Z))?(?: (typed|read) in (.+))?")
in_order = partial(sorted, key=attrgetter("time"))


class Event(NamedTuple):
    """A verdict of 1 or 0, or a take-back. One that an earlier release stored has no time."""

    value: str
    time: str
    source: str
    """The file of corrections that it came in. Empty for the audit's own table or a DataFrame."""
    how: str = "typed"
    """`typed` in a cell of that file, or `read` from the history that the file carried."""

    def __str__(self) -> str:
        time = f" at {self.time}" if self.time else ""
        return self.value + time + (f" {self.how} in {self.source}" if self.source else "")


def parse_history(cell: str, source: str) -> list[Event]:
    """Read the events in a cell of the file `source`."""
    found = [_EVENT.fullmatch(part) for part in cell.split(" | ") if part]
    if not all(found):
        raise InputError(f"{cell[:80]!r} is no {HISTORY}. Undo the change, or clear that cell.")
    return [Event(e[1], e[2] or "", e[4] or source, e[3] or "read") for e in found if e]


def merged(known: list[Event], carried: list[Event], cell: Event, may_clear: bool) -> list[Event]:
    """Add what a file says of a pair: the history that it carries, and its cell if that is edited.

    An edit counts once, from when it is first seen. An emptied cell takes back a verdict that came
    in the same file, or with `may_clear`, anyone's.
    """
    seen = {(event.value, event.time) for event in known}
    new = [event for event in carried if (event.value, event.time) not in seen]
    # One without a time is a copy of some earlier table, and never outdates what is known.
    history = in_order([*(e for e in new if not e.time), *known, *(e for e in new if e.time)])
    own = [event for event in history if cell.source and event.source == cell.source]
    before = in_order([Event("", "", ""), *carried, *(e for e in own if e.how == "typed")])[-1]
    if before.value in (cell.value, cell.value or TAKEN_BACK):
        return history
    if not (cell.value or may_clear or history[-1] in own):
        return known
    # An edit comes after what it replaces, even if that was timed by a clock that is ahead.
    edit = Event(cell.value or TAKEN_BACK, max(cell.time, before.time), cell.source)
    return in_order([*history, edit])
