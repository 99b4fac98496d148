"""Parsing a spec's YAML, with two checks that PyYAML lacks: repeated keys, and size."""

from typing import Any

import yaml

MOST_BYTES = 2**20
_MOST_VALUES, _DEEPEST = 100_000, 32


def parse_yaml(source: str | bytes) -> Any:
    """Return the value of a YAML text. Raises `yaml.YAMLError` if it is faulty or past a limit."""
    if len(source) > MOST_BYTES:
        raise yaml.YAMLError("It is larger than the limit of 1 MiB for a spec.")
    try:
        return yaml.load(source, _Loader)
    except RecursionError:
        raise yaml.YAMLError(f"It is nested deeper than the limit of {_DEEPEST} levels.") from None


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Count the values level by level first, since nested aliases multiply without bound."""
        level, room = [node], _MOST_VALUES
        for _ in range(_DEEPEST):
            collections = [each for each in level if isinstance(each, yaml.CollectionNode)]
            if (room := room - sum(len(each.value) for each in collections)) < 0:
                raise yaml.YAMLError(
                    f"With its aliases spelt out, it is past the limit of {_MOST_VALUES:,} values."
                )
            items = (item for each in collections for item in each.value)
            level = [part for it in items for part in (it if isinstance(it, tuple) else [it])]
        if level:
            raise RecursionError
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key, which PyYAML would let replace the first in silence."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"The key {key.value!r} appears twice. Remove one."
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)
