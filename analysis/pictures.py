"""The pictures beyond Figs 1 to 3. Each is drawn only if the sweep has something to show in it."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np

from lnrc.analysis.drawing import (
    Picture,
    column_title,
    dataset_title,
    paired_panels,
    panels,
    plot_seeds,
    seeds_note,
)
from lnrc.store.records import Manifest, NoiseScores, TableCell
from lnrc.store.results import Result

K = TypeVar("K", bound=Hashable)

NAMES = "noise", "stages", "scores", "curves"
_MOST_PANELS = 6


def build_pictures(manifest: Manifest, results: list[Result]) -> list[Picture]:
    """Draw from the cells of the tables that are done."""
    cells = [result for result in results if result.state == "done" and not result.place.varies]
    drawn = (draw(manifest, cells) for draw in (_noise, _stages, _scores, _curves))
    return [picture for picture in drawn if picture]


def _noise(manifest: Manifest, cells: list[Result]) -> Picture | None:
    uniform = (cell for cell in cells if cell.place.noise.kind == "uniform")
    datasets = {
        name: own
        for name, own in _grouped(uniform, lambda place: place.dataset).items()
        if len({cell.place.noise for cell in own}) > 1
    }
    if not datasets:
        return None
    figure, made = panels([dataset_title(name, manifest) for name in datasets])
    methods = list(dict.fromkeys(place.shown_title for place in manifest.places))
    for axes, (name, own) in zip(made, datasets.items(), strict=True):
        own.sort(key=lambda cell: (methods.index(cell.place.shown_title), cell.place.noise.rate))
        for title, row in _grouped(own, lambda place: place.shown_title).items():
            rates = [100 * cell.place.noise.rate for cell in row]
            plot_seeds(axes, rates, [cell.accuracies for cell in row], title, methods.index(title))
        majority = 100 * manifest.datasets[name].majority_accuracy
        axes.axhline(majority, color="0.6", linewidth=1, label="Majority class")
        axes.set_xticks(sorted({100 * cell.place.noise.rate for cell in own}))
        axes.set(xlabel="Labels flipped (%)", ylabel="Test accuracy (%)")
    return Picture.of("noise", "Accuracy against noise", seeds_note(manifest), figure)


def _stages(manifest: Manifest, cells: list[Result]) -> Picture | None:
    staged = (cell for cell in cells if len(cell.runs[0].stages) > 1)
    datasets = _grouped(staged, lambda place: place.dataset)
    if not datasets:
        return None
    figure, made = paired_panels(
        [dataset_title(name, manifest) for name in datasets],
        "Stage",
        "Flipped labels (%)",
        "Positive labels (%)",
    )
    labels: dict[str, int] = {}
    for own, (flipped, positives) in zip(datasets.values(), made, strict=True):
        for cell in own:
            label = f"{cell.place.shown_title}, {cell.place.noise.phrase}"
            index = labels.setdefault(label, len(labels))
            stages = list(zip(*(run.stages for run in cell.runs), strict=False))
            x = range(1, len(stages) + 1)
            plot_seeds(
                flipped, x, [[100 * s.flipped for s in each] for each in stages], label, index
            )
            plot_seeds(
                positives, x, [[100 * s.positives for s in each] for each in stages], label, index
            )
    caption = f"A stage holds those before it, and the last is all pairs. {seeds_note(manifest)}"
    return Picture.of("stages", "What each stage trains on", caption, figure)


def _scores(manifest: Manifest, cells: list[Result]) -> Picture | None:
    # In each column, the warm-up that a curriculum read. Standard's winner may be another run.
    drawn: dict[str, tuple[str, list[NoiseScores]]] = {}
    for cell in sorted(cells, key=lambda each: not each.warm_ups):
        runs = cell.warm_ups or (cell.runs if cell.place.is_standard else [])
        if found := [run.noise_scores for run in runs if run.noise_scores]:
            rate = runs[0].recipe["learning_rate"]
            whose = (
                f"the warm-up that {cell.place.shown_title} read" if cell.warm_ups else "Standard"
            )
            source = f"{whose}, at a learning rate of {rate:g}"
            drawn.setdefault(column_title(cell.place, manifest), (source, found))
    if not (titles := [*drawn][:_MOST_PANELS]):
        return None
    figure, made = panels(titles, across=2 if len(titles) == 4 else 3)
    for axes, (_, seeds) in zip(made, drawn.values(), strict=False):
        edges = np.linspace(0, seeds[0].highest, len(seeds[0].clean) + 1)
        clean = np.mean([each.clean for each in seeds], axis=0)
        flipped = np.mean([each.flipped for each in seeds], axis=0)
        axes.stairs(clean, edges, fill=True, color="0.75", label="Clean")
        axes.stairs(flipped, edges, color="#a33800", hatch="///", linewidth=1.2, label="Flipped")
        axes.set(xlabel="Noise metric", ylabel="Training pairs")
    sources = " and from ".join(dict.fromkeys(drawn[title][0] for title in titles))
    caption = (
        f"From {sources}. The paper's metric at λ = 0.8 and k = 6, or all epochs if there are "
        "fewer, averaged over seeds. The last bin holds all higher scores."
    )
    return Picture.of("scores", "Clean against flipped pairs", caption, figure)


def _curves(manifest: Manifest, cells: list[Result]) -> Picture | None:
    columns = _grouped(
        cells if manifest.curves else (), lambda place: column_title(place, manifest)
    )
    if not columns:
        return None
    figure, made = paired_panels([*columns], "Epoch", "Mean batch loss", "Training accuracy (%)")
    methods = list(dict.fromkeys(place.shown_title for place in manifest.places))
    for own, (loss, accuracy) in zip(columns.values(), made, strict=True):
        for cell in own:
            epochs = list(zip(*(run.epochs for run in cell.runs), strict=False))
            x, title = range(1, len(epochs) + 1), cell.place.shown_title
            losses = [[math.nan if e.loss is None else e.loss for e in each] for each in epochs]
            accuracies = [[100 * epoch.train_accuracy for epoch in each] for each in epochs]
            plot_seeds(loss, x, losses, title, methods.index(title))
            plot_seeds(accuracy, x, accuracies, title, methods.index(title))

    caption = f"As seen in training, dropout included. {seeds_note(manifest)}"
    return Picture.of("curves", "Loss and training accuracy", caption, figure)


def _grouped(cells: Iterable[Result], key: Callable[[TableCell], K]) -> dict[K, list[Result]]:
    groups: dict[K, list[Result]] = {}
    for cell in cells:
        groups.setdefault(key(cell.place), []).append(cell)
    return groups
