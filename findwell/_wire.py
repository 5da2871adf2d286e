"""Bases that give the API's types their JSON spelling: `text_filter` travels as `TextFilter`."""

import msgspec


class Request(msgspec.Struct, rename="pascal", forbid_unknown_fields=True, omit_defaults=True):
    """Sent by a caller, so an unknown key is a mistake to report."""


class Response(msgspec.Struct, rename="pascal", omit_defaults=True):
    """Sent by a server, which may be newer than the client and say more."""
