"""A floor model as a file: JSON that holds numbers and names, and no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

from warehouse.errors import CitytwinError, reading

FORMAT = "citytwin floor model"
VERSION = 1
LARGEST_BYTES = 200 * 2**20  # a model is some MB
REMEDY = "Save it again with citytwin save-model."


def write_model(path: Path, definitions: dict[bool, Any]) -> None:
    """`definitions` has the model for buildings with a height, and maybe the one for the rest."""
    models = [{"with_height": key, "definition": value} for key, value in definitions.items()]
    content = {"format": FORMAT, "version": VERSION, "sha256": _digest(models), "models": models}
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def read_model(path: Path) -> dict[bool, Any]:
    with reading(path, "a floor model", REMEDY):
        if path.stat().st_size > LARGEST_BYTES:
            raise ValueError("it is over 200 MiB")
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise ValueError("it is some other JSON")
        if content["version"] > VERSION:
            raise CitytwinError(f"{path} was saved by a newer citytwin. Upgrade to use it.")
        if content["sha256"] != _digest(content["models"]):  # LightGBM can crash on damaged trees
            raise ValueError("it was changed after it was saved")
        return {model["with_height"]: model["definition"] for model in content["models"]}


def _digest(models: object) -> str:
    return hashlib.sha256(json.dumps(models, sort_keys=True).encode()).hexdigest()
