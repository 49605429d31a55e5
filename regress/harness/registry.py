"""A stand-in for Confluent's Schema Registry: its REST API, for Avro, in memory.

No real registry can be assembled from Maven Central alone. Apache Avro's own library parses the
schemas and judges compatibility, at Confluent's default level, BACKWARD, unless a subject has
another.
"""

import json
import ssl
import threading
import warnings
from collections.abc import Callable
from email.message import Message
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import avro.errors
import avro.schema
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType

from harness.json_server import JsonServer


class RefusalError(Exception):
    def __init__(self, status: HTTPStatus, error_code: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error_code": error_code, "message": message}


class Registry(JsonServer):
    """Runs inside a `with` block, where stop and start keep its schemas and its port."""

    content_type = "application/vnd.schemaregistry.v1+json"

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(tls)
        self.admits: Callable[[Message], bool] = lambda _headers: True
        self._lock = threading.Lock()
        self._texts: list[str] = []  # A schema's id is its index plus 1.
        self._subjects: dict[str, list[int]] = {}
        self._levels: dict[str, str] = {}
        self.requests: list[str] = []  # Each as "METHOD TARGET", with its escapes and its query.
        self.associations: dict[tuple[str, str], list[str]] = {}  # By topic, and "key" or "value".

    def respond(
        self, method: str, target: str, headers: Message, body: bytes
    ) -> tuple[int, object]:
        self.requests.append(f"{method} {target}")
        if not self.admits(headers):
            return HTTPStatus.UNAUTHORIZED, {"error_code": 401, "message": "Unauthorized"}
        url = urlsplit(target)
        path = [unquote(part) for part in url.path.split("/") if part]
        try:
            request = json.loads(body or "null")
            return HTTPStatus.OK, self.answer(method, path, dict(parse_qsl(url.query)), request)
        except RefusalError as refusal:
            return refusal.status, refusal.body
        except ValueError as error:
            return HTTPStatus.BAD_REQUEST, {"error_code": 400, "message": str(error)}

    def schema(self, schema_id: int) -> Any:
        return json.loads(self._text(schema_id))

    def subjects(self) -> list[str]:
        return sorted(self._subjects)

    def versions(self, subject: str) -> list[Any]:
        return [self.schema(schema_id) for schema_id in self._subjects.get(subject, [])]

    def register(self, subject: str, schema: object) -> int:
        body = {"schema": json.dumps(schema)}
        return int(self.answer("POST", ["subjects", subject, "versions"], {}, body)["id"])

    def set_compatibility(self, subject: str, level: str) -> None:
        """level is NONE, BACKWARD, FORWARD or FULL."""
        self._levels[subject] = level

    def answer(self, method: str, path: list[str], query: dict[str, str], body: Any) -> Any:
        normalize = query.get("normalize") == "true"
        with self._lock:
            match [method, *path]:
                case ["GET", "config"]:
                    return {"compatibilityLevel": "BACKWARD"}
                case ["GET", "config", subject]:
                    return {"compatibilityLevel": self._levels.get(subject, "BACKWARD")}
                case ["GET", "schemas", "ids", number] if number.isdigit():
                    return {"schema": self._text(int(number))}
                case ["GET", "subjects"]:
                    return self.subjects()
                case ["GET", "subjects", subject, "versions"]:
                    return list(range(1, len(self._ids(subject)) + 1))
                case ["GET", "subjects", subject, "versions", version]:
                    return self._version(subject, version)
                case ["POST", "subjects", subject]:
                    return self._look_up(subject, _compact(body, normalize=normalize))
                case ["POST", "subjects", subject, "versions"]:
                    return {"id": self._register(subject, _compact(body, normalize=normalize))}
                case ["GET", "associations", "resources", _, topic] if self.associations:
                    subjects = self.associations.get((topic, query["associationType"]), [])
                    return [{"subject": subject} for subject in subjects]
                case ["POST", "compatibility", "subjects", subject, "versions", version]:
                    old = self._version(subject, version)["schema"]
                    return {"is_compatible": not _conflicts(_compact(body), old)}
                case ["POST", "apis", "registry", "v2", "groups", _, "artifacts"]:
                    # The one call of Apicurio's converter.
                    text = _compact({"schema": body.get("content") or json.dumps(body)})
                    schema_id = self._register(text, text)
                    return {"globalId": schema_id, "contentId": schema_id, "version": "1"}
        raise RefusalError(HTTPStatus.NOT_FOUND, 404, "HTTP 404 Not Found")

    def _text(self, schema_id: int) -> str:
        if not 1 <= schema_id <= len(self._texts):
            raise RefusalError(HTTPStatus.NOT_FOUND, 40403, f"Schema {schema_id} not found")
        return self._texts[schema_id - 1]

    def _ids(self, subject: str) -> list[int]:
        if subject not in self._subjects:
            raise RefusalError(HTTPStatus.NOT_FOUND, 40401, f"Subject '{subject}' not found.")
        return self._subjects[subject]

    def _version(self, subject: str, version: str) -> dict[str, Any]:
        ids = self._ids(subject)
        numbers = {str(n): n for n in range(1, len(ids) + 1)} | {"latest": len(ids), "-1": len(ids)}
        if version not in numbers:
            raise RefusalError(HTTPStatus.NOT_FOUND, 40402, f"Version {version} not found.")
        schema_id = ids[numbers[version] - 1]
        text = self._text(schema_id)
        return {"subject": subject, "version": numbers[version], "id": schema_id, "schema": text}

    def _look_up(self, subject: str, text: str) -> dict[str, Any]:
        for number, schema_id in enumerate(self._ids(subject), 1):
            if self._text(schema_id) == text:
                return self._version(subject, str(number))
        raise RefusalError(HTTPStatus.NOT_FOUND, 40403, "Schema not found")

    def _register(self, subject: str, text: str) -> int:
        ids = self._subjects.get(subject, [])
        schema_id = [*self._texts, text].index(text) + 1
        if schema_id in ids:
            return schema_id
        if ids and (conflicts := self._conflicts_with_latest(subject, text)):
            message = (
                "Schema being registered is incompatible with an earlier schema"
                f' for subject "{subject}", details: {conflicts}'
            )
            raise RefusalError(HTTPStatus.CONFLICT, 409, message)
        if schema_id > len(self._texts):
            self._texts.append(text)
        self._subjects[subject] = [*ids, schema_id]
        return schema_id

    def _conflicts_with_latest(self, subject: str, text: str) -> list[str]:
        level = self._levels.get(subject, "BACKWARD")
        latest = self._text(self._ids(subject)[-1])
        backward = _conflicts(text, latest) if level in ("BACKWARD", "FULL") else []
        return backward + (_conflicts(latest, text) if level in ("FORWARD", "FULL") else [])


def _parse(text: str) -> avro.schema.Schema:
    with warnings.catch_warnings():
        # Avro's rule for a logical type that makes no sense is to ignore it.
        warnings.simplefilter("ignore", avro.errors.IgnoredLogicalType)
        return avro.schema.parse(text)


def _compact(body: Any, *, normalize: bool = False) -> str:
    """The schema in a request. Only white space is ignored: another property means another id."""
    try:
        _parse(body["schema"])
    except (avro.errors.AvroException, KeyError, TypeError) as error:
        message = f"Invalid schema: {error}"
        raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, 42201, message) from None
    schema = json.loads(body["schema"])
    return json.dumps(schema, separators=(",", ":"), ensure_ascii=False, sort_keys=normalize)


def _conflicts(new: str, old: str) -> list[str]:
    verdict = ReaderWriterCompatibilityChecker().get_compatibility(_parse(new), _parse(old))
    if verdict.compatibility is SchemaCompatibilityType.compatible:
        return []
    return sorted(kind.name for kind in verdict.incompatibilities) or ["incompatible"]
