"""Which question study=tail is asked: the failure of rank, with its curve and its bounds, or any event."""

from dataclasses import replace

from ...config.keys import Keys
from ...config.settings import Settings, defaults
from ...plan import Plan
from .any_event import plan_events
from .failure import plan_failure


def plan(settings: Settings) -> Plan:
    usual, given = defaults(settings.study), settings.given
    variables = Keys.of(usual, given).variables
    typed = {key: given[key] for key in given.keys() & {"of", "fit"} - variables}
    if "fit" in typed or "".join(typed.get("of") or usual["of"] or "").split() != str(usual["of"]).split():
        return plan_events(settings)
    return plan_failure(replace(settings, given={key: text for key, text in given.items() if key not in typed}))
