"""`lnrc report --keep`: a copy of the few records from which a sweep's report can be rebuilt."""

import json
from pathlib import Path

from lnrc.store.folder import SweepFolder
from lnrc.store.repeat import REPEAT, copy_repeat
from lnrc.utils import atomic
from lnrc.utils.cache import write_arrays
from lnrc.utils.errors import InputError
from lnrc.utils.metrics import METRICS


def keep_records(folder: SweepFolder, destination: Path, to_resume: bool) -> None:
    """Copy the manifest, its cells and their winners' and defaults' records, over earlier ones.

    With `to_resume`, the copy also has what an unfinished search needs to carry on: every run's
    record, and the loss tables.
    """
    SweepFolder(destination).check_usable()
    if (destination / "trainings.log").exists():
        raise InputError(f"A sweep has run in {destination}. Give --keep another folder.")
    manifest, root = folder.manifest(), folder.root
    cells = {p.cell: record for p in manifest.places if p.cell and (record := folder.cell(p.cell))}
    keys = {path.stem for path in root.glob("trainings/*.json") if to_resume}
    for record in cells.values():
        if record.choice:
            keys.update(record.choice.trainings.values(), record.choice.defaults.values())
        for key in record.trials[0].trainings if record.trials else ():
            keys.update([key, *folder.on_other_seeds(key, manifest.seeds)])
        keys.update(record.warm_ups.values())
    paths = [root / "sweep.json", *(root / "cells" / f"{key}.json" for key in cells)]
    paths += [root / "trainings" / f"{key}.json" for key in keys]
    paths += root.glob("paused/*.json") if to_resume else []
    replaced = {"cells", "trainings", "paused", "sweep.json"}
    with atomic.replacing_folder(destination, replaced) as new:
        for path in filter(Path.exists, paths):
            values = json.loads(path.read_bytes())
            if path.parent.name == "trainings" and (run := folder.run(path.stem)):
                values["test_blocks"] = folder.with_test_blocks(run, METRICS).test_blocks
            compact = json.dumps(values, separators=(",", ":"))
            atomic.write(new / path.relative_to(root), compact + "\n")
        for key in keys if to_resume else ():
            if (table := folder.stored_table(key)) is not None:
                write_arrays(new / "trainings" / f"{key}.npz", {"loss_table": table})
    copy_repeat(root / REPEAT, destination / REPEAT)
