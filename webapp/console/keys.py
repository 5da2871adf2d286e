"""Makes keys, and adds and drops tenants."""

from collections.abc import Iterator
from typing import Any

import msgspec

from conf.tenants import DEFAULT_TENANT
from engine.search.searching import Scope
from findwell import FindwellError, IssuedKey, KeyInfo, NewKey, SearchRequest, Tenant
from webapp.console import crawls
from webapp.services import services


def issue(tenant: str, wanted: NewKey) -> IssuedKey:
    if wanted.role != "search" and (wanted.tables or wanted.filter is not None):
        message = "Only a search key can have Tables or a Filter. Others reach the whole tenant."
        raise FindwellError("bad_value", message, "Role")
    if wanted.filter == {}:
        message = "An empty Filter would limit nothing. Name a field in it, or leave it out."
        raise FindwellError("bad_filter", message, "Filter")
    if wanted.filter:  # a filter that the present tables cannot take would fail every search
        scope = Scope(tenant, frozenset(wanted.tables) if wanted.tables else None, wanted.filter)
        services().engine.search(SearchRequest(phrase="", limit=0), scope)
        _check_absences(wanted.filter)
    return services().keyring.issue(tenant, wanted)


def _check_absences(fixed: dict[str, Any]) -> None:
    """The engine shuts out a record that lacks a field under `$Not` or `$Any`, but not both."""
    required = _listed(fixed.get("$Exists", []))
    mixed = {name for name, above in _tests(fixed) if {"$Not", "$Any"} <= above}
    if names := sorted(name for name in mixed if name not in required):
        fix = f'"$Exists": {msgspec.json.encode([*required, *names]).decode()}'
        message = f"Records without {names[0]} could pass this mix of $Not and $Any."
        raise FindwellError("bad_filter", f"{message} Put {fix} in the Filter.", "Filter")


def _tests(
    given: Any, field: str | None = None, above: frozenset[str] = frozenset()
) -> Iterator[tuple[str, frozenset[str]]]:
    """For each test of a value, its field and the operators that it lies under."""
    for part in _listed(given):
        for key, value in part.items() if isinstance(part, dict) else ():
            if key in ("$Not", "$Any"):
                yield from _tests(value, field, above | {key})
            elif key != "$Exists":
                yield from _tests(value, field or key, above)
        if field and not isinstance(part, dict):
            yield field, above


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def finds_nothing(key: KeyInfo) -> bool:
    """Whether its limits leave no record, as a mistyped table or field would."""
    holder = services().keyring.holder_of_id(key.id)
    if not holder or not (key.tables or key.filter):
        return False
    return not services().engine.search(SearchRequest(phrase="", limit=0), holder.scope).total


def tenants() -> list[Tenant]:
    return [tenant(name) for name in sorted(services().keyring.tenants)]


def tenant(name: str) -> Tenant:
    keyring = services().keyring
    keyring.check_tenant(name)
    counts = services().engine.record_counts(name).values()
    return Tenant(name=name, tables=len(counts), records=sum(counts), keys=len(keyring.keys(name)))


def add_tenant(name: str) -> Tenant:
    services().keyring.add_tenant(name)
    return tenant(name)


def drop_tenant(name: str) -> None:
    """The name goes last, so that after a crash no new tenant can inherit the tables."""
    known = services()
    known.keyring.check_tenant(name)
    if name == DEFAULT_TENANT:
        raise FindwellError("in_use", "The default tenant cannot be dropped.", status=409)
    if seed := next((seed for seed in crawls.seeds() if seed.tenant == name), None):
        message = f"The seed {seed.url} writes to this tenant. Remove the seed first."
        raise FindwellError("in_use", message, status=409)
    for info in known.keyring.keys(name):
        known.keyring.revoke(name, info.id)
    known.engine.drop_tenant(name)
    known.usage.forget(name)
    known.keyring.remove_tenant(name)
