"""Shards of a sweep, their merged folder, and sweeps that ran other seeds of the same winners."""

import shutil

import pytest

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.search.plan import make_plan
from lnrc.search.shards import take_shard
from lnrc.store.folder import SweepFolder
from lnrc.store.results import read_results
from tests.support import LOCAL, sweep_inline, tiny_spec, untimed

SPEC = tiny_spec(
    methods=["standard", "curriculum", "gce", "forward"],
    noise_rates=[0, 0.2],
    space={"learning_rate": [1e-6, 0.01, 0.03]},
    # The default learns nothing, so it loses a search. A very high rate could win by chance.
    learning_rate=1e-6,
    search={"metric": "log_loss", "start": {"learning_rate": 0.03}},
    trials=3,
    seeds=2,
    resources=LOCAL,
)


def trained(folder):
    return (folder / "trainings.log").read_text().split()


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    lnrc.sweep(SPEC, out=folder / "whole")
    for number in "123":
        assert lnrc.sweep(SPEC, out=folder / number, shard=f"{number}/3").complete
    return folder


def test_merged_shards_are_the_unbroken_sweep_and_train_nothing_twice(sweeps, tmp_path):
    shards = [sweeps / number for number in "312"]
    assert all(map(trained, shards))
    assert sorted(key for each in shards for key in trained(each)) == sorted(
        trained(sweeps / "whole")
    )
    assert lnrc.merge(*shards, out=tmp_path).complete
    assert untimed(tmp_path).equals(untimed(sweeps / "whole"))
    table = "report/table1.md"
    assert (tmp_path / table).read_text() == (sweeps / "whole" / table).read_text()
    assert sweep_inline(SPEC, tmp_path) == []
    lnrc.export(SPEC, sweep=tmp_path, noise=0.2, method="curriculum", out=tmp_path / "model")


def test_a_merge_lists_what_is_missing_and_can_be_made_again(sweeps, tmp_path, call):
    missing = [cell.name for cell in lnrc.status(sweeps / "2").cells]
    code, printed, errors = call("merge", sweeps / "1", sweeps / "3", "--out", "merged")
    listed = [line[9:] for line in printed.splitlines() if line.startswith("Missing: ")]
    assert (code, listed) == (0, missing)
    assert "were not given: 2." in errors
    assert lnrc.merge("merged", sweeps / "2", out="again").complete
    assert lnrc.merge(*(sweeps / number for number in "123"), out="merged").complete
    assert untimed(tmp_path / "merged").equals(untimed(tmp_path / "again"))
    for out in (sweeps / "whole", sweeps / "1"):
        with pytest.raises(lnrc.InputError, match="holds a sweep of its own"):
            lnrc.merge(sweeps / "1", sweeps / "2", out=out)


def test_kept_copies_merge_and_only_what_they_lack_is_trained(sweeps, tmp_path):
    for number in "12":
        lnrc.report(sweeps / number, keep=tmp_path / number)
    assert not [*tmp_path.rglob("*.npz")]
    lnrc.merge(tmp_path / "1", tmp_path / "2", out=tmp_path / "merged")
    jobs = sweep_inline(SPEC, tmp_path / "merged")
    assert sorted(job.key for job in jobs) == sorted(trained(sweeps / "3"))
    assert untimed(tmp_path / "merged").equals(untimed(sweeps / "whole"))
    more = sweep_inline(SPEC | {"seeds": 3}, tmp_path / "merged")
    assert {job.seed for job in more} == {2}


def test_cells_with_no_search_are_shared_by_seed_each_with_its_warm_up(tmp_path):
    spec = tiny_spec(methods=["standard", "curriculum"], seeds=3, resources=LOCAL)
    for number in "1234":
        lnrc.sweep(spec, out=tmp_path / number, shard=f"{number}/4")
    seeds = [lnrc.results(tmp_path / number).seed.tolist() for number in "1234"]
    assert seeds == [[0, 0], [1, 1], [2, 2], []]
    assert not lnrc.merge(tmp_path / "3", tmp_path / "2", out=tmp_path / "merged").complete
    lnrc.merge(*(tmp_path / number for number in "4321"), out=tmp_path / "merged")
    sweep_inline(spec, tmp_path / "whole")
    assert untimed(tmp_path / "merged").equals(untimed(tmp_path / "whole"))
    trials = [lnrc.trials(tmp_path / name).drop(columns="seconds") for name in ("merged", "whole")]
    assert trials[0].equals(trials[1])


@pytest.mark.parametrize("count", [2, 5, 40])
def test_every_seed_of_every_cell_is_in_one_shard_and_with_what_it_starts_from(count):
    rows = ["standard", "gce", {"from": {"row": "gce", "noise_rate": 0.1}, "label": "moved"}]
    plan = make_plan(load_spec(tiny_spec(methods=rows, noise_rates=[0.1, 0.2], trials=2, seeds=3)))
    shards = [take_shard(plan, number + 1, count).cells for number in range(count)]
    tasks = [(key, seed) for cells in shards for key in cells for seed in cells[key].seeds]
    assert sorted(tasks) == sorted((key, seed) for key in plan.cells for seed in range(3))
    assert all(cell.origin in (None, *cells) for cells in shards for cell in cells.values())


@pytest.mark.parametrize("shard", ["0/8", "9/8", "2", "a/b", "1/99999999999"])
def test_a_wrong_shard_is_refused(shard, tmp_path):
    with pytest.raises(lnrc.InputError, match="Shards count from 1"):
        lnrc.sweep(SPEC, out=tmp_path, shard=shard)


def test_the_winners_spec_repeats_every_number_with_no_search(sweeps, tmp_path):
    whole, spec = lnrc.results(sweeps / "whole"), sweeps / "whole/repeat/winners.yaml"
    # Such a curriculum reads the warm-up of its search's first trial, at another learning rate.
    assert (whole.query("method == 'curriculum' and groups > 1").learning_rate > 1e-6).any()
    lnrc.sweep(spec, out=tmp_path)
    again = lnrc.results(tmp_path)
    columns = ["method", "seed", "params", "test_log_loss"]
    assert again[columns].equals(whole[columns])
    assert set(lnrc.trials(tmp_path).trial) == {0}
    assert set(trained(tmp_path)) < set(trained(sweeps / "whole"))
    assert "the winners of an earlier search" in (tmp_path / "report/table1.md").read_text()


def test_what_a_spec_fixes_goes_before_its_winners(sweeps):
    winners = sweeps / "whole/repeat/winners.yaml"
    fixing = ["space=null", "search.start=null", "learning_rate=0.5"]
    plan = make_plan(load_spec(winners, [*fixing, "methods=[{name: gce, params: {q: 0.35}}]"]))
    firsts = [cell.space.first for cell in plan.cells.values()]
    assert {(each.training.learning_rate, each.method.q) for each in firsts} == {(0.5, 0.35)}


def test_a_second_merge_adds_a_shard_and_drops_no_cell(sweeps, tmp_path):
    for number in "123":
        status = lnrc.merge(sweeps / number, out=tmp_path / "merged")
    assert status.complete
    sweep_inline(tiny_spec(), tmp_path / "other")
    with pytest.raises(lnrc.InputError, match="whose cells its tables would lose"):
        lnrc.merge(tmp_path / "other", out=tmp_path / "merged")
    assert lnrc.status(tmp_path / "merged").cells_done == status.cells_done


def test_other_seeds_of_the_same_winners_pool_into_one_row(sweeps, tmp_path):
    spec = sweeps / "whole/repeat/winners.yaml"
    lnrc.sweep(spec, ["seeds=[2]", "methods=[standard, curriculum]"], out=tmp_path / "more")
    lnrc.merge(tmp_path / "more", sweeps / "whole", out=tmp_path / "merged")
    pooled = lnrc.results(tmp_path / "merged")
    seeds = pooled.query("noise_rate > 0").groupby("method", sort=False).seed.agg(list).to_dict()
    assert seeds == {
        "standard": [0, 1, 2],
        "curriculum": [0, 1, 2],
        "gce": [0, 1],
        "forward": [0, 1],
    }
    table = (tmp_path / "merged/report/table1.md").read_text()
    assert "(n=3)" in table
    assert "§" not in table
    longer = shutil.copytree(sweeps / "whole", tmp_path / "longer")
    sweep_inline(SPEC | {"seeds": 3, "methods": ["standard", "curriculum"]}, longer)
    scores = pooled.query("method in ['standard', 'curriculum']").test_log_loss
    assert scores.tolist() == lnrc.results(longer).test_log_loss.tolist()


def test_pooled_searches_test_their_winner_against_the_default_on_all_seeds(sweeps, tmp_path):
    spec = SPEC | {"seeds": [0, 2], "methods": ["standard", "curriculum"], "noise_rates": [0.2]}
    sweep_inline(spec, tmp_path / "more")
    lnrc.merge(sweeps / "whole", tmp_path / "more", out=tmp_path / "merged")
    folder = SweepFolder(tmp_path / "merged")
    cells = [each for each in read_results(folder, tested="accuracy") if len(each.runs) == 3]
    assert [{run.recipe["seed"] for run in cell.default_runs} for cell in cells] == [{1, 2}] * 2


def test_other_seeds_of_other_winners_stay_apart(tmp_path):
    for name, q, seed in (("a", 0.5, 0), ("b", 0.9, 1)):
        row = {"name": "gce", "params": {"q": q}}
        sweep_inline(tiny_spec(methods=["standard", row], seeds=[seed]), tmp_path / name)
    lnrc.merge(tmp_path / "a", tmp_path / "b", out=tmp_path / "both")
    assert lnrc.results(tmp_path / "both").method.tolist() == ["standard"] * 2 + [
        "gce (a)",
        "gce (b)",
    ]
    assert "they differ in method.q" in (tmp_path / "both/report/table1.md").read_text()
