"""Label Studio's JSON export: tasks with their `data` and `annotations`.

Predictions, drafts and cancelled annotations are no one's answer.
"""

from lnrc.config.dataset import ReadOptions
from lnrc.reading.layouts.records import Cells, ExtractedPairs, NamedRecord, objects, without
from lnrc.reading.layouts.votes import LabellingTask, by_majority

NAME = "Label Studio"
_KINDS_OF_ANSWER = "choices", "rating", "number", "taxonomy"


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for `data` beside annotations, which old versions call completions, or predictions."""
    lists = {"annotations", "completions", "predictions"}
    return any(isinstance(task.get("data"), dict) and lists & task.keys() for task in head)


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Give each task the majority of its annotations."""
    return by_majority(map(_task, records), options)


def _task(record: NamedRecord) -> LabellingTask:
    task = LabellingTask(without(record, lambda name: name not in ("id", "data", "meta")))
    for annotation in objects(record.values.get("annotations") or record.values.get("completions")):
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            annotator = annotation.get("completed_by")
            for result in objects(annotation.get("result")):
                for value in objects(result.get("value")):
                    for kind in value.keys() & _KINDS_OF_ANSWER:
                        task.add(result.get("from_name", "label"), value[kind], annotator)
    return task
