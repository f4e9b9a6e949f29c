"""Reads an answer's body only if it is wanted, and only as far as its limit, counted after decompression."""

from typing import NamedTuple

import aiohttp

from crawler.download.media import Media, actual_media, declared_media, file_name, not_indexed
from crawler.download.packing import MAGIC, Decompressed, decompress
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from searchsite.corpus.states import State
from searchsite.reasons import Reason

MAX_ROBOTS_BYTES = 512 * 1024
SNIFFED_BYTES = 2048
START_BYTES = 32 * 1024


class SizeLimits(NamedTuple):
    page: int
    file: int


class Body:
    def __init__(self, answer: aiohttp.ClientResponse, wanted: BodyType, limits: SizeLimits, *, is_seed: bool) -> None:
        self._answer, self._wanted, self._limits, self._is_seed = answer, wanted, limits, is_seed
        self._type = answer.headers.get("Content-Type", "")
        self._name = file_name(str(answer.url), answer.headers.get("Content-Disposition", ""))
        self._codings = answer.headers.getall("Content-Encoding", ())
        self._received = bytearray()
        self._broke_off = False

    async def read(self) -> Decompressed:
        """Only a page is of use in part. Half a robots.txt or sitemap would say the wrong thing."""
        body, is_whole = await (self._robots() if self._wanted == BodyType.ROBOTS else self._within_limit())
        if not is_whole and not (body and self._wanted == BodyType.PAGE):
            raise NoAnswer("the answer was cut off", worth_retrying=True, code=Reason.CUT_OFF)
        return Decompressed(body, is_whole)

    async def start(self) -> bytes:
        await self._receive(START_BYTES)
        return self._decompressed(START_BYTES).body[:START_BYTES]

    async def _robots(self) -> Decompressed:
        """RFC 9309 has a long file read up to a limit, not refused."""
        await self._receive(2 * MAX_ROBOTS_BYTES)
        body, is_whole = self._decompressed(MAX_ROBOTS_BYTES)
        if len(body) > MAX_ROBOTS_BYTES:
            return Decompressed(body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0])
        return Decompressed(body, is_whole)

    async def _within_limit(self) -> Decompressed:
        length = self._answer.content_length or 0
        self._check_size(length, self._limit_for(b""))
        await self._receive(SNIFFED_BYTES)
        if self._received.startswith(MAGIC) and not self._codings:
            self._check_type(Media.GZIP)
        limit = self._limit_for(self._decompressed(SNIFFED_BYTES).body)
        self._check_size(length, limit)
        await self._receive(limit)
        self._check_size(len(self._received), limit)
        body, is_whole = self._decompressed(limit)
        self._check_size(len(body), min(limit, self._limit_for(body)))  # zstd gives nothing before its first block ends
        return Decompressed(body, is_whole)

    async def _receive(self, limit: int) -> None:
        """To the end, or until there is more than the limit."""
        try:
            while len(self._received) <= limit and (chunk := await self._answer.content.readany()):
                self._received += chunk
        except aiohttp.ClientPayloadError:
            self._broke_off = True

    def _decompressed(self, limit: int) -> Decompressed:
        body, is_whole = decompress(bytes(self._received), self._codings, limit)
        return Decompressed(body, is_whole and not self._broke_off)

    def _limit_for(self, start: bytes) -> int:
        media = actual_media(self._type, start[:SNIFFED_BYTES], self._name) if start else declared_media(self._type)
        self._check_type(media)
        is_a_page = self._wanted in (BodyType.PAGE, BodyType.ANY) and media in (Media.HTML, Media.TEXT)
        return self._limits.page if is_a_page else self._limits.file

    def _check_type(self, media: Media) -> None:
        """A seed may be a gzipped sitemap."""
        if self._wanted == BodyType.PAGE and (media is Media.OTHER or (media is Media.GZIP and not self._is_seed)):
            reason = not_indexed(self._type, self._name)
            raise NoAnswer(reason, State.SKIPPED, status=self._answer.status, code=Reason.UNSUPPORTED_TYPE)

    def _check_size(self, size: int, limit: int) -> None:
        if size > limit:
            reason = f"too large: its size is over {limit / 2**20:g} MB"
            raise NoAnswer(reason, State.SKIPPED, status=self._answer.status, code=Reason.TOO_LARGE)
