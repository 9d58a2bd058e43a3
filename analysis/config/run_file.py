"""The keys in a user's YAML file. Hydra composes it where it has a defaults list or an interpolation.

Hydra's own reader would take 010 for 8 and 1e-400 for 0. So it is given copies, in which every value is quoted.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from ...simulate.errors import InputError
from ...simulate.files import read_text, read_yaml
from .settings import HEADING, STUDIES, compose, study_config

NAME = "learnopt_run"  # of the copy. Hydra takes no extension but .yaml


def user_config(folder: Path, name: str) -> dict[str, Any]:
    path = folder / (name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")
    keys = read_yaml(path)
    if "defaults" not in keys and ("${" not in str(keys) or path.read_bytes().startswith(HEADING.encode())):
        return keys
    with TemporaryDirectory() as copies:
        folder = path.parent.resolve()
        typed = _copy(folder / path.name, _mirror(folder, copies) / f"{NAME}.yaml", folder, copies)
        try:
            composed, study = compose(_mirror(folder, copies), NAME, ["hydra.searchpath=[pkg://learnopt.conf]"])
        except (HydraException, OmegaConfBaseException, ValueError, RecursionError) as error:
            raise InputError(f"{path}: {str(error).splitlines()[0].replace(NAME, path.stem)}") from None
    # What came from a study's defaults was not given by the user, and a given key may mean more.
    usual = study_config(study) if study in STUDIES else {}
    return {"study": study} | {
        key: composed[key] for key in composed if key in typed or composed[key] != usual.get(key)
    }


def _mirror(path: Path, copies: str) -> Path:
    """Return the place of a file's copy. Copies lie as their files do, so that `../base` finds the same one."""
    return Path(copies, *path.parts[1:])


def _copy(path: Path, copy: Path, folder: Path, copies: str) -> set[str]:
    """Copy a file and those that its defaults list names. Returns all their keys."""
    keys = _with_nulls(read_yaml(path))
    header = re.findall(r"(?m)^#\s*@package.*\n", read_text(path))
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text("".join(header) + yaml.dump(keys, default_style="'", sort_keys=False), encoding="utf-8")
    found = set(keys)
    for name in _included(keys.get("defaults")):
        other = Path(os.path.normpath((folder if name.startswith("/") else path.parent) / f"{name.lstrip('/')}.yaml"))
        if other.is_file() and not _mirror(other, copies).exists():
            found |= _copy(other, _mirror(other, copies), folder, copies)
    return found


def _included(defaults: Any) -> Iterator[str]:
    """Yield the files that a defaults list may mean, without their extension."""
    for entry in defaults if isinstance(defaults, list) else []:
        if isinstance(entry, str):
            yield entry.partition("@")[0].removesuffix(".yaml")
        elif isinstance(entry, dict):
            for group, options in entry.items():
                folder = group.split(" ")[-1].partition("@")[0]  # after `override` or `optional`
                for option in options if isinstance(options, list) else [options]:
                    yield f"{folder}/{option}".removesuffix(".yaml")


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return None if value in ("", "~", "null") else value
