"""The routes that declare, describe and drop tables."""

from flask import Blueprint, Response

from findwell import Table, TableInfo
from webapp import bodies
from webapp.access import Access, caller, needs
from webapp.answers import json_answer
from webapp.openapi import described, holding
from webapp.services import services

blueprint = Blueprint("tables", __name__, url_prefix="/api/tables")
_STATE_KEYS = set(TableInfo.__struct_encode_fields__) - set(Table.__struct_encode_fields__)


@blueprint.get("")
@needs(Access.READ)
@described("List the tables", answer=holding("Tables", list[TableInfo]))
def list_tables() -> Response:
    engine, tenant = services().engine, caller().scope.tenant
    return json_answer({"Tables": engine.describe_all(tenant)})


@blueprint.get("/<table>")
@needs(Access.READ)
@described("Describe a table", answer=TableInfo)
def describe(table: str) -> Response:
    return json_answer(services().engine.describe(caller().scope.tenant, table))


@blueprint.put("/<table>")
@needs(Access.WRITE)
@described("Declare a table, or change its declaration", body=Table, answer=TableInfo)
def declare(table: str) -> Response:
    document = bodies.json_body()
    if isinstance(document, dict):  # so that what GET gave can be edited and sent back
        document = {key: value for key, value in document.items() if key not in _STATE_KEYS}
    services().engine.declare(caller().scope.tenant, table, bodies.shaped(document, Table))
    return describe(table)


@blueprint.delete("/<table>")
@needs(Access.WRITE)
@described("Drop a table and its records", answer=holding("Dropped", str))
def drop(table: str) -> Response:
    services().engine.drop(caller().scope.tenant, table)
    return json_answer({"Dropped": table})
