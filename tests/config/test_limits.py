"""Input past a limit is refused by name, and no message shows pydantic's own words."""

import pytest

import lnrc
from lnrc.config.spec_file import load_spec
from tests.support import LOCAL, tiny_spec


@pytest.mark.parametrize("start", [b"", b'[{"text": "'])
def test_one_endless_line(tmp_path, start):
    with (tmp_path / "line").open("wb") as file:
        file.write(start)
        file.truncate(2 * 10**9)
    with pytest.raises(lnrc.InputError, match="limit of 1,000,000 characters"):
        lnrc.check(tmp_path / "line")


@pytest.mark.parametrize("entry", ["k{k}: *a{n}", "<<: *a{n}"])
def test_aliases_that_multiply(tmp_path, entry):
    levels = [
        f"a{n + 1}: &a{n + 1} {{{', '.join(entry.format(k=k, n=n) for k in range(9))}}}"
        for n in range(10)
    ]
    (tmp_path / "spec.yaml").write_text("\n".join(["a0: &a0 {x: 1}", *levels]))
    with pytest.raises(lnrc.InputError, match="limit of 100,000 values"):
        load_spec(tmp_path / "spec.yaml")


def test_an_alias_of_itself():
    with pytest.raises(lnrc.InputError, match="limit of 32 levels"):
        load_spec(tiny_spec(), "space=&a {b: *a}")


@pytest.mark.parametrize(
    "key",
    ["trials", "seeds", "search.seeds", "epochs", "model.hidden", "datasets.tiny.vector_size"],
)
def test_a_billion_of_anything(tmp_path, key):
    with pytest.raises(lnrc.InputError, match="1,000,000,000 is above the limit of"):
        lnrc.dry_run(tiny_spec(), f"{key}=1000000000", out=tmp_path)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("space.epochs=[[1], 2]", "space.epochs.0: Input should be a number, a truth value or a t"),
        ("search=3", "search: Input should be a valid dictionary, not 3."),
        ("datasets.tiny.dev_size=a", "datasets.tiny.dev_size: Input should be a valid integer"),
    ],
)
def test_a_wrong_type_gets_one_line_in_the_specs_own_keys(override, message):
    with pytest.raises(lnrc.InputError) as raised:
        load_spec(tiny_spec(), override)
    assert str(raised.value).startswith(f"spec: {message}")
    assert "\n" not in str(raised.value)


def test_null_is_a_value_to_search(tmp_path):
    spec = tiny_spec(space={"patience": [None, 1]}, trials=2, resources=LOCAL)
    assert lnrc.sweep(spec, "epochs=3", out=tmp_path).complete
    assert lnrc.trials(tmp_path).params.tolist() == ['{"patience": null}', '{"patience": 1}']
