"""From people's answers to each task's votes, and its label: their majority, or none for a tie.

A person counts once on a task, by their last answer.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import multimode

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels
from lnrc.reading.formats.nested import as_text, flatten
from lnrc.reading.layouts.records import Answer, ExtractedPairs, NamedRecord, listed
from lnrc.reading.names import normalise
from lnrc.reading.values import are_categories, is_number, mostly
from lnrc.utils.errors import InputError, option

_OF_MATCHING = re.compile(
    r"(?i)(?=.{0,30}$).*(same|differ|dupl|paraph|match|simil|relat|equiv|entail)"
)
_ISO_TIME = re.compile(r"\d{4}-.*")


@dataclass
class LabellingTask:
    """What people were shown, and their answers to each question about it."""

    shown: NamedRecord
    answers: dict[str, list[Answer]] = field(default_factory=dict)

    def add(self, question: object, answer: object, who: object = "", time: object = "") -> None:
        """Note an answer. A list counts as a vote for each of its values."""
        is_word = isinstance(answer, str) and answer.isalnum()
        values = [str(answer)] if is_word else flatten(listed(answer)).values()
        # Some tools describe a person by an object, of which the first field is an id.
        person = next(iter(flatten(who).values()), "")
        given = self.answers.setdefault(str(question), [])
        turn = as_text(time) if _ISO_TIME.match(as_text(time)) else "", len(given)
        given.extend(Answer(value, person, turn) for value in values if value)


def by_majority(
    tasks: Iterable[LabellingTask], options: ReadOptions, question: str | None = None
) -> ExtractedPairs | None:
    """Label each task. Returns None if `label_column` names something other than a question."""
    tasks = list(tasks)
    every = answers_by_question(tasks)
    if question is None and options.label_column is not None:
        wanted = normalise(options.label_column.removesuffix(".responses"))
        if not (question := next((name for name in every if normalise(name) == wanted), None)):
            return None
    question = question or _question({name: own for name, own in every.items() if own}, options)
    records, by_position, unjudged = [], {}, labels.without_verdict({*every[question]}, options)
    for task in tasks:
        votes = [each for each in task.answers.get(question, []) if each.value not in unjudged]
        by_position[task.shown.position] = votes = votes if options.raw_rows else _latest(votes)
        records.append(task.shown.updated({question: _majority(votes, options)}))
    return ExtractedPairs(records, question, answers=by_position)


def answers_by_question(tasks: list[LabellingTask]) -> defaultdict[str, list[str]]:
    """Gather the values that each question has been given, in all tasks."""
    every = defaultdict[str, list[str]](list)
    for task in tasks:
        for question, answers in task.answers.items():
            every[question] += [answer.value for answer in answers]
    return every


def which_answers(columns: Iterable[str]) -> InputError:
    """Return the error for an export in which several columns could hold the answers."""
    return InputError(
        f"Cannot tell which of {', '.join(columns)} holds people's answers on whether the "
        f"texts match. Name it with {option('label_column')}."
    )


def _question(answers: dict[str, list[str]], options: ReadOptions) -> str:
    """Find the question that asks whether the texts match."""
    for found in (
        [name for name, given in answers.items() if labels.fit(given, options)],
        [name for name, given in answers.items() if may_be_verdicts(given)],
        [n for n, given in answers.items() if are_categories(given) or mostly(given, is_number)],
        [*answers],
    ):
        if len(found) > 1 and options.needs_labels:
            raise which_answers(found)
        if found:
            return found[0]
    return "label"


def may_be_verdicts(answers: list[str]) -> bool:
    """Whether most answers say yes or no, or speak of matching."""
    return mostly(
        answers, lambda answer: labels.is_label(answer) or bool(_OF_MATCHING.match(answer))
    )


def _latest(votes: list[Answer]) -> list[Answer]:
    """Keep each named person's last answer, and every answer that names nobody."""
    last = {each.annotator.casefold(): each.turn for each in sorted(votes, key=lambda v: v.turn)}
    return [v for v in votes if not v.annotator or v.turn == last[v.annotator.casefold()]]


def _majority(votes: list[Answer], options: ReadOptions) -> str:
    classes = [labels.class_of(vote.value, options) for vote in votes]
    leaders = multimode(classes)
    return votes[classes.index(leaders[0])].value if len(leaders) == 1 else ""
