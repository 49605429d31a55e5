"""An OAuth token endpoint for client credentials. Its JWTs are unsigned, which Kafka allows."""

import base64
import json
import ssl
import time
from email.message import Message
from http import HTTPStatus
from urllib.parse import parse_qsl

from harness.json_server import JsonServer


def unsigned_token(subject: str, life: float) -> str:
    claims = {"sub": subject, "iat": time.time() - 1, "exp": int(time.time() + life)}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)


class TokenEndpoint(JsonServer):
    """Any client id is the subject of its tokens, given the one secret."""

    secret = "oauth s3cret+:&%"

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(tls)
        self.life = 3600
        self.states_life = True
        self.issued: list[str] = []
        self.scopes: list[str | None] = []

    def respond(
        self, method: str, target: str, headers: Message, body: bytes
    ) -> tuple[int, object]:
        scheme, _, encoded = headers.get("Authorization", "").partition(" ")
        client, _, secret = base64.b64decode(encoded).decode().partition(":")
        form = dict(parse_qsl(body.decode()))
        if (method, target, form.get("grant_type")) != ("POST", "/token", "client_credentials"):
            return HTTPStatus.BAD_REQUEST, {"error": "invalid_request"}
        if (scheme, secret) != ("Basic", self.secret):
            return HTTPStatus.UNAUTHORIZED, {"error": "invalid_client", "error_description": secret}
        token = unsigned_token(client, self.life)
        self.issued.append(token)
        self.scopes.append(form.get("scope"))
        life = {"expires_in": self.life - 1} if self.states_life else {}
        return HTTPStatus.OK, {"access_token": token, "token_type": "Bearer", **life}
