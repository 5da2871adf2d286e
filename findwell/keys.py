"""Keys, and the tenants that they belong to."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from findwell._wire import Request, Response

Role = Literal["search", "write", "admin"]


class NewKey(Request, kw_only=True):
    """What a key may do. Only a search key takes `tables` and `filter`."""

    role: Role
    name: Annotated[str, msgspec.Meta(max_length=200)] = ""
    tables: Annotated[list[str], msgspec.Meta(min_length=1, max_length=1000)] | None = None
    filter: dict[str, Any] | None = None
    """Joined to the filter of every search."""


class KeyInfo(Response, kw_only=True):
    id: str
    role: Role
    tenant: str
    name: str
    tables: list[str] | None
    filter: dict[str, Any] | None
    created: datetime


class IssuedKey(KeyInfo, kw_only=True):
    key: str
    """Told this once. The server keeps only its hash."""


class Tenant(Response, kw_only=True):
    name: str
    tables: int
    records: int
    keys: int
