import errno
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from searchsite.corpus.models import Site
from searchsite.sources import Content, Item, Source, SourceError
from searchsite.sources.documents import MAX_BYTES
from searchsite.sources.folders import LEFT_OUT


class Bucket(Source):
    """`auth` is an access key's id and its secret. Without it, boto3 finds this machine's own."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        seed, (key_id, _, secret) = urlsplit(site.seed), self.credentials.auth.partition(":")
        self._bucket, self._prefix = seed.netloc, f"{unquote(seed.path)}/".lstrip("/")
        with _plain_errors():
            self._client = boto3.Session(key_id or None, secret or None).client(
                "s3", endpoint_url=site.endpoint or None
            )

    def items(self) -> Iterator[Item]:
        with _plain_errors():
            for page in self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix
            ):
                for each in page.get("Contents", ()):
                    key = each["Key"].removeprefix(self._prefix)
                    if key.rpartition("/")[2] and not LEFT_OUT.search(key):
                        yield Item(key, each["ETag"], size=each["Size"], handle=each["LastModified"])

    def read(self, item: Item) -> Content:
        return Content(self.original(item.key), modified=item.handle)

    def original(self, key: str) -> bytes:
        with _plain_errors():
            return bytes(
                self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"].read(MAX_BYTES + 1)
            )

    def close(self) -> None:
        self._client.close()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") == "AccessDenied":
            raise PermissionError(errno.EACCES, "Access denied") from None
        raise SourceError(str(error)) from None
