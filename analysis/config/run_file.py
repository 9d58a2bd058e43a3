"""The keys of a command, found in Hydra's order: files and groups, then the values typed, then interpolations."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from ...conf import FOLDER
from ...conf.schema import KEYS, LAYOUT_KEYS
from ...simulate.errors import InputError, unknown
from ...simulate.files import read_yaml
from .composing import DEFAULT, SET_ASIDE, UNUSED, compose, with_nulls, yaml_file
from .hydra_settings import PARAMS, as_sweep, refuse_unsupported, with_own_keys
from .interpolation import LABELS, as_literal, resolved
from .settings import DEFAULT_STUDY, HEADING, STUDIES, study_config


def command_keys(pairs: Sequence[str], folders: Sequence[Path], name: str | None, multirun: bool) -> dict[str, Any]:
    """Return the keys that the user gives by these pairs, and by the file `name` in one of these folders."""
    files = [yaml_file(folder, name) for folder in folders] if name else []
    path = next(filter(Path.is_file, files), files[0]) if files else None
    keys = read_yaml(path) if path else {}
    folders, listed = [path.parent, *folders] if path else folders, str(keys.get("defaults", ""))
    groups, typed, deleted = _sorted(pairs, folders, listed)
    if groups or "defaults" in keys:
        keys = _composed(path, folders, groups)
    elif path and path.read_bytes().startswith(HEADING.encode()):  # what a run wrote is resolved already
        keys = {key: as_literal(value) for key, value in keys.items()}
    elif "${" in str(keys) or "hydra" in keys:
        keys = with_nulls(keys)
    keys = _without(_flattened(keys), deleted)

    params = {key.removeprefix(PARAMS).lstrip("+"): text for key, text in (keys | typed).items() if PARAMS in key}
    if swept_groups := [key for key, text in params.items() if _is_group(key, str(text), folders, listed)]:
        raise _one_option(swept_groups[0])
    for key in typed.keys() | params.keys():
        is_read = key in keys or re.search(rf"[{{:]{re.escape(key)}[}},]", str(keys | typed))
        if "." in key and not re.match(r"(figure|table|hydra)\.", key) and not is_read:
            raise unknown("key", key, [*LAYOUT_KEYS, *keys])
    replaced: set[str] = set()
    for overrides in params, typed:
        # A density that is given later replaces the only earlier one, whichever key that has.
        if overrides.keys() & {"p", "k"} and not (keys.get("p") and keys.get("k")):
            replaced |= {key for key in ("p", "k") if keys.pop(key, None)}
        keys |= overrides
    keys = {key: as_sweep(key, value) for key, value in keys.items() if PARAMS not in key}
    if missing := [key for key, value in keys.items() if value == "???" and key not in typed]:
        raise InputError(f"{missing[0]} is ??? in the file, so it needs a value: give {missing[0]}=")
    refuse_unsupported(keys)
    keys = with_own_keys(keys, typed, multirun)
    return resolved(keys, replaced - keys.keys())


def _sorted(
    pairs: Sequence[str], folders: Sequence[Path], listed: str
) -> tuple[list[str], dict[str, str], dict[str, str | None]]:
    """Sort the pairs into Hydra's overrides of groups, the values of keys, and the keys to delete."""
    groups, typed, deleted = [], dict[str, str](), dict[str, str | None]()
    for pair in pairs:
        signed, equals, value = pair.partition("=")
        key, is_deletion = signed.lstrip("+~"), pair.startswith("~")
        if not equals and not is_deletion:
            hint = f"study={pair}" if pair in STUDIES else "key=value, with no spaces, or in quotes"
            raise InputError(f"cannot read {pair!r}: write {hint}")
        if len(value) > 1 and value[0] == value[-1] in "'\"" and value.count(value[0]) == 2:
            value = value[1:-1]
        if key in typed:
            raise InputError(f"{key} is given twice: write a list as {key}=a,b")
        if _is_group(signed, value, folders, listed):
            if "," in value and not value.startswith("["):
                raise _one_option(key)
            groups.append(f"{signed}='{value}'" if value[:1].isdigit() else pair)
            typed |= {key: value} if key == "study" and value in STUDIES else {}
        elif is_deletion:
            deleted[key] = value if equals else None
        else:
            is_latex = key in LABELS and value.count("$") % 2 == 0 and value.count("$") > value.count("${")
            typed[key] = as_literal(value) if is_latex else value
    return groups, typed, deleted


def _is_group(signed: str, value: str, folders: Sequence[Path], listed: str) -> bool:
    """Tell whether a pair chooses a file in a folder. A key of learnopt does so only if `defaults` lists it."""
    group = signed.lstrip("+~").partition("@")[0]
    is_listed = bool(re.search(rf"[' /]{re.escape(group)}['@]", listed))
    options = {file.stem for folder in (*folders, FOLDER) for file in (folder / group).glob("*.yaml")}
    is_option = not options.isdisjoint(re.findall(r"[\w.-]+", value))
    if group in KEYS or group == "study":
        return is_listed and group != "objective" and (is_option or (bool(options) and signed.startswith("~")))
    is_meant = is_listed or (signed.startswith("+") and (is_option or not value[:1].isdigit()))  # +c=3 is a variable
    return bool(listed or is_meant) and (is_option or (is_meant and bool(options) and not group.startswith("hydra/")))


def _one_option(group: str) -> InputError:
    return InputError(f"a run takes one option of the group {group}: run each by itself, or sweep the keys in them")


def _composed(path: Path | None, folders: Sequence[Path], groups: list[str]) -> dict[str, Any]:
    sources = [f"learnopt://{folder.resolve()}" for folder in (*folders, FOLDER)]
    try:
        keys = compose(sources, path.name if path else None, groups)
    except (HydraException, OmegaConfBaseException, ValueError, RecursionError) as error:
        cause = " ".join(str(error).partition("Config search path")[0].split())
        raise InputError(f"{path}: {cause}" if path else cause) from None
    # A file whose package is `hydra` has changed Hydra's own section.
    own = _flattened({key: part for key, part in keys.pop("hydra").items() if key not in UNUSED}, "hydra.")
    usual = _flattened(study_config(DEFAULT_STUDY)["hydra"], "hydra.")
    changed = {key: value for key, value in own.items() if value != usual.get(key) or ".choices." in key}
    given = {key.replace(SET_ASIDE, "hydra"): value for key, value in keys.items() if value != DEFAULT}
    return {"study": own.get("hydra.runtime.choices.study")} | changed | given


def _flattened(keys: Mapping[str, Any], start: str = "") -> dict[str, Any]:
    """Give nested keys dotted names. The value of one of learnopt's keys stays whole."""
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        is_section = isinstance(value, dict) and (start or key not in KEYS)
        flat |= _flattened(value, f"{start}{key}.") if is_section else {f"{start}{key}": value}
    return flat


def _without(keys: dict[str, Any], deleted: Mapping[str, str | None]) -> dict[str, Any]:
    for key, value in deleted.items():
        kept = {name: text for name, text in keys.items() if not f"{name}.".startswith(f"{key}.")}
        if (kept == keys and key not in KEYS) or value not in (None, keys.get(key)):
            raise InputError(f"cannot delete {key}: no file gives it{'' if value is None else f' the value {value}'}")
        keys = kept
    return keys
