"""The keys of one run: a study's defaults, composed by Hydra, under a user's YAML file, under the keys given."""

import shlex
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from os.path import isfile
from pathlib import Path
from typing import Any

import yaml

from ...conf import FOLDER
from ...conf.schema import KEYS, LAYOUT_KEYS
from ...simulate.designs.registry import OWN_KEYS
from ...simulate.errors import InputError, unknown
from ...simulate.files import Given, read_yaml
from ...simulate.plugins.functions import name_function
from ...simulate.plugins.plugin import Named
from .composing import UNUSED, compose
from .given import as_given

Text = str | list[str] | None  # a value as it was typed
STUDIES = sorted(path.stem for path in (FOLDER / "study").glob("*.yaml"))
DEFAULT_STUDY: str = read_yaml(FOLDER / "config.yaml")["defaults"][0]["study"]
HEADING = "# Written by learnopt. To run it again: learnopt --config-name <the path of this file>\n"
OF_THE_RUN = "trial", "shard", "jobs", "backend", "scheduler", "out"  # the keys that change no result
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Settings:
    study: str
    values: dict[str, Text]  # the study's defaults, with the given keys laid over them
    given: dict[str, Text]  # the keys that the user set
    layout: dict[str, Text]  # the keys that start with `figure.` or `table.`

    def __getitem__(self, key: str) -> Any:
        """Return the value of a key that is no number, as `read_key` gives it."""
        return read_key(key, self.values.get(key))

    @property
    def out(self) -> Path:
        has_default_preset = self["preset"] == read_key("preset", defaults(self.study).get("preset"))
        has_presets = "preset" in self.values  # its file is then a list of runs, of which a user may have several
        name = Path(self["file"]).stem if has_presets and self["file"] else self.study
        suffix = "" if has_default_preset else f"-{self['preset']}"
        return Path(self["out"] or f"outputs/{name}{suffix}").expanduser()

    def apart_from(self, *keys: str) -> tuple[dict[str, Text], dict[str, Text]]:
        """Return the defaults and the given keys, without `keys` and without those that change no result."""
        usual, given = (
            {key: text for key, text in texts.items() if key not in (*OF_THE_RUN, *keys)}
            for texts in (defaults(self.study), self.given)
        )
        return usual, given

    def as_yaml(self) -> str:
        """Write the run as a file. Defaults are comments, since giving a key would overrule a claims or paper file."""
        typed = self.given | self.layout
        plain = {key: list(map(_as_written, text)) if isinstance(text, list) else text for key, text in typed.items()}
        given = yaml.safe_dump({"study": self.study} | plain, sort_keys=False, allow_unicode=True, width=1000)
        usual = [f"# {key}: {text}\n" for key, text in self.values.items() if key not in self.given and text]
        return "".join([given, "# The defaults that apply:\n", *usual])

    def command(self, **more: object) -> str:
        return command({"study": self.study} | self.given | self.layout | more)


def _as_written(text: str) -> object:
    """Write out the keys of an objective that has no file, so that the file repeats the run."""
    return text.content if isinstance(text, Given) and isinstance(text.content, dict) else str(text)


def command(keys: Mapping[str, object]) -> str:
    texts = {key: ",".join(value) if isinstance(value, list) else str(value) for key, value in keys.items()}
    return " ".join(["learnopt", *(f"{key}={shlex.quote(text)}" for key, text in texts.items())])


def make_settings(keys: Mapping[str, object]) -> Settings:
    """Lay the keys over the study's defaults. Only the grid can tell whether an unknown key is a variable."""
    given = {as_in_formulas(key): as_text(key, value) for key, value in with_dots(keys).items()}
    layout = {key: given.pop(key) for key in list(given) if "." in key}
    if strays := layout.keys() - LAYOUT_KEYS.keys():
        raise unknown("key", min(strays), LAYOUT_KEYS)
    study = str(given.pop("study", None) or DEFAULT_STUDY).lower()
    if study not in STUDIES:
        raise unknown("study", study, STUDIES)
    values = dict(defaults(study))
    for key, text in given.items():
        may_be_variable = study_config(study)["about"].get("variables") and can_name_a_variable(key)
        if key not in values and not may_be_variable:
            raise unknown(f"{study} key", key, defaults(study))
        if text is not None:
            values[key] = text
            if not may_be_variable:
                read_key(key, text)
    return Settings(study, values, _without_nulls(given), _without_nulls(layout))


def _without_nulls(texts: Mapping[str, Text]) -> dict[str, Text]:
    return {key: text for key, text in texts.items() if text is not None}


def with_dots(keys: Mapping[str, object]) -> dict[str, object]:
    """Turn `figure: {width: 3}` into `figure.width: 3`."""
    flat: dict[str, object] = {}
    for key, value in keys.items():
        if key in ("figure", "table") and isinstance(value, Mapping):
            flat |= {f"{key}.{name}": item for name, item in value.items()}
        else:
            flat[key] = value
    return flat


def can_name_a_variable(key: str) -> bool:
    return KEYS[key].yields if key in KEYS else key.isidentifier()


def as_in_formulas(name: str) -> str:
    """Spell a name as the parser of formulas does, which reads ϵ as ε."""
    return unicodedata.normalize("NFKC", name)


def as_text(key: str, value: object) -> Text:
    if given := as_given(key, value, []):
        return [given]
    if isinstance(value, range):
        return f"range({value.start},{value.stop},{value.step})"
    if isinstance(value, Mapping):
        raise InputError(f"{key} takes a value or a list, not a mapping")
    if isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", None) != 0:
        texts: list[str] = []
        for item in value:
            text = name_function(item, texts) if callable(item) else as_given(key, item, texts) or item
            texts.append(text if isinstance(text, Named | Given) else str(text))  # these two carry an object
        return texts
    if callable(value):
        return [name_function(value, [])]
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None or value in ("null", "~") else str(value)


def read_key(key: str, text: Text) -> Any:
    """Check the names or flags of a key, and return a list where it may have many. Numbers stay text."""
    schema = KEYS.get(key)
    if text is None or schema is None or schema.is_number or schema.kind == "law":
        return text
    is_listed = schema.kind == "name" or (schema.kind == "flag" and schema.many)
    names: list[Any] = text if isinstance(text, list) else _split(text) if is_listed else [text]
    if not names or not all(names):
        raise InputError(f"{key} has an empty value")
    if choices := FLAGS if schema.kind == "flag" else {choice.lower(): choice for choice in schema.choices}:
        for name in names:
            if name.lower() not in choices:
                raise unknown(f"value of {key}", name, schema.choices or ("true", "false"))
        names = [choices[name.lower()] for name in names]
    if len(names) > 1 and not schema.many:
        raise InputError(f"{key} takes one value, not a list")
    return list(dict.fromkeys(names)) if schema.many else names[0]


def _split(text: str) -> list[str]:
    """Split a list at its commas, but not at those in the name of a file that exists."""
    pieces = (text[1:-1] if text[:1] + text[-1:] == "[]" else text).split(",")
    names = []
    while pieces:
        longest_first = (",".join(pieces[:end]).strip() for end in range(min(len(pieces), 8), 1, -1))
        # Unlike Path.is_file, isfile does not raise where a name is too long.
        path = next((name for name in longest_first if isfile(name) or _names_a_function(name)), None)  # noqa: PTH113
        names.append(path or pieces[0].strip())
        pieces = pieces[names[-1].count(",") + 1 :]
    return names


def _names_a_function(text: str) -> bool:
    path, _, function = text.rpartition(":")
    return function.isidentifier() and isfile(path)  # noqa: PTH113


def defaults(study: str) -> dict[str, Text]:
    composed = study_config(study)
    if "design" in composed:  # the defaults of a design's own keys are the design's
        composed = composed | dict.fromkeys(["matrix", *OWN_KEYS])
    return {key: as_text(key, composed[key]) for key in KEYS if key in composed}


@cache
def study_config(study: str) -> dict[str, Any]:
    return compose([f"file://{FOLDER}"], "config", [f"study={study}", *(f"~hydra/{group}" for group in UNUSED)])
