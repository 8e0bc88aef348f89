"""Dataclass trees to bytes and back, as an npz of JSON and plain arrays. Nothing is pickled."""

import dataclasses
import io
import json
import math
from collections import defaultdict
from datetime import datetime
from typing import Any, TypeVar, get_origin

import cattrs
import numpy as np

T = TypeVar("T")

converter = cattrs.Converter(detailed_validation=False)
converter.register_structure_hook_func(lambda hint: get_origin(hint) is np.ndarray, lambda a, _: a)
converter.register_structure_hook(datetime, lambda moment, _: moment)


def pack(value: Any) -> bytes:
    # One flat array per type: reading an npz costs by the member, and a model has hundreds.
    pieces: dict[str, list[np.ndarray]] = defaultdict(list)
    filled: dict[str, int] = defaultdict(int)

    def encode(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            kind = part.dtype.name
            pieces[kind].append(part.ravel())
            filled[kind] += part.size
            return {"$array": [kind, filled[kind] - part.size, part.shape]}
        if isinstance(part, np.generic):
            return part.item()
        return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}

    tree = json.dumps(value, default=encode).encode()
    arrays: dict[str, Any] = {kind: np.concatenate(parts) for kind, parts in pieces.items()}
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, json=np.frombuffer(tree, np.uint8), **arrays)
    return buffer.getvalue()


def unpack(packed: bytes, kind: type[T]) -> T:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        arrays = dict(archive)

    def decode(node: dict[str, Any]) -> Any:
        if not isinstance(node.get("$array"), list):
            return node
        dtype, start, shape = node["$array"]
        return arrays[dtype][start : start + math.prod(shape)].reshape(shape)

    return converter.structure(json.loads(arrays["json"].tobytes(), object_hook=decode), kind)
