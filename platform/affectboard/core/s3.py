"""Stored files in an S3 bucket. The endpoint and the keys come from boto3's own environment variables."""

import io
from typing import IO, Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    client_config = Config(
        connect_timeout=3, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 3}
    )

    def stream(self, name: str, start: int = 0) -> IO[bytes]:
        """S3Storage.open would first copy the whole object to this machine."""
        try:
            reply = self.bucket.Object(self._normalize_name(name)).get(
                **({"Range": f"bytes={start}-"} if start else {})
            )
        except ClientError as error:
            missing = error.response["Error"]["Code"] == "NoSuchKey"
            raise (FileNotFoundError(name) if missing else OSError(str(error))) from error
        except BotoCoreError as error:
            raise OSError(str(error)) from error
        return io.BufferedReader(_Body(reply["Body"]), 1 << 18)


class _Body(io.RawIOBase):
    """An object's bytes, with a broken connection as the OSError that a file would raise."""

    def __init__(self, body: Any) -> None:
        self._body = body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            piece = self._body.read(len(buffer))
        except BotoCoreError as error:
            raise OSError(str(error)) from error
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        self._body.close()
        super().close()
