"""The command line: its options, its help, and what a run prints."""

import argparse
import io
import sys
import traceback
import warnings
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from ..conf import FOLDER
from ..conf.schema import KEYS, LAYOUT_KEYS
from ..simulate.designs.registry import OWN_KEYS
from ..simulate.errors import STOPPED, InputError, PluginError, say
from ..simulate.files import read_yaml
from .config.run_file import command_keys
from .config.settings import DEFAULT_STUDY, STUDIES, Settings, as_text, defaults, make_settings, read_key, study_config

USAGE = """\
learnopt: Monte Carlo tests of what can be learned, and optimised, from random pairs (set, value).

usage: learnopt study=NAME [key=value ...]

A value is a number (1e6, 1/10), a formula in other keys (2*n), a list (16,32) or a range(8,20).
Lists multiply into a grid. Running a command again computes only the trials that are missing.

{studies}

options:
  study=NAME --help    that study's keys and their defaults
  --config-name FILE   take keys from a YAML file, such as a run's config.yaml
  --config-dir FOLDER  where that file is, its groups, and your own objective/NAME.yaml
  --config-path FOLDER the same, but reads its config.yaml if no file or study is named
  --cfg                print the keys of the run, and stop
  -m, --multirun       changes nothing: lists always sweep
  --version"""


CFG_WORDS = {(flag, word) for flag in ("--cfg", "-c") for word in ("job", "all")}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return the study's exit code, or 2 after bad input or a failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a letter of a user's names
    warnings.showwarning = lambda message, *_, **__: say(f"learnopt: warning: {message}")
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        say(STOPPED)
        return 130
    except PluginError as error:
        message = str(error)
    except InputError as error:
        message = " ".join(str(error).splitlines())
    except OSError as error:
        message = f"{error.strerror}: {error.filename}. Finished trials are kept" if error.filename else str(error)
    except MemoryError:
        message = "out of memory: lower jobs=, n or N. Finished trials are kept"
    except Exception as error:  # Python would exit with 1, which stands for a refuted claim
        say(traceback.format_exc(), end="")
        message = f"this {type(error).__name__} is a fault of learnopt. Finished trials are kept"
    say(f"learnopt: error: {message}")
    return 2


def _dispatch(arguments: list[str]) -> int:
    options = _parse(arguments)
    keys = _keys(options)
    if options.version:
        _show(f"learnopt {version('learnopt')}")
    elif options.help and "study" in keys:
        _show(_study_help(make_settings({"study": keys["study"]}).study))
    elif options.help or not arguments:
        _show(_help())
    elif options.cfg:
        _show(make_settings(keys).as_yaml().removesuffix("\n"))
    else:
        return _run(make_settings(keys))
    return 0


def _show(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # a reader such as `head` has seen enough
        sys.stdout = None


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("pairs", nargs="*")
    parser.add_argument("--config-path", "-cp", type=Path)
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--config-name", "-cn")
    for flags in ("--help", "-h"), ("--version",), ("--multirun", "-m"), ("--cfg", "-c"), ("--resolve",):
        parser.add_argument(*flags, action="store_true")
    # Hydra's users write `--cfg job` or `--cfg=all`. Any other word after --cfg is a pair.
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--cfg=") else [word])]
    if ("--cfg", "hydra") in pairwise(words):
        raise InputError("--cfg hydra has nothing to show: --cfg prints the keys, with what Hydra's settings give them")
    kept = [word for before, word in pairwise(["", *words]) if (before, word) not in CFG_WORDS]
    options = parser.parse_intermixed_args(kept)
    if options.resolve and not options.cfg:
        raise InputError("--resolve goes with --cfg")
    return options


def _keys(options: argparse.Namespace) -> dict[str, Any]:
    folders, name = [folder for folder in (options.config_path, options.config_dir) if folder], options.config_name
    if absent := [folder for folder in folders if not folder.is_dir()]:
        raise InputError(f"--config-{'dir' if absent[0] == options.config_dir else 'path'} {absent[0]} is not a folder")
    studies = [pair.partition("=")[2] for pair in options.pairs if pair.lstrip("+").startswith("study=")]
    if options.config_path and not (name or studies) and (options.config_path / "config.yaml").is_file():
        say(f"learnopt: reading {options.config_path / (name := 'config.yaml')}")
    try:
        keys = command_keys(options.pairs, folders or [Path()], name, options.multirun)
    except InputError:
        if not options.help:  # help needs no complete run
            raise
        return {"study": studies[0]} if studies else {}
    if folders and (names := read_key("objective", as_text("objective", keys.get("objective")))):
        own = {path.stem: str(path) for folder in reversed(folders) for path in folder.glob("objective/*.yaml")}
        keys["objective"] = [own.get(name, name) for name in names]
    return keys


def _run(settings: Settings) -> int:
    from .execute import execute
    from .output.result import Result
    from .output.tables.text import as_terminal

    def show(result: Result) -> None:
        parts = [*(as_terminal(name, table) for name, table in result.in_terminal.items()), "\n".join(result.notes)]
        if text := "\n\n".join(filter(None, parts)):
            _show(text)

    result = execute(settings, show)
    if result.folder and result.tables:
        _show(f"\nTables, figures and report.html are in {result.folder}")
    elif result.folder:
        _show(f"\nThe trials are in {result.folder / 'trials'}")
    return result.exit_code


def _help() -> str:
    lines = ["studies:"]
    for study in sorted(STUDIES, key=lambda name: name != DEFAULT_STUDY):
        about = read_yaml(FOLDER / "study" / f"{study}.yaml")["about"]
        lines += [f"  {study:9} {about['answers']}", f"  {'':9}   learnopt {about['example']}"]
    return USAGE.format(studies="\n".join(lines))


def _study_help(study: str) -> str:
    about = study_config(study)["about"]
    lines = [f"study={study}: {about['answers']}", "", f"  learnopt {about['example']}", "", "keys and defaults:"]
    for key, text in defaults(study).items():
        default = ",".join(text) if isinstance(text, list) else text
        unset = OWN_KEYS[key].default if key in OWN_KEYS else about.get("unset", {}).get(key)
        setting = f"{key}={default}" if default else f"{key} ({unset})" if unset is not None else key
        lines.append(f"  {setting:36} {KEYS[key].meaning}")
    lines += ["", "keys that shape its figure and table:", *(f"  {key:36} {text}" for key, text in LAYOUT_KEYS.items())]
    return "\n".join(lines)
