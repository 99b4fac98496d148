"""From people's answers to each task's votes, and its label: their majority, or none for a tie."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels
from lnrc.reading.formats.nested import flatten
from lnrc.reading.layouts.records import Answer, ExtractedPairs, NamedRecord, listed
from lnrc.reading.names import normalise
from lnrc.reading.values import are_categories, is_number, mostly
from lnrc.utils.errors import InputError, option

_OF_MATCHING = re.compile(
    r"(?i)(?=.{0,30}$).*(same|differ|dupl|paraph|match|simil|relat|equiv|entail)"
)


@dataclass
class LabellingTask:
    """What people were shown, and their answers to each question about it."""

    shown: NamedRecord
    answers: dict[str, list[Answer]] = field(default_factory=dict)

    def add(self, question: object, answer: object, annotator: object = "") -> None:
        """Note an answer. A list counts as a vote for each of its values."""
        values = [answer] if isinstance(answer, str) and answer.isalnum() else None
        # Some tools describe a person by an object, of which the first field is an id.
        who = next(iter(flatten(annotator).values()), "")
        self.answers.setdefault(str(question), []).extend(
            Answer(value, who) for value in values or flatten(listed(answer)).values() if value
        )


def by_majority(tasks: Iterable[LabellingTask], options: ReadOptions) -> ExtractedPairs | None:
    """Label each task. Returns None if `label_column` names something other than a question."""
    tasks, every = list(tasks), defaultdict[str, list[str]](list)
    for task in tasks:
        for question, answers in task.answers.items():
            every[question] += [answer.value for answer in answers]
    if options.label_column is None:
        chosen = _question({name: answers for name, answers in every.items() if answers}, options)
    else:
        wanted = normalise(options.label_column.removesuffix(".responses"))
        chosen = next((name for name in every if normalise(name) == wanted), "")
        if not chosen:
            return None
    records, unjudged = [], labels.without_verdict({*every[chosen]}, options)
    by_position = {}
    for task in tasks:
        votes = [each for each in task.answers.get(chosen, []) if each.value not in unjudged]
        verdict = _majority([each.value for each in votes], options)
        records.append(task.shown._replace(values=task.shown.values | {chosen: verdict}))
        by_position[task.shown.position] = votes
    return ExtractedPairs(records, chosen, answers=by_position)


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


def _majority(votes: list[str], options: ReadOptions) -> str:
    classes = [labels.class_of(vote, options) for vote in votes]
    leaders = Counter(classes).most_common(2)
    if not leaders or (len(leaders) == 2 and leaders[0][1] == leaders[1][1]):
        return ""
    return votes[classes.index(leaders[0][0])]
