import pytest

from lnrc.analysis.drawing import Picture, panels, plot_seeds


@pytest.mark.parametrize("across", [1, 2])
@pytest.mark.parametrize(
    ("label", "lines"), [("Tq", 2), ("Curriculum, 10% noise", 5), ("A long name " * 12, 25)]
)
def test_a_legend_is_whole_and_leaves_the_panels_their_room(across, label, lines):
    figure, made = panels(["Pairs"] * across)
    for index in range(lines):
        plot_seeds(made[0], [0, 1], [[60], [70]], f"{label} {index}", index)
    Picture.of("name", "Title", "Caption", figure)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    box, panel = legend.get_window_extent(), made[0].get_window_extent()
    assert len(legend.get_texts()) == lines
    assert 0 <= box.x0 < box.x1 <= figure.bbox.width
    assert 0 <= box.y0 < box.y1 < panel.y0
    assert panel.height / figure.dpi > 2
