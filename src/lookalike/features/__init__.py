"""The named features, and their settings written as `name(setting=value, ...)`."""

import dataclasses
import importlib
import os
import pkgutil
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from lookalike.errors import LookalikeError, ModelError, UsageError
from lookalike.features import plugins
from lookalike.features.base import Feature
from lookalike.features.imported import Imported

DEFAULTS = (
    *("semantic", "keypoints", "fingerprint", "motion", "color", "texture", "edges"),
    *("sound", "poses", "mesh", "text"),
)
# One public name may cover a feature for each kind of media.
COMPANIONS: dict[str, str] = {"fingerprint": "peaks", "motion": "poses"}
IMPLIED = ("tiles", "region_codes", *COMPANIONS.values())  # by another, so that nobody names them
# The feature to use, or to ask for, when none of the chosen ones answers a part of a query.
USUAL_FOR = {"text": "semantic", "palette": "color"}

SPEC = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
FILE_SETTINGS = ("model", "vocabulary")
SWITCH = {"on": True, "true": True, "off": False, "false": False}


def _built_in() -> dict[str, Callable[[], Feature]]:
    """By name, each class in this package that has a `name` of its own, the defaults first."""
    found = {}
    for entry in pkgutil.iter_modules(__path__):
        if entry.name.startswith("_"):  # a helper, which may load a heavy package
            continue
        module = importlib.import_module(f"{__name__}.{entry.name}")
        for value in vars(module).values():
            if isinstance(value, type) and Feature in value.__mro__:
                name = vars(value).get("name")
                if isinstance(name, str) and name:
                    found[name] = value
    return {name: found[name] for name in (*DEFAULTS, *sorted(found))}


REGISTRY = _built_in()


def parse(spec: str, bases: Mapping[str, Feature] | None = None) -> Feature:
    """The settings that a spec leaves out are those of its name in `bases`, else the defaults.

    A library's own specs say where other features came from: `mine(imported=512)`, or
    `theirs(package=some-plugin)`, which gives an `Absent` if that can't be loaded.
    """
    if not (match := SPEC.fullmatch(spec)):
        raise _unknown(spec, bases)
    name, pairs = match[1], (p.partition("=") for p in (match[2] or "").split(",") if p.strip())
    texts = {key.strip(): text.strip() for key, _, text in pairs}
    base = (bases or {}).get(name)
    if name not in REGISTRY and (package := texts.pop("package", None)):
        try:
            return _configured(_plugin(name, package), texts)
        except LookalikeError as error:  # also if its settings are no longer what they were
            return plugins.Absent(name, spec, str(error))
    if isinstance(base, plugins.Absent):
        raise ModelError(base.why)
    if base is None and name in REGISTRY:
        base = REGISTRY[name]()
    elif base is None and "imported" in texts:
        base = Imported(name)
    elif base is None and name not in plugins.installed():
        raise _unknown(spec, bases)
    return _configured(base or _plugin(name), texts)


def with_companions(specs: Sequence[str]) -> list[str]:
    names = list(map(name_of, specs))
    return [*specs, *(COMPANIONS[n] for n in names if COMPANIONS.get(n, n) not in names)]


def name_of(spec: str) -> str:
    return spec.partition("(")[0].strip()


def describe(feature: Feature, omit: Collection[str] = ()) -> str:
    """The shortest spec of a feature, and of any but our own, where it came from."""
    if isinstance(feature, plugins.Absent):
        return feature.spec
    changed = [
        f"{key}={getattr(feature, key)}"
        for key, default in _settings(_usual(feature)).items()
        if getattr(feature, key) != default and key not in omit
    ]
    if feature.name not in REGISTRY and not isinstance(feature, Imported):
        changed.append(f"package={plugins.package(plugins.installed()[feature.name])}")
    return f"{feature.name}({', '.join(changed)})" if changed else feature.name


def _configured(base: Any, texts: Mapping[str, str]) -> Feature:
    name, defaults, settings = base.name, _settings(base), {}
    for key, text in texts.items():
        if key not in defaults:
            raise UsageError(
                f"{name} has no setting {key!r}. It has {', '.join(defaults) or 'none'}."
            )
        kind = type(defaults[key])
        if key in FILE_SETTINGS and os.path.exists(os.path.expanduser(text)):
            text = os.path.abspath(os.path.expanduser(text))  # specs are remembered
        try:
            settings[key] = SWITCH[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            wanted = "on or off" if kind is bool else f"a number such as {defaults[key]}"
            raise UsageError(f"{name}({key}={text}) wants {wanted}.") from None
    if settings.get("method", defaults.get("method")) != defaults.get("method"):
        base = _usual(base)  # one method's settings may not suit another
    feature: Feature = dataclasses.replace(base, **settings)
    return feature


def _usual(feature: Feature) -> Feature:
    return Imported(feature.name) if isinstance(feature, Imported) else type(feature)()


def _settings(feature: Any) -> dict[str, Any]:
    return {key: value for key, value in dataclasses.asdict(feature).items() if key != "name"}


def _plugin(name: str, package: str = "") -> Feature:
    if entry := plugins.installed().get(name):
        return plugins.load(entry)
    raise ModelError(f"The feature {name} needs the package {package}, which is not installed.")


def _unknown(spec: str, bases: Mapping[str, Feature] | None) -> UsageError:
    names = ", ".join(dict.fromkeys((*REGISTRY, *plugins.installed(), *(bases or ()))))
    return UsageError(f"There is no feature {spec!r}. The features are {names}.")
