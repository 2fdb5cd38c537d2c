"""Who calls Search Console: an access token, a service account or the default credentials."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sitemapkit.engines.client import Client, ServiceError
from sitemapkit.errors import UsageError, needs_extra
from sitemapkit.protocol import addresses

TOKEN_VARIABLE = "SITEMAPKIT_GOOGLE_TOKEN"
WRITE_SCOPE = "https://www.googleapis.com/auth/webmasters"
READ_SCOPE = f"{WRITE_SCOPE}.readonly"

_HOW = (
    "Give a service account's JSON key with --credentials or GOOGLE_APPLICATION_CREDENTIALS, "
    f"or an access token in {TOKEN_VARIABLE}"
)

Credentials = str | os.PathLike[str] | Any
"""The path of a service account's key, or credentials from google-auth."""


class _Answer(NamedTuple):
    status: int | None
    headers: Mapping[str, str]
    data: bytes


class Account:
    def __init__(self, given: Credentials | None, scope: str, client: Client) -> None:
        self._client = client
        self._token = "" if given else _token_in_environment()
        self._credentials = None if self._token else self._load(given, scope)

    @property
    def email(self) -> str | None:
        return getattr(self._credentials, "service_account_email", None)

    def headers(self) -> dict[str, str]:
        if self._credentials is None:
            return {"authorization": f"Bearer {self._token}"}
        from google.auth.exceptions import GoogleAuthError

        if not self._credentials.valid:
            try:
                self._credentials.refresh(self._transport)
            except GoogleAuthError as error:
                # Its further arguments are the whole answer, which may hold a token.
                cause = error.args[0] if error.args else "no reason was given"
                raise ServiceError(f"Google gave no access token: {cause}") from None
        headers: dict[str, str] = {}
        self._credentials.apply(headers)
        return headers

    def masked(self, text: str) -> str:
        token = self._token or getattr(self._credentials, "token", None)
        return text.replace(token, "[token]") if isinstance(token, str) and token else text

    def _load(self, given: Credentials | None, scope: str) -> Any:
        if given and not isinstance(given, str | os.PathLike):
            return given
        with needs_extra("google", f"Signing in to Google without {TOKEN_VARIABLE}"):
            import google.auth
            from google.auth.exceptions import GoogleAuthError
            from google.oauth2 import service_account
        if not given:
            try:
                transport: Any = self._transport
                return google.auth.default([scope], transport)[0]
            except GoogleAuthError:
                raise UsageError(f"No usable Google credentials were found. {_HOW}") from None
        # No message quotes what was given: it may be the key itself, and not its path.
        try:
            key = json.loads(Path(given).read_bytes())
            accounts: Any = service_account.Credentials
            return accounts.from_service_account_info(key, scopes=[scope])
        except OSError as error:
            raise UsageError(f"Cannot read the --credentials file: {error.strerror}") from None
        except (ValueError, AttributeError, TypeError, GoogleAuthError):
            raise UsageError(
                "The --credentials file is not a service account's JSON key. "
                "For other kinds of credentials, set GOOGLE_APPLICATION_CREDENTIALS"
            ) from None

    def _transport(
        self,
        url: str,
        method: str = "GET",
        body: bytes | str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        **_: object,
    ) -> _Answer:
        """A `google.auth.transport.Request`. Its callers do their own retrying."""
        from google.auth import exceptions

        failure: Any = exceptions.TransportError
        if (address := addresses.parse(url)) is None:
            raise failure("the credentials name something that is no http(s) URL")
        content = body.encode() if isinstance(body, str) else body
        try:
            response = self._client.send_once(method, address, headers or {}, content, timeout)
        except ServiceError as error:
            raise failure(str(error)) from None
        return _Answer(response.status, response.headers, response.body)


def _token_in_environment() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip().removeprefix("Bearer ")
    if token and not re.fullmatch(r"[!-~]+", token):
        raise UsageError(f"{TOKEN_VARIABLE} must hold an access token alone, on one line")
    return token
