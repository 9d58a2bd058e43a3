"""Resolves `${key}`, as Hydra's multirun would at each point of the sweep.

A run has one text for each key, and not one for each point. But a formula reads the other keys of its own point. So
where n is swept, `N: 2*${n}` becomes the formula `2*n`. To find such places, OmegaConf resolves each value a second
time, with a mark in place of the list of n. A value that cannot be a formula in n is refused.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ...conf.schema import KEYS, LAYOUT_KEYS, VARIABLE
from ...simulate.errors import InputError
from .settings import DEFAULT_STUDY, STUDIES, defaults, read_key, study_config

LABELS = "figure.title", "figure.xlabel", "figure.ylabel"
FORMULAS = "of", "check", "fit", "sizes", "figure.x", "figure.overlay"  # beside the keys that are numbers
MARK = re.compile("\0(.*?)\0")  # no typed text has this character


def resolved(keys: Mapping[str, Any], implied: Collection[str]) -> dict[str, Any]:
    """Return learnopt's keys with their interpolations resolved. The `implied` keys have values only at a point."""
    own = {key: value for key, value in keys.items() if not re.match("hydra[./]", key) and value is not None}
    study = str(keys.get("study")).lower()
    study = study if study in STUDIES else DEFAULT_STUDY
    if "${" not in str(keys):
        return _without_helpers(own, "", study)
    folder = "${hydra.run.dir}" if "hydra.run.dir" in keys else "${out}"
    runtime = {"cwd": as_literal(str(Path.cwd())), "output_dir": folder}
    known = {"hydra.job.name": "learnopt", "hydra.runtime": runtime, **defaults(study), "study": study}
    known |= {key: value for key, value in keys.items() if value is not None or known.get(key) is None}
    varied = {str(known["vary"])} - own.keys() if isinstance(known.get("vary"), str) else set()
    known |= {key: f"\0{key}\0" for key in (*implied, *varied)}
    setup_globals()  # Hydra's resolvers, such as ${now:%Y}
    config = OmegaConf.create()
    for key, value in known.items():
        _put(config, key, value)
    whole = defaults(study) | {key: _get(config, key) if "${" in str(value) else value for key, value in own.items()}

    def with_marks(key: str, swept: list[str]) -> Any:
        if "${" in str(known[key]):
            for other in lists:
                _put(config, other, f"\0{other}\0" if other in swept and other != key else known[other])
            with suppress(InputError):  # ${n[0]} reads the list itself
                return _get(config, key)
        return whole[key]

    lists = [key for key, value in whole.items() if _is_swept(key, value)]
    swept = [key for key in lists if _is_swept(key, with_marks(key, lists))]  # the others only follow these
    takes_lists = {*LAYOUT_KEYS, "between"} - set(FORMULAS)
    marked = {key: whole[key] if key in takes_lists else with_marks(key, swept) for key in own}
    return _without_helpers(_as_formulas(marked, whole), str(keys), study)


def as_literal(value: Any) -> Any:
    """Escape each `${`, so that a value comes out of interpolation as it went in."""
    if isinstance(value, list):
        return list(map(as_literal, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _put(config: DictConfig, key: str, value: Any) -> None:
    def in_this_config(item: Any) -> Any:  # Hydra's resolver `hydra:` works only inside an application
        return re.sub(r"(?<!\\)\$\{hydra:", "${hydra.", item) if isinstance(item, str) else item

    try:
        value = list(map(in_this_config, value)) if isinstance(value, list) else in_this_config(value)
        OmegaConf.update(config, key, value, merge=False)
    except OmegaConfBaseException:
        raise InputError(f"{key} has a broken interpolation: write ${{key}}, or \\${{ for these signs") from None


def _get(config: DictConfig, key: str) -> Any:
    try:
        value = OmegaConf.select(config, key, throw_on_missing=True)
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
    except (OmegaConfBaseException, RecursionError) as error:
        raise InputError(f"{key}: {str(error).splitlines()[0]}") from None


def _is_swept(key: str, value: Any) -> bool:
    from ...simulate.formulas.formula import parse  # here, since --help and a misspelt key need no formulas

    schema = KEYS.get(key, VARIABLE)
    if key in LAYOUT_KEYS or not schema.many or not isinstance(value, str | list):
        return False
    with suppress(InputError):
        if schema.kind in ("name", "flag"):
            return len(read_key(key, value)) > 1
        return isinstance(value, list) or parse(MARK.sub("x", value)).is_list
    return False


def _as_formulas(marked: Mapping[str, Any], whole: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each mark by the name of its key. After `n: ${sizes.small}`, n takes that list, and stands for it."""
    keys, names = dict(marked), dict[str, str]()
    unmarked = MARK.sub("", " ".join(value for value in marked.values() if isinstance(value, str)))
    for key in (key for key in dict.fromkeys([*KEYS, *keys]) if key in keys and key.isidentifier()):
        mark = MARK.fullmatch(str(keys[key]))
        if (
            mark
            and KEYS.get(key, VARIABLE).many
            and mark[1] not in (*KEYS, *names)
            and not _mentions(unmarked, mark[1])
        ):
            names[mark[1]], keys[key] = key, whole[key]

    def name_in(key: str, mark: re.Match[str]) -> str:
        name, before, after = names.get(mark[1], mark[1]), mark.string[: mark.start()], mark.string[mark.end() :]
        is_formula = key in FORMULAS or KEYS.get(key, VARIABLE).is_number
        is_joined = re.search(r"([\w.\0]|\d[eE][-+])$", before) or re.match(r"[\w.]", after)  # as in 1e-${c}
        is_hidden = re.search(rf"\b{re.escape(name)}( in | *=[^=])", mark.string)  # by a sum's index, or by P(…, n=4)
        if is_formula and KEYS.get(name, VARIABLE).is_number and name.isidentifier() and not (is_joined or is_hidden):
            return name
        why = "a run has one folder" if key == "out" else "only a number in a formula can follow a sweep"
        raise InputError(f"{key} interpolates {name}, which is swept, but {why}: run each value of {name} by itself")

    def followed(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: followed(key, item) for name, item in value.items()}
        if isinstance(value, list):
            return [followed(key, item) for item in value]
        return MARK.sub(lambda mark: name_in(key, mark), value) if isinstance(value, str) else value

    return {key: followed(key, value) for key, value in keys.items()}


def _without_helpers(keys: Mapping[str, Any], unresolved: str, study: str) -> dict[str, Any]:
    """Drop the keys of the user's that serve only to be interpolated, and would be refused as unused variables."""
    texts = str([value for key, value in keys.items() if key != "out" and key not in LABELS])
    # A plug-in, an objective's file or a file of claims may read a number that no value mentions.
    has_code = re.search(r"\.(py|ya?ml)\b", texts) or ("claim" in defaults(study) and not keys.get("check"))
    may_be_read = has_code and study_config(study)["about"].get("variables")
    kept = {}
    for key, value in keys.items():
        section, dot, _ = key.partition(".")
        is_own = section not in (*KEYS, "study", "figure", "table")
        is_helper = is_own and re.search(rf"\$\{{([\w.]+:)?\.*{re.escape(section)}\b", unresolved)
        if is_own and dot and not is_helper:
            raise InputError(f"nothing uses {key}: interpolate it, or start its file with `# @package _global_`")
        if not is_helper or (not dot and (_mentions(texts, key) or (may_be_read and re.search(r"\b\d", str(value))))):
            kept[key] = value
    return kept


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w./]){re.escape(name)}(?![\w./=])", text))
