"""Users' TOML files, read into typed structs, with errors that name the key."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
import msgspec.inspect

from gdbproof.errors import BadInput, suggest
from gdbproof.support.files import MIB, read_text

SIZE_LIMIT = MIB
T = TypeVar("T")


def read_toml(path: Path, shape: type[T], kind: str) -> T:
    return convert_table(read_table(path, kind), path, shape, kind)


def read_table(path: Path, kind: str) -> dict[str, object]:
    text = read_text(path, kind, SIZE_LIMIT)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}", hint=f"correct the {kind} there") from error


def convert_table(table: dict[str, object], path: Path, shape: type[T], kind: str) -> T:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object missing required field", "it lacks the key")
        if unknown := re.search(r"unknown field `(.*?)`(.*)", problem, re.DOTALL):
            hint = suggest(unknown[1], set(_keys(msgspec.inspect.type_info(shape))) - {unknown[1]})
            raise BadInput(f'{path}: unknown key "{unknown[1]}"{unknown[2]}', hint=hint) from error
        raise BadInput(
            f"{path}: {problem}", hint=f"correct that key; the manual lists a {kind}'s keys"
        ) from error


def _keys(shape: msgspec.inspect.Type) -> Iterator[str]:
    match shape:
        case msgspec.inspect.StructType():
            for field in shape.fields:
                yield field.encode_name
                yield from _keys(field.type)
        case msgspec.inspect.UnionType():
            for member in shape.types:
                yield from _keys(member)
        case msgspec.inspect.CollectionType():
            yield from _keys(shape.item_type)
