"""Hydra composes files and groups here. Its loader is called directly, so a caller's own Hydra is left as it was.

Hydra's reader would take 010 for 8 and 1e-400 for 0. So it gets a user's files from `TextSource`, as they were typed.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra import __version__, version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.utils import create_config_search_path
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import OmegaConf

from ...conf import FOLDER
from ...simulate.files import read_text, read_yaml
from ...simulate.process_state import exclusive

DEFAULT = "<the study's default>"  # stands for the values in learnopt's own files, which the user did not give
UNUSED = "help", "hydra_help", "hydra_logging", "job_logging"  # groups of Hydra's that only take time to load
SET_ASIDE = "hydra_as_typed"  # the key under which a file's `hydra:` section passes Hydra's schema


def compose(sources: Sequence[str], name: str | None, overrides: list[str]) -> dict[str, Any]:
    """Return the keys that Hydra composes, its own among them, with interpolations still unresolved."""
    with exclusive("hydra"):  # its parser and its registries belong to the process
        if __version__.startswith("1.3") and not hasattr(version.getbase(), "major"):  # or it would act as 1.1 did
            version.setbase("1.3")
        Plugins.instance().register(TextSource)
        search_path = create_config_search_path(None)
        for source in reversed(sources):
            search_path.prepend("learnopt", source)
        config = ConfigLoaderImpl(search_path).load_configuration(name, overrides, RunMode.RUN)
        keys: Any = OmegaConf.to_container(config)
    return dict(keys)


class TextSource(FileConfigSource):
    """Gives Hydra the files of a folder with every value as text."""

    @staticmethod
    def scheme() -> str:
        return "learnopt"

    def is_config(self, config_path: str) -> bool:
        return yaml_file(Path(self.path), config_path).is_file()

    def load_config(self, config_path: str) -> ConfigResult:
        keys = with_nulls(read_yaml(path := yaml_file(Path(self.path), config_path)))
        if Path(self.path) == FOLDER.resolve() and "kind" not in keys:  # an objective is no default
            keys = {key: value if key == "defaults" else DEFAULT for key, value in keys.items()}
        if "hydra" in keys:
            keys[SET_ASIDE] = keys.pop("hydra") or {}
        for entry in list(keys.get("defaults") or []):
            # A launcher or a logger of Hydra's need not be installed, since none is run.
            choice = isinstance(entry, dict) and re.fullmatch(r"(?:override )?/?(hydra/\w+)", "".join(entry))
            if choice and not self.is_config(f"{choice[1]}/{entry[choice[0]]}"):
                keys[choice[1]] = entry[choice[0]]
                keys["defaults"].remove(entry)
        header = self._get_header_dict(read_text(path))
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(keys), header)


def yaml_file(folder: Path, name: str) -> Path:
    return folder / (name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")


def with_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_nulls(item) for item in value]
    return None if value in ("", "~", "null") else value
