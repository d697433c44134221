"""Keyword parameters that are stored as given and checked when used, as scikit-learn has them."""

import copy
import difflib
from collections.abc import Iterable
from dataclasses import Field, dataclass, fields
from typing import Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

from nodefold.errors import InputError, option, option_name
from nodefold.fitting.abilities import Abilities
from nodefold.runtime.device import DEVICE_HELP, open_device
from nodefold.runtime.docstrings import with_parameters
from nodefold.runtime.limits import MEMORY_HELP, parse_size
from nodefold.runtime.parameters import checked_values, param

# These say where and how a job runs. Its result does not depend on them.
RESOURCES = ("workers", "memory", "scratch", "checkpoint", "client")

Class = TypeVar("Class", bound=type)
Group = TypeVar("Group")


@dataclass_transform(kw_only_default=True, eq_default=False)
def declared(cls: Class) -> Class:
    """Turn a class's `param` fields into keyword parameters, and list them in its docstring."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    cls.__doc__ = with_parameters(cls)
    return cls


@declared
class Configured:
    """The base of the estimators, and of the other jobs that have declared parameters."""

    name: ClassVar[str]
    abilities: ClassVar[Abilities] = Abilities()

    seed: int = param(0, "The same seed gives the same bytes.", low=0, flags=("--random_state",))
    preset: Literal["paper"] | None = param(None, "Use the published values for the parameters not given.")
    workers: int | None = param(
        None,
        "The number of threads. The result does not depend on it. Default, or 0: all usable cores.",
        low=0,
    )
    memory: str | float | None = param(None, MEMORY_HELP)
    device: str = param("cpu", DEVICE_HELP)
    client: str | None = param(
        None,
        "A Dask scheduler's address, to run on its workers. In Python also a Client.",
        flags=("--scheduler",),
    )

    def __new__(cls, *positional: Any, **given: Any) -> Self:
        cls.refuse_unknown(given)
        self = super().__new__(cls)
        self.__dict__["_given"] = frozenset(given)
        return self

    def __post_init__(self) -> None:
        self._unset = frozenset(self.get_params()) - self.__dict__.pop("_given")
        self._follow_preset()

    def __setattr__(self, name: str, value: Any) -> None:
        """Set an attribute. A parameter that was ever set keeps its value when the preset changes."""
        super().__setattr__(name, value)
        if name in self.__dict__.get("_unset", ()):
            self._unset -= {name}
        if name == "preset" and "_unset" in self.__dict__:
            self._follow_preset()

    def __repr__(self) -> str:
        shown = ((each.name, repr(getattr(self, each.name)), repr(each.default)) for each in fields(self))
        changed = [f"{name}={value}" for name, value, default in shown if value != default]
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters.

        Parameters
        ----------
        deep : bool, default True
            Has no effect, since no parameter is an estimator. scikit-learn passes it.

        Returns
        -------
        dict
            Each parameter's value by its name.
        """
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def set_params(self, **given: Any) -> Self:
        """Change parameters. They are checked when they are next used.

        Parameters
        ----------
        **given
            The new values by name.

        Returns
        -------
        self
        """
        self.refuse_unknown(given)
        for name, value in given.items():
            setattr(self, name, value)
        return self

    def resolved_params(self) -> dict[str, Any]:
        """Check the parameters.

        Returns
        -------
        dict
            Those that the result depends on, as plain Python values.
        """
        return self.checked_copy().recorded_params()

    def recorded_params(self) -> dict[str, Any]:
        """Return the parameters that the result depends on, as they stand."""
        values = self.get_params()
        unrecorded = (*RESOURCES, "device") if values["device"] == "cpu" else RESOURCES
        return {name: value for name, value in values.items() if name not in unrecorded}

    def checked_copy(self) -> Self:
        """Return an unfitted copy whose parameters are checked, and are plain Python values."""
        checked = copy.copy(self)
        checked.__dict__ = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        checked.__dict__.update(checked_values(self), device=str(self.device))
        checked._check_resources()
        checked._check()
        return checked

    def group(self, kind: type[Group]) -> Group:
        """Return the parameters that the dataclass `kind` also declares, as one of that class."""
        own = self.get_params()
        return kind(**{name: own[name] for name in kind.__dataclass_fields__ if name in own})  # type: ignore[attr-defined]

    def changed(self, names: Iterable[str]) -> list[str]:
        """Return those of the named parameters whose value is neither the default nor the preset's."""
        return [
            each.name
            for each in fields(self)
            if each.name in names and getattr(self, each.name) not in (each.default, self._preset_value(each))
        ]

    def refuse_ignored(self, names: Iterable[str], reason: str) -> None:
        """Refuse a value that was chosen for any of these parameters, which would have no effect."""
        if changed := self.changed(names):
            raise InputError(
                f"{' and '.join(map(option_name, changed))} would be ignored.", reason, changed[0]
            )

    @classmethod
    def refuse_unknown(cls, given: Iterable[str]) -> None:
        """Refuse a name that is not a parameter, and suggest the nearest that is."""
        known = [each.name for each in fields(cls)]
        for name in given:
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                hint = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(known)}."
                raise InputError(f"{cls.name} has no parameter {name!r}.", hint, name)

    def _check(self) -> None:
        """Refuse values that cannot go together. Each has passed its own check by now."""

    def _check_resources(self) -> None:
        if self.memory is not None:
            parse_size(self.memory)
        if self.client is not None and not self.abilities.cluster:
            remedy = "The factorisations, sepne, nystrom, enhance and walks can."
            raise InputError(f"{self.name} cannot use a cluster.", remedy, "client")
        if self.device == "cpu":
            return
        if not self.abilities.gpu:
            problem = f"{self.name} has no GPU path, so its device must be cpu, not {self.device!r}."
            raise InputError(problem, option="device")
        if self.client is not None:
            remedy = f"Give {option('device')} or {option('client')}, not both."
            raise InputError("A cluster's workers run on their CPUs.", remedy, "device")
        open_device(self.device)

    def _follow_preset(self) -> None:
        self.__dict__.update(
            {each.name: self._preset_value(each) for each in fields(self) if each.name in self._unset}
        )

    def _preset_value(self, parameter: Field) -> Any:
        is_paper = isinstance(self.preset, str) and self.preset == "paper"
        return parameter.metadata.get("paper", parameter.default) if is_paper else parameter.default
