"""Stored files in an S3 bucket. The endpoint and keys come from boto3's environment variables."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from .storage import RangedFile


@contextmanager
def _with_os_errors() -> Iterator[None]:
    """Fail as a folder would, so that no caller needs to know of botocore."""
    try:
        yield
    except ClientError as error:
        missing = error.response.get("Error", {}).get("Code") == "NoSuchKey"
        raise (FileNotFoundError if missing else OSError)(str(error)) from error
    except (BotoCoreError, HTTPError) as error:
        raise OSError(str(error)) from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    client_config = Config(
        connect_timeout=3, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 3}
    )

    # `storage.put` and `storage.discard` handle any error of saving and deleting.
    exists = _with_os_errors()(S3Storage.exists)
    listdir = _with_os_errors()(S3Storage.listdir)
    size = _with_os_errors()(S3Storage.size)

    def signed_link(self, name: str, disposition: str, seconds: int) -> str:
        wanted = {
            "Bucket": self.bucket_name,
            "Key": self._normalize_name(name),
            "ResponseContentDisposition": disposition,
            "ResponseContentType": "application/octet-stream",
            "ResponseCacheControl": "private",
        }
        with _with_os_errors():
            return self._signer.generate_presigned_url("get_object", wanted, seconds)

    @cached_property
    def _signer(self) -> Any:
        """A signature covers the host, so it is made for the one that participants will ask."""
        return boto3.Session().client(
            "s3", endpoint_url=settings.STORAGE_PUBLIC_URL, config=Config(signature_version="s3v4")
        )

    def delete_folder(self, name: str) -> None:
        self.bucket.objects.filter(Prefix=f"{self._normalize_name(name)}/").delete()

    def open_seekable(self, name: str) -> IO[bytes]:
        def read_range(start: int, length: int) -> bytes:
            with self.stream(name, start, length) as file:
                return file.read()

        return io.BufferedReader(RangedFile(read_range, self.size(name)), 1 << 20)

    @_with_os_errors()
    def stream(self, name: str, start: int = 0, length: int | None = None) -> IO[bytes]:
        """S3Storage.open would first copy the whole object to this machine."""
        last = start + length - 1 if length else ""
        part = {"Range": f"bytes={start}-{last}"} if start or length else {}
        reply = self.bucket.Object(self._normalize_name(name)).get(**part)
        return io.BufferedReader(_Body(reply["Body"]), 1 << 18)


class _Body(io.RawIOBase):
    """An object's bytes, with a broken connection as the OSError that a file would raise."""

    def __init__(self, body: Any) -> None:
        self._body = body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _with_os_errors():
            piece = self._body.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        self._body.close()
        super().close()
