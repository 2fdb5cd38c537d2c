"""The rows of a SQL query. No message holds the database's password."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import polars as pl

from sitemapkit.builder.sources import table
from sitemapkit.builder.sources.records import text_column
from sitemapkit.builder.sources.table import Table
from sitemapkit.errors import UsageError, needs_extra

_SOURCE = "the query"
_DATABASE_URL = re.compile(r"(?!https?://|file://)[a-z][\w+:]*://", re.IGNORECASE)
_IN_USERINFO = re.compile(r"(?<=://)([^:/?]*:)(?!\d+/\w*\?\w+=)(.*)(?=@)", re.DOTALL)
_IN_QUERY = re.compile(r"([?&;]\w*(?:password|passwd|pwd)=)([^&]+)", re.IGNORECASE)


def is_database_url(text: str) -> bool:
    return _DATABASE_URL.match(text.strip()) is not None


def read_database(url: str, query: str | None) -> Iterator[Table]:
    if not query:
        raise UsageError("A database needs --query, such as --query 'SELECT url FROM pages'")
    with needs_extra("sql", "Reading a database"):
        from sqlalchemy.exc import SQLAlchemyError

    secrets: list[str] = []

    def encoded(typed: re.Match[str]) -> str:
        secrets.append(typed[2])
        return typed[1] + quote(unquote(typed[2]), safe="")

    # Left raw, an @ or a / would make part of the password a host, to be looked up and shown.
    url = _IN_USERINFO.sub(encoded, _IN_QUERY.sub(encoded, url), count=1)
    address, mark, parameters = url.strip().partition("?")
    try:
        yield from _tables(address + mark + parameters.replace("@", "%40"), query)
    except (SQLAlchemyError, ImportError, ValueError, TypeError) as error:
        reason = str(getattr(error, "orig", None) or error).strip()
        for secret in filter(None, (*secrets, *map(unquote, secrets))):
            reason = reason.replace(secret, "***")
    else:
        return
    # Raised out here, so that the driver's exception is not attached to it.
    raise UsageError(f"The query failed: {reason}")


def _tables(text: str, query: str) -> Iterator[Table]:
    import sqlalchemy

    url = sqlalchemy.make_url(text)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    is_file = url.get_backend_name() == "sqlite" and "uri" not in url.query
    # Connecting would create it.
    if is_file and url.database not in (None, "", ":memory:") and not Path(url.database).is_file():
        raise UsageError(f"No such database: {url.database}")
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        if url.get_backend_name() == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only = ON")
        connection.execution_options(
            stream_results=True, no_parameters=True, postgresql_readonly=True
        )
        result = connection.exec_driver_sql(query)
        headers, number = table.distinct_headers(list(result.keys())), 1
        for rows in result.partitions(table.BATCH_ROWS // 2):
            cells = map(text_column, headers, zip(*rows, strict=True))
            yield table.numbered(_SOURCE, pl.DataFrame(list(cells)), number)
            number += len(rows)
