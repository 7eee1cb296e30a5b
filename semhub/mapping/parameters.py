"""Mapping parameters: values that a project's module computes once for each batch."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

from semhub.model.documents import Documents
from semhub.model.errors import ConfigError, HookError
from semhub.model.hooks import HookRef, Resources
from semhub.model.mapping import MappingSpec
from semhub.paths.parsing import parse


class Parameters:
    def __init__(self, spec: MappingSpec, resources: Resources, used: Collection[str]) -> None:
        self.names: Collection[str] = ()
        self._ref = HookRef(spec.parameters_module, "getParameterValues") if spec.parameters_module else None
        if not self._ref:
            return
        self._values = resources.hook(self._ref, "batch")
        ref = HookRef(self._ref.at, "getParameterDefinitions")
        try:
            definitions = resources.hook(ref, "step")
        except ConfigError:  # They only serve to catch a misspelt name early.
            self.names = used
            return
        defined = definitions(dict(spec.options))
        listed: list[Any] = list(defined) if isinstance(defined, Iterable) else [None]
        if not all(isinstance(each, Mapping) and "name" in each for each in listed):
            raise HookError(
                f"{ref} gave no list of definitions", 'Return [{"name": "X"}].', ref.file.as_posix()
            )
        self.names = {each["name"] for each in listed}

    def values(self, documents: Documents) -> dict[str, Any]:
        if not self._ref:
            return {}
        values = self._values(_Batch(documents))
        if not isinstance(values, Mapping):
            raise HookError(f"{self._ref} gave no dict", "Return the value of each parameter by its name.")
        return dict(values)


class _Batch(Sequence[dict[str, Any]]):
    """Each document as `{"uri", "value"}`. Most modules never look, so none is parsed before one does."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents

    def __len__(self) -> int:
        return len(self._documents)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({"uri": document.uri, "value": parse(document)} for document in self._documents)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return _Batch(self._documents.take(index))
        return next(iter(_Batch(self._documents.take([range(len(self))[index]]))))
