"""A request that the real service would turn down."""

from collections.abc import Iterable
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

RefusalKind = Literal["shape", "thinking", "overflow", "key", "player", "unsupported"]
"""`player` is the script's own failure. `unsupported` is a real feature that the simulator lacks."""


class Refused(Exception):
    def __init__(
        self,
        message: str,
        status: int = 400,
        *,
        code: str | None = None,
        param: str | None = None,
        kind: RefusalKind = "shape",
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param
        self.kind, self.retry_after = kind, retry_after


def refuse_unsupported(body: dict[str, Any], fields: Iterable[str]) -> None:
    if used := [name for name in fields if body.get(name)]:
        raise Refused(f"{used[0]}: the real API has this, but the simulator does not.", kind="unsupported")


class Strict(BaseModel):
    """A part of a request in which no field may be unknown or of another type."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


Shape = TypeVar("Shape", bound=BaseModel)


def parse(shape: type[Shape], value: Any, *path: str | int) -> Shape:
    """The value as that shape. A refusal names the field by its path, such as `messages.3.content`."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(step) for step in (*path, *problem["loc"]))
        raise Refused(f"{place or 'body'}: {problem['msg']}", param=place) from None
