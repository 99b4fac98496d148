"""Matching lists with a loaded model, which encodes a list only once."""

import logging
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from lnrc.inference.candidates import Catalogue
from lnrc.inference.classifier import Classifier
from lnrc.inference.match_tables import grouped_list, pair_table, with_groups, with_unmatched
from lnrc.inference.matching import best_matches, duplicates
from lnrc.inference.model_folder import check_threshold
from lnrc.reading.formats.nested import as_text
from lnrc.reading.lists import TextList
from lnrc.text.boilerplate import find_boilerplate
from lnrc.text.tokens import CHARACTER, share_with
from lnrc.utils.errors import InputError

_MOST_MATCHES = 1000
_SHORTENED = (
    "Texts compared without their boilerplate: %d, such as %.200r as %.200r. "
    "If it matters, give --keep-boilerplate."
)
_OTHER_SCRIPT = (
    "The model's language is %s, but much of the list is in another script. Train on texts like it."
)
_log = logging.getLogger(__name__)


class Matcher:
    """Matches lists, and keeps the vectors of the last one that it searched.

    If texts are asked `one_by_one`, none is cached, and none has a say in another's matches.
    """

    def __init__(self, classifier: Classifier, one_by_one: bool = False) -> None:
        self._classifier = classifier if one_by_one else classifier.caching()
        self._one_by_one = one_by_one
        self._last: Catalogue | None = None

    def match(
        self,
        asked: TextList,
        known: TextList | None,
        top: int | None,
        threshold: float | None,
        grouped: bool = False,
    ) -> pd.DataFrame:
        """Return the table of `LoadedModel.match`, with the threshold in its `attrs`."""
        check_threshold(threshold)
        if top is not None and not 1 <= top <= _MOST_MATCHES:
            raise InputError(f"--top must lie from 1 to {_MOST_MATCHES:,}, and is {top}.")
        classifier, searched = self._classifier, self._catalogue((known or asked).texts)
        scoring = classifier.card.lists
        templates = searched.templates if scoring.slot_bars else {}
        if known:
            boilerplate = searched.boilerplate
            if scoring.omits_boilerplate and not self._one_by_one:
                boilerplate = boilerplate | find_boilerplate([*{*asked.texts}])
            queries = classifier.catalogue(asked.texts, None, boilerplate, not self._one_by_one)
            if scoring.slot_bars and not self._one_by_one:
                templates = queries.templates | templates
            found, threshold = best_matches(
                classifier, queries, searched, templates, top, threshold
            )
            found = with_unmatched(asked, found)
        else:
            found, group, threshold = duplicates(classifier, searched, templates, top, threshold)
            found = with_groups(found, group)
        table = grouped_list(asked, found, group) if grouped else pair_table(asked, known, found)
        table.attrs["threshold"] = threshold
        return table

    def _catalogue(self, texts: list[str]) -> Catalogue:
        if not (last := self._last) or last.listed != texts:
            self._last = last = self._classifier.catalogue(texts, last)
            if cut := [(a, b) for a, b in zip(last.texts, last.bodies, strict=True) if a != b]:
                _log.info(_SHORTENED, len(cut), *cut[0])
            language = self._classifier.card.language
            if language == ("en" if share_with(CHARACTER.pattern, texts) > 0.2 else "zh"):
                _log.warning(_OTHER_SCRIPT, language)
        return last


class Index:
    """Texts under their ids, to look new texts up in. Each is encoded once, at the next query."""

    def __init__(self, classifier: Classifier) -> None:
        self._matcher, self.texts = Matcher(classifier, one_by_one=True), dict[Hashable, str]()
        self._scoring = classifier.card.lists

    def add(self, texts: Any) -> None:
        """Add a dict or a Series of texts by their ids. An id that is there gets the new text."""
        added = _by_id(texts)
        if blank := [key for key, text in added.items() if not text]:
            raise InputError(f"The text of {blank[0]!r} is blank. Leave it out.")
        self.texts = self.texts | added

    def remove(self, ids: Iterable[Hashable]) -> None:
        """Remove the texts that have some ids, or one."""
        gone = {*ids} if pd.api.types.is_list_like(ids) else {ids}
        if absent := gone - self.texts.keys():
            raise InputError(f"The index has no id {absent.pop()!r}.")
        self.texts = {key: text for key, text in self.texts.items() if key not in gone}

    def query(
        self, texts: Any, *, top: int | None = None, threshold: float | None = None
    ) -> pd.DataFrame:
        """Look up a text, a list of them or a dict by ids. Each gets what it would get alone."""
        if threshold is None:
            threshold = self._scoring.fixed_threshold(len(self.texts))
        texts = texts if pd.api.types.is_list_like(texts) else [texts]
        asked = _listed(_by_id(texts if hasattr(texts, "items") else dict(enumerate(texts))))
        if not (known := _listed(self.texts)).texts or not asked.texts:
            none = {"a": asked.columns.index, "b": -1, "probability": None}
            return pair_table(asked, known, pd.DataFrame(none).assign(pair_probability=None))
        return self._matcher.match(asked, known, top, threshold)


def _by_id(texts: Any) -> dict[Hashable, str]:
    items = texts.items() if isinstance(texts, Mapping | pd.Series) else ()
    found = {key: "" if text is pd.NA else as_text(text) for key, text in items}
    if len(found) < len(texts):
        raise InputError('Give each text its own id, as in {17: "How do I pay?"} or a Series.')
    return found


def _listed(texts: dict[Hashable, str]) -> TextList:
    table = pd.DataFrame({"id": [*texts], "text": pd.Series([*texts.values()], dtype=object)})
    return TextList.of(table, table)
