"""Asks the installed cloud-init's validator about keys.

Reads a JSON list of paths, and writes for each one the keys that the validator
knows there, with the JSON types that it takes for them.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

from cloudinit.config import schema

ROOT: dict[str, Any] = schema.get_schema()
ALL_TYPES = ["string", "boolean", "integer", "array", "object"]


def alternatives(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields a schema and all that it refers to or combines."""
    yield node
    if "$ref" in node:
        target: Any = ROOT
        for step in node["$ref"].split("/")[1:]:
            target = target[step]
        yield from alternatives(target)
    for keyword in ("allOf", "anyOf", "oneOf"):
        for member in node.get(keyword, []):
            yield from alternatives(member)


def mappings(nodes: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A list adds nothing to a path."""
    for node in nodes:
        for alternative in alternatives(node):
            yield alternative
            if isinstance(alternative.get("items"), dict):
                yield from mappings([alternative["items"]])


def children(nodes: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    if key == "*":
        return [child for m in mappings(nodes) for child in m.get("patternProperties", {}).values()]
    return [m["properties"][key] for m in mappings(nodes) if key in m.get("properties", {})]


def types(nodes: list[dict[str, Any]]) -> list[str]:
    found: set[str] = set()
    for node in nodes:
        for alternative in alternatives(node):
            declared = alternative.get("type", [])
            found.update([declared] if isinstance(declared, str) else declared)
            found.update("boolean" if isinstance(choice, bool) else "string" for choice in alternative.get("enum", []))
    return [name for name in ALL_TYPES if name in found]


def keys_under(path: str) -> dict[str, list[str]]:
    nodes = [ROOT]
    for key in filter(None, path.split(".")):
        nodes = children(nodes, key)
    return {key: types(children(nodes, key)) for m in mappings(nodes) for key in m.get("properties", {})}


json.dump({path: keys_under(path) for path in json.load(sys.stdin)}, sys.stdout)
