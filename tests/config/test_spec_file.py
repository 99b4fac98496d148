import pytest

from lnrc import InputError
from lnrc.config.spec_file import load_spec, presets
from tests.support import ROOT, tiny_spec


def test_paths_are_relative_to_the_file_and_overrides_to_the_working_directory(
    tmp_path, monkeypatch
):
    (tmp_path / "specs").mkdir()
    (tmp_path / "specs/a.yaml").write_text("datasets: {mine: my pairs.csv}\nmethods: [standard]")
    monkeypatch.chdir(tmp_path)
    dataset = load_spec("specs/a.yaml", ["datasets.mine.dev=2024 #1.csv"]).datasets["mine"]
    assert dataset.train == tmp_path / "specs/my pairs.csv"
    assert dataset.dev == tmp_path / "2024 #1.csv"


def test_one_override_points_all_subsets_of_a_preset_at_a_file(tmp_path):
    spec = load_spec("table2", [f"sources.qqp.train={tmp_path}/q.tsv", "datasets.QQP_50000=null"])
    assert [d.train_size for d in spec.datasets.values()] == [10_000, 20_000, 100_000]
    assert {d.train for d in spec.datasets.values()} == {tmp_path / "q.tsv"}


def test_overrides_are_yaml_and_leave_the_callers_mapping_alone():
    mapping = tiny_spec(model="re2")
    overrides = [
        "noise_rates=0.3",
        "methods=[gce, forward]",
        "model.blocks=2",
        "learning_rate=1e-4",
    ]
    spec = load_spec(mapping, overrides)
    assert [noise.rate for noise in spec.noise_rates] == [0.3]
    assert [entry.name for entry in spec.methods] == ["gce", "forward"]
    assert spec.model == {"name": "re2", "blocks": 2}
    assert spec.learning_rate == 0.0001
    assert mapping == tiny_spec(model="re2")


def test_the_presets_are_those_of_the_manual():
    manual = (ROOT / "docs/sweeps.md").read_text()
    for name in presets():
        assert load_spec(name).methods
        assert f"`{name}`" in manual or f"`{name.partition('-')[0]}-*`" in manual


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("epoch=3", "Unknown key 'epoch'. Did you mean 'epochs'?"),
        ("datasets.tiny.trian=x", "datasets.tiny: Unknown key 'trian'. Did you mean 'train'?"),
        ("noise_rates=[0.5]", "below 0.5, not 0.5"),
        ("noise_rates=[20]", "Write 20% as 0.2"),
        ("noise_rates=[0.1, 0.1]", "List each noise rate once"),
        ("methods=[{name: gce, space: {q: {low: 2, high: 1}}}]", "Swap them"),
        ("methods=[{name: gce, space: {q: 0.5}}]", "list of values"),
        ("seeds=0", "seeds: Give a number above 0, or a list such as"),
        ("epochs", "KEY=VALUE"),
        ("epochs.x=1", "no keys of its own"),
        ("datasets.tiny.source=syntetic", "Did you mean 'synthetic'"),
        ("datasets.tinny=null", "Did you mean 'tiny'"),
        ("sources.qpp.train=x.csv", "no data set reads the files of sources.qpp"),
        ("figures.dataset=other", "not among the datasets"),
    ],
)
def test_a_wrong_spec_names_the_fix(override, message):
    with pytest.raises(InputError) as error:
        load_spec(tiny_spec(), [override])
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [("seeds: 1\nseeds: 2", "appears twice"), ("a: [", "as YAML"), ("", "not a spec")],
)
def test_a_broken_file_is_refused(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_spec(tmp_path / "spec.yaml")
