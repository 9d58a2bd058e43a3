"""Resolves `${key}`, as Hydra's multirun would at each point of the sweep.

A run has one text for each key, and not one for each point. But a formula reads the other keys of its own point. So
where n is swept, `N: 2*${n}` becomes the formula `2*n`. To find such places, OmegaConf resolves each value a second
time, with a mark in place of the list of n. A value that cannot be a formula in n is refused.

A single value means the same as it does in a list. So with p = 1/4, the formula `1/${p}` becomes `1/(1/4)`.
"""

import ast
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ...conf.schema import KEYS, LAYOUT_KEYS, VARIABLE
from ...simulate.errors import InputError
from .settings import DEFAULT_STUDY, STUDIES, defaults, read_key, study_config

LABELS = "figure.title", "figure.xlabel", "figure.ylabel", "figure.labels"
FORMULAS = "of", "check", "between", "fit", "sizes", "figure.x", "figure.y", "figure.overlay"  # beside the numbers
# No typed text has these characters. A mark holds the name of a swept key, and a term the text of a compound value.
MARK, TERM = re.compile("\0([^\0]*)\0"), re.compile("\1([^\1\2]*)\2")
BINDING = r"[*·×/%^@]|\band\b"  # the operators that bind more tightly than some other, on either side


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
                return _each_text(_get(config, key), lambda text: _bracketed(key, text))
        return whole[key]

    lists = [key for key, value in whole.items() if _is_swept(key, value)]
    swept = [key for key in lists if _is_swept(key, with_marks(key, lists))]  # the others only follow these
    for key in whole:
        # Inside another interpolation, as in ${sizes.${name}}, a value is a name and no term.
        places = re.findall(rf"(\$\{{[^}}]*)?\$\{{[\w.]*\b{re.escape(key.rpartition('.')[2])}\}}", str(keys))
        if places and not any(places) and key not in swept and _is_compound(key, with_marks(key, swept)):
            known[key] = f"\1{known[key]}\2"
            _put(config, key, known[key])

    def marked(key: str) -> Any:
        value = with_marks(key, swept)
        takes_a_list = key in LAYOUT_KEYS and key not in FORMULAS
        return whole[key] if takes_a_list or (key == "between" and MARK.fullmatch(str(value))) else value

    return _without_helpers(_as_formulas({key: marked(key) for key in own}, whole), str(keys), study)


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


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _each_text(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _is_formula(key: str) -> bool:
    return key in FORMULAS or KEYS.get(key, VARIABLE).is_number


def _is_joined(found: re.Match[str]) -> bool:
    """Tell whether a piece of a formula is only a part of a number or a name, as in 1e-${c}."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    return bool(re.search(r"([\w.\0]|\d[eE][-+])$", before) or re.match(r"[\w.]", after))


def _is_compound(key: str, value: Any) -> bool:
    from ...simulate.formulas.formula import parse  # here, since --help and a misspelt key need no formulas

    with suppress(InputError):
        if _is_formula(key) and isinstance(value, str):
            return isinstance(
                parse(MARK.sub("x", value)).node, ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.IfExp
            )
    return False


def _bracketed(key: str, text: str) -> str:
    """Put brackets around each term of a formula that an operator beside it might tear apart."""

    def whole_term(term: re.Match[str]) -> str:
        before, after = term.string[: term.start()], term.string[term.end() :]
        is_bound = re.search(rf"({BINDING}|[-−]|\bnot)[\s\x01]*$", before) or re.match(rf"[\s\x02]*({BINDING})", after)
        return f"({term[1]})" if is_bound and _is_formula(key) and not _is_joined(term) else term[1]

    while TERM.search(text):
        text = TERM.sub(whole_term, text)
    return text


def _is_swept(key: str, value: Any) -> bool:
    from ...simulate.formulas.formula import parse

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
    unmarked = {key: MARK.sub("", value) for key, value in marked.items() if isinstance(value, str)}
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
        name = names.get(mark[1], mark[1])
        is_number = KEYS.get(name, VARIABLE).is_number and name.isidentifier()
        is_hidden = re.search(rf"\b{re.escape(name)}( in | *=[^=])", mark.string)  # by a sum's index, or by P(…, n=4)
        if _is_formula(key) and is_number and not (_is_joined(mark) or is_hidden):
            return name
        why = "a run has one folder" if key == "out" else "only a number in a formula can follow a sweep"
        raise InputError(f"{key} interpolates {name}, which is swept, but {why}: run each value of {name} by itself")

    def followed(key: str, value: Any) -> Any:
        return _each_text(value, lambda text: MARK.sub(lambda mark: name_in(key, mark), text))

    return {key: followed(key, value) for key, value in keys.items()}


def _without_helpers(keys: Mapping[str, Any], unresolved: str, study: str) -> dict[str, Any]:
    """Drop the keys of the user's that serve only to be interpolated, and would be refused as unused variables."""
    texts = str([value for key, value in keys.items() if key != "out" and key not in LABELS])
    # A plug-in, an objective's file or a file of claims may read a number that no value mentions.
    has_code = re.search(r"\.(py|ya?ml)\b", texts) or ("claim" in defaults(study) and not keys.get("check"))
    may_be_read = has_code and study_config(study)["about"].get("variables")
    helpers = set()
    for key in keys:
        section, dot, _ = key.partition(".")
        if section in (*KEYS, "study", "figure", "table"):
            continue
        if re.search(rf"\$\{{([\w.]+:)?\.*{re.escape(section)}\b", unresolved):
            helpers.add(key)
        elif dot:
            raise InputError(f"nothing uses {key}: interpolate it, or start its file with `# @package _global_`")
    while True:
        kept = {key: value for key, value in keys.items() if key not in helpers}
        read = {key for key in helpers if _mentions(kept, key) or (may_be_read and re.search(r"\b\d", str(keys[key])))}
        if not (variables := {key for key in read if "." not in key}):
            return kept
        helpers -= variables


def _mentions(keys: Mapping[str, Any], name: str) -> bool:
    """Tell whether a value has this name as a word. A slash divides in a formula, and elsewhere belongs to a path."""
    texts = (
        str(value).replace("/", " ") if _is_formula(key) or "{" in str(value) else str(value)
        for key, value in keys.items()
        if key not in ("out", *LABELS)
    )
    return any(re.search(rf"(?<![\w./]){re.escape(name)}(?![\w./]|=[^=])", text) for text in texts)
