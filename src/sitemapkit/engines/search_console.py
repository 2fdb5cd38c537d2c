"""The sitemaps part of the Search Console API, version 3."""

import json
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

from sitemapkit.engines.client import Client, ServiceError, endpoint_address, succeeded
from sitemapkit.engines.google_account import (
    READ_SCOPE,
    TOKEN_VARIABLE,
    WRITE_SCOPE,
    Account,
    Credentials,
)
from sitemapkit.engines.properties import Property
from sitemapkit.fetch.source import Response
from sitemapkit.options import Options
from sitemapkit.protocol.addresses import Address
from sitemapkit.walk.site import http_error
from sitemapkit.wording import shortened

ENDPOINT = "https://searchconsole.googleapis.com"
_BASE = "/webmasters/v3"
# Requests that one user may make in so many seconds.
_QUOTAS = ((20, 1), (200, 60))
_QUOTA_WORDS = ("quotaexceeded", "limitexceeded", "resourceexhausted")


@dataclass(frozen=True)
class Record:
    """What Google knows of one sitemap."""

    url: str
    is_index: bool
    is_pending: bool
    submitted: str | None
    downloaded: str | None
    errors: int
    warnings: int
    counts: Mapping[str, int]
    """By type of content: `web`, `image`, `video`, `news`."""

    @classmethod
    def of(cls, sent: Mapping[str, Any]) -> Self:
        return cls(
            str(sent["path"]),
            bool(sent.get("isSitemapsIndex")),
            bool(sent.get("isPending")),
            sent.get("lastSubmitted"),
            sent.get("lastDownloaded"),
            int(sent.get("errors") or 0),
            int(sent.get("warnings") or 0),
            {
                str(content.get("type", "web")).lower(): int(content.get("submitted") or 0)
                for content in sent.get("contents") or ()
            },
        )


class Addresses:
    """Where each call goes. Every parameter is one path segment, with all of it escaped."""

    def __init__(self, site: Property, endpoint: str | None) -> None:
        root = endpoint_address(endpoint or ENDPOINT)
        prefix = root.path.rstrip("/").removesuffix(_BASE)
        self.properties = Address(root.origin, f"{prefix}{_BASE}/sites")
        path = f"{self.properties.path}/{quote(site.name, safe='')}/sitemaps"
        self.sitemaps = Address(root.origin, path)

    def sitemap(self, url: str) -> Address:
        return self.sitemaps._replace(path=f"{self.sitemaps.path}/{quote(url, safe='')}")

    def children(self, index: str) -> Address:
        return self.sitemaps._replace(query=f"sitemapIndex={quote(index, safe='')}")


class SearchConsole:
    def __init__(
        self,
        site: Property,
        calls: Addresses,
        credentials: Credentials | None,
        options: Options,
        writes: bool,
    ) -> None:
        self._property = site
        self._calls = calls
        self._client = Client(options)
        self._sent_at = deque[float](maxlen=_QUOTAS[-1][0])
        try:
            self._account = Account(
                credentials, WRITE_SCOPE if writes else READ_SCOPE, self._client
            )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def submit(self, url: str) -> None:
        self._call("PUT", self._calls.sitemap(url))

    def delete(self, url: str) -> None:
        self._call("DELETE", self._calls.sitemap(url))

    def sitemaps(self, index: str | None = None) -> list[Record]:
        """Those that were submitted, or the children of one index."""
        response = self._call("GET", self._calls.children(index) if index else self._calls.sitemaps)
        try:
            return [Record.of(sent) for sent in json.loads(response.body).get("sitemap") or ()]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ServiceError(
                f"{self._calls.sitemaps.authority} answered with something that is no list of "
                "sitemaps. Is it Search Console's API?"
            ) from None

    def _call(self, method: str, address: Address) -> Response:
        response = self._send(method, address)
        if succeeded(response):
            return response
        error = _error(response)
        message = shortened(self._account.masked(str(error.get("message", ""))), 500)
        lines = [f"Search Console answered {http_error(response)}" + (message and f": {message}")]
        lines += self._advice(method, response, error)
        raise ServiceError(self._account.masked("\n".join(lines)), response.status)

    def _send(self, method: str, address: Address) -> Response:
        for most, seconds in _QUOTAS:
            if len(self._sent_at) >= most:
                time.sleep(max(self._sent_at[-most] + seconds - time.monotonic(), 0))
        headers = {"accept": "application/json", **self._account.headers()}
        response = self._client.send(method, address, headers, is_passing=_is_over_quota)
        self._sent_at.append(time.monotonic())
        return response

    def _advice(self, method: str, response: Response, error: Mapping[str, Any]) -> list[str]:
        name, said = self._property.name, _words(error)
        if response.status == 429 or _is_over_quota(response):
            return ["The quota is used up (200 requests a minute for one user). Try again later."]
        if response.status == 401:
            return [
                "The credentials were not accepted. "
                f"An access token, as in {TOKEN_VARIABLE}, lasts about an hour: get a new one."
            ]
        if response.status == 403:
            return self._forbidden(said)
        if response.status == 404 and not error:
            return ["That answer is not the API's. Check --endpoint, which takes an origin."]
        if response.status == 404 and method == "DELETE":
            return [f"It is not submitted under that URL: see sitemapkit status --property {name}"]
        if response.status == 400 and method == "PUT":
            return [f"The sitemap must be a full URL inside the property {name}"]
        return []

    def _forbidden(self, said: str) -> list[str]:
        if "authenticationscopes" in said or "insufficientpermissions" in said:
            return [f"The token lacks a scope. Get one with {WRITE_SCOPE}"]
        if "quotaproject" in said:
            return ["Name a project: gcloud auth application-default set-quota-project PROJECT"]
        if "accessnotconfigured" in said or "servicedisabled" in said:
            return ["Enable the Google Search Console API in the credentials' Cloud project."]
        lines = [
            f"In Search Console, under Settings > Users and permissions, add "
            f"{self._account.email or 'this account'} to {self._property.name} as a full user or "
            "an owner.",
            "Check the name too: https://example.com/, https://www.example.com/ and "
            "sc-domain:example.com are three properties.",
        ]
        with suppress(ServiceError, ValueError, KeyError, TypeError):
            entries = json.loads(self._send("GET", self._calls.properties).body)["siteEntry"]
            known = [f"{entry['siteUrl']} ({entry['permissionLevel']})" for entry in entries]
            lines.append(f"This account has: {shortened(', '.join(known), 1000) or 'none'}")
        return lines


def _error(response: Response) -> Mapping[str, Any]:
    """Empty for a body that is not the API's, such as an HTML page."""
    with suppress(ValueError, KeyError, TypeError):
        if isinstance(error := json.loads(response.body)["error"], dict):
            return error
    return {}


def _words(error: Mapping[str, Any]) -> str:
    """Old and new errors put the reason in different places, and spell it differently."""
    return "".join(filter(str.isalpha, json.dumps(error).lower()))


def _is_over_quota(response: Response) -> bool:
    said = _words(_error(response)) if response.status == 403 else ""
    return any(word in said for word in _QUOTA_WORDS)
