"""A broker with a listener for each way to log in, and the settings that clients need for them."""

from collections.abc import Iterable
from pathlib import Path

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness.kafka import Kafka
from harness.properties import Properties
from harness.server import HOST, free_port
from harness.token_endpoint import TokenEndpoint
from harness.waiting import wait_until

PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule"
OAUTH = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"

# The broker reads the same text, so Java is the judge of what it means.
PASSWORD_IN_JAAS = r'''"s3cret \"a\" 'b' \\ ; // = \101\q\t"'''
PASSWORD = "s3cret \"a\" 'b' \\ ; // = Aq\t"
ANN = f'required username="ann" password={PASSWORD_IN_JAAS};'

_PROTOCOLS = {
    "PLAINTEXT": "PLAINTEXT",
    "CONTROLLER": "PLAINTEXT",
    "MUTUAL": "SSL",
    "MISNAMED": "SSL",
    "PASSWORDS": "SASL_SSL",
    "TOKENS": "SASL_PLAINTEXT",
}

# A kind of resource, its name with a final * for a prefix, and an operation.
Right = tuple[str, str, str]


class SecuredKafka(Kafka):
    """ann, and the certificate "client", may do anything. Others need rights."""

    def __init__(self, stores: Path) -> None:
        super().__init__()
        self._stores = stores
        self._addresses = {name: f"{HOST}:{free_port()}" for name in _PROTOCOLS}
        self._addresses["PLAINTEXT"] = self.bootstrap_servers
        passwords = "listener.name.passwords"
        self._settings = {
            "listeners": ",".join(f"{name}://{at}" for name, at in self._addresses.items()),
            "listener.security.protocol.map": ",".join(map(":".join, _PROTOCOLS.items())),
            "controller.quorum.voters": f"1@{self._addresses['CONTROLLER']}",
            "num.network.threads": 1,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:ann;User:CN=client",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(stores / "server.both"),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(stores / "authority.pem"),
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.misnamed.ssl.keystore.location": str(stores / "misnamed.both"),
            f"{passwords}.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            f"{passwords}.plain.sasl.jaas.config": f"{PLAIN} required user_ann={PASSWORD_IN_JAAS};",
            f"{passwords}.scram-sha-256.sasl.jaas.config": f"{SCRAM} required;",
            f"{passwords}.scram-sha-512.sasl.jaas.config": f"{SCRAM} required;",
            "listener.name.tokens.sasl.enabled.mechanisms": "OAUTHBEARER",
            "listener.name.tokens.oauthbearer.sasl.jaas.config": f"{OAUTH} required;",
            # So that a session ends with its token.
            "listener.name.tokens.oauthbearer.connections.max.reauth.ms": 3_600_000,
        }

    def listener(self, name: str) -> Properties:
        protocol = _PROTOCOLS[name]
        trust = {"ssl.truststore.location": str(self._stores / "authority.pem")}
        return {
            "bootstrap.servers": self._addresses[name],
            "security.protocol": protocol,
            "format": "json",
            **(trust if "SSL" in protocol else {}),
        }

    def by_password(self, jaas: str = f"{PLAIN} {ANN}", mechanism: str = "PLAIN") -> Properties:
        return {**self.listener("PASSWORDS"), "sasl.mechanism": mechanism, "sasl.jaas.config": jaas}

    def by_token(self, tokens: TokenEndpoint, client: str = "ann", more: str = "") -> Properties:
        return {
            **self.listener("TOKENS"),
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.login.callback.handler.class": OAUTH.replace("Module", "CallbackHandler"),
            "sasl.oauthbearer.token.endpoint.url": f"{tokens.url}/token",
            "sasl.jaas.config": oauth_login(client, more),
        }

    def add_scram_user(self, mechanism: str) -> None:
        info = ScramCredentialInfo(ScramMechanism[mechanism.replace("-", "_")], 4096)
        admin = self.admin()
        change = UserScramCredentialUpsertion("ann", info, PASSWORD.encode())
        admin.alter_user_scram_credentials([change])["ann"].result()

    def allow(self, user: str, rights: Iterable[Right]) -> None:
        bindings = [
            AclBinding(
                ResourceType[kind],
                name.rstrip("*"),
                ResourcePatternType["PREFIXED" if name.endswith("*") else "LITERAL"],
                f"User:{user}",
                "*",
                AclOperation[operation],
                AclPermissionType.ALLOW,
            )
            for kind, name, operation in rights
        ]
        admin = self.admin()
        for creation in admin.create_acls(bindings).values():
            creation.result()
        anything = (ResourceType.ANY, None, ResourcePatternType.ANY)
        theirs = AclBindingFilter(
            *anything, f"User:{user}", None, AclOperation.ANY, AclPermissionType.ANY
        )
        wait_until(lambda: set(admin.describe_acls(theirs).result()) >= set(bindings), "the rights")


def oauth_login(client: str, more: str = "") -> str:
    return f'{OAUTH} required clientId="{client}" clientSecret="{TokenEndpoint.secret}" {more};'
