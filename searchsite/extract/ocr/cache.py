"""What OCR has found in a file, kept in the home by the file's content.

Each page is encrypted with a key made from that content. So the text of a scan that was deleted cannot be read here.
"""

import json
from base64 import urlsafe_b64encode
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple
from zlib import compress, decompress

from cryptography.fernet import Fernet, InvalidToken

from searchsite.process import home


class Entry(NamedTuple):
    packs: list[str]  # the languages that it was read in
    table: str = ""  # Tesseract's
    fault: str = ""  # why it cannot be read
    code: str = ""


class Cache:
    def __init__(self, body: bytes) -> None:
        key = sha256(b"ocr" + body).digest()
        self._cipher, name = Fernet(urlsafe_b64encode(key)), sha256(key).hexdigest()
        self._folder, self._name = home.folder("ocr") / name[:2], name[2:]

    def get(self, page: int) -> Entry | None:
        with suppress(FileNotFoundError, InvalidToken):  # a kill may have cut it short
            return Entry(
                *json.loads(decompress(self._cipher.decrypt((self._folder / f"{self._name}-{page}").read_bytes())))
            )
        return None

    def put(self, page: int, entry: Entry) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / f"{self._name}-{page}").write_bytes(self._cipher.encrypt(compress(json.dumps(entry).encode())))
