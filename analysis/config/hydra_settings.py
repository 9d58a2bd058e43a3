"""What becomes of Hydra's own settings: each sets a key of learnopt, or changes no run, or is refused by name."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ...conf.schema import KEYS, LAYOUT_KEYS, VARIABLE
from ...simulate.errors import InputError

PARAMS = "hydra.sweeper.params."

# Patterns of `setting=value`, for the settings that learnopt follows and for those that change no run.
ACCEPTED = re.compile(
    r"""hydra[./](
        (run\.dir|sweep\.dir|launcher\.n_jobs|mode|sweeper\.max_batch_size|launcher\.verbose)=.*
        | (job_logging|hydra_logging|verbose|help|hydra_help|output_subdir|runtime|overrides)\b.*
        | job\.(name|config_name|override_dirname|config|env_copy)\b.* | job\.chdir=(false|no)
        | launcher=(basic|joblib) | launcher\.backend=loky | launcher\._target_=.*JoblibLauncher | sweeper=basic
        | (output|env)=default | sweep\.subdir=\$\{hydra[.:]job\.num\} | searchpath=\['?pkg://learnopt\.conf'?\]
        | [^=]*=(None|null)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
INSTEAD = {
    "launcher": "use jobs= on one machine, and shard= or backend=dask for a cluster or a queue such as SLURM",
    "sweeper": "give lists, such as n=16,32, which are run in every combination",
    "sweep": "a whole sweep has one folder, which out= names",
    "output": "name the folder with out=",
    "chdir": "learnopt stays in the working directory, and writes to out=",
    "env": "set the variables in the shell that starts learnopt",
    "callbacks": "call learnopt.analysis.run from Python, between your own steps",
    "searchpath": "name a further folder with --config-dir",
}


def refuse_unsupported(keys: Mapping[str, Any]) -> None:
    for key, value in keys.items():
        if re.match("hydra([./]|$)", key) and not ACCEPTED.fullmatch(f"{key}={value}"):
            advice = next((INSTEAD[word] for word in INSTEAD if word in key), "leave it out")
            raise InputError(f"learnopt cannot follow {key}={value}: {advice}")


def with_own_keys(keys: dict[str, Any], typed: Collection[str], multirun: bool) -> dict[str, Any]:
    """Let Hydra's folders set `out`, and its number of jobs `jobs`. The command line comes before the files."""
    is_sweep = multirun or str(keys.get("hydra.mode")).upper().endswith("MULTIRUN")
    folders = ["hydra.sweep.dir", "hydra.run.dir"] if is_sweep else ["hydra.run.dir", "hydra.sweep.dir"]
    for own, settings in ("out", folders), ("jobs", ["hydra.launcher.n_jobs"]):
        given = [key for key in (own, *settings) if keys.get(key) is not None]
        first, *others = [key for key in given if key in typed] or given or [own]
        if first != own:
            keys = keys | {own: None if (own, keys[first]) == ("jobs", "-1") else keys[first]}  # joblib's "all cores"
        elif others and keys[others[0]] not in (keys[own], f"${{{own}}}") and "${hydra" not in str(keys[own]):
            raise InputError(f"{own} and {others[0]} differ, and mean the same: give one of them")
    return keys


def as_sweep(key: str, text: Any) -> Any:
    """Rewrite Hydra's choice(4,8) and range(start=4,stop=8) as learnopt writes them."""
    can_sweep = isinstance(text, str) and key not in LAYOUT_KEYS and KEYS.get(key, VARIABLE).many
    if not can_sweep or not (call := re.fullmatch(r"\s*(choice|range)\((.+)\)\s*", text)):
        return text
    items = [item.strip() for item in re.findall(r"""(?:'[^']*'|"[^"]*"|[^,])+""", call[2])]
    named = {found[1]: found[2] for item in items if (found := re.fullmatch(r"(\w+) *= *([^=]+)", item))}
    if call[1] == "choice" and not named:
        return [item[1:-1] for item in items] if all(item[0] in "'\"" for item in items) else call[2]
    ends = dict(zip(("start", "stop", "step"), items[: len(items) - len(named)], strict=False))
    are_its_names = named.keys() <= {"start", "stop", "step"} - ends.keys() and "stop" in ends | named
    if call[1] == "range" and named and are_its_names:
        return "range({start},{stop},{step})".format_map({"start": 0, "step": 1} | ends | named)
    return text
