"""The OpenAPI document, made from the table of operations."""

import inspect
from typing import Any

import msgspec

from hivenode.crdt.release import VERSION
from hivenode.node.schema.operation import OPERATIONS, Failure


def openapi_document() -> dict[str, Any]:
    operations = sorted(OPERATIONS.values(), key=lambda operation: operation.name)
    types = [Failure, *(shape for operation in operations for shape in (operation.request, operation.reply))]
    references, schemas = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    content = {
        shape: {"application/json": {"schema": reference}}
        for shape, reference in zip(types, references, strict=True)
    }
    paths = {
        f"/v1/{operation.name}": {
            "post": {
                "operationId": operation.name,
                "summary": inspect.getdoc(operation.request),
                "tags": ["write" if operation.writes else "read"],
                "requestBody": {"content": content[operation.request]},
                "responses": {
                    "200": {"description": "Done. A write is on disk.", "content": content[operation.reply]},
                    "default": {"description": "Refused, with the cause.", "content": content[Failure]},
                },
            }
        }
        for operation in operations
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "hivenode", "version": VERSION},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "From `api.json`."}
            },
        },
    }
