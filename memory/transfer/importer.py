"""Imports a file, a folder or another store. Each file is checked whole before any of it is stored."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import UUID
from zipfile import BadZipFile

from django.db import Error as DatabaseError
from django.db.models import Q

from memory.contract import validation
from memory.contract.errors import InvalidInput, MemoryStoreError, Unavailable
from memory.contract.inputs.records import NewMemory
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import records
from memory.services.indexing import embedding, judging, stale
from memory.services.indexing.progress import Progress, no_progress
from memory.transfer import archives, columns, formats, other_chats, restore, stores
from memory.transfer.base import ImportFile, Options, ParsedRows, Report, Skipped, Stored, attempt
from memory.transfer.chats import Chat
from memory.transfer.documents import key_of
from memory.transfer.files import owned
from memory.transfer.loading import Loader, allowed
from memory.transfer.rows import Table

# In the export of a chat product, these are the data, and the rest is its viewer and media.
CHAT_EXPORT = re.compile(r"(^|/)(conversations(-\d+)?|memories|projects|(memories|projects)/[^/]+)\.json$|\.zip$")
CHAT_EXPORT_SIGN = re.compile(
    r"(^|/)(conversations(-\d+)?\.json|(conversations|light_metadata)-[^/]*\.zip|Conversations__[^/]*\.zip)$"
)
SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
ACCOUNT_DATA = re.compile(r"(^|/)light_metadata-")


class Importer:
    def __init__(self, developer_id: UUID | None, options: Options, progress: Progress = no_progress) -> None:
        """With no developer, an export keeps those that it names, and all else goes to the default one."""
        columns.check(options)
        self.developer_id = developer_id
        self.options = options
        self.progress = progress
        self.report = Report()
        self.stored: Counter[Stored] = Counter()
        self.takes_exports = True
        self._keys: set[str] = set()  # of all the files that were met, and then their docs
        self._docs: set[UUID] = set()

    def run(self, source: str | os.PathLike[str] | ImportFile, wait: bool) -> Report:
        if isinstance(source, ImportFile):
            self._file(source, self.options.format)
        elif stores.is_url(source):
            self._store("the database", lambda: partial(stores.database, str(source), self.options))
        elif not (path := Path(source).expanduser()).exists():
            raise InvalidInput(f"there is no file or folder {str(path)!r}")
        elif not path.is_dir():
            self._file(archives.on_disk(path), self.options.format)
        elif self.options.format == "kuralle" or (not self.options.format and stores.is_kuralle(path)):
            self._store(path.name, lambda: partial(stores.kuralle, path))
        else:
            self._several(archives.in_folder(path), 0, "")
            self._look_for_missing(str(path.resolve()))
        if (self.report.added or self.report.changed or self.report.present) and not self.options.dry_run:
            stale.index_rows(self.developer_id)
            if wait and (waiting := embedding.backlog().count()):
                embedding.embed_backlog(progress=self.progress("Embedding", waiting))
            if wait:
                judging.judge_backlog(progress=self.progress)
        return self.report

    def _look_for_missing(self, folder: str) -> None:
        if not (self.options.user or self.options.agent):
            return
        developer_id = self.developer_id or DEFAULT_DEVELOPER
        within = owned(developer_id, self.options).unexpired().filter(key__startswith=f"{folder}/")
        from_files = within.filter(Q(imported__isnull=False) | Q(metadata__has_key="sha256")).exclude(pk__in=self._docs)
        # A zip that could not be read still has its files.
        gone = {
            pk: key.removeprefix(f"{folder}/")
            for pk, key in from_files.order_by("key").values_list("pk", "key")
            if self._keys.isdisjoint(map(str, [key, *PurePosixPath(key).parents][: key.count("/") - folder.count("/")]))
        }
        if not self.options.remove_missing:
            self.report.missing += list(gone.values())
            return
        self.report.removed += len(gone)
        if not self.options.dry_run:
            records.delete_all(developer_id, within.filter(pk__in=gone))

    def _several(self, files: list[ImportFile], depth: int, within: str) -> None:
        self._keys |= set(map(key_of, files))
        shown = [file for file in files if not archives.is_hidden(file.name.removeprefix(within))]
        if hidden := len(files) - len(shown):
            self.report.skip("hidden and temporary files, such as those whose names start with a dot", hidden)
        files = shown
        if self._is_slack(files):
            self.report.refuse(
                next(file.name for file in files if file.path.name == "channels.json"), other_chats.refusal("Slack")
            )
            return
        is_chat_export = any(CHAT_EXPORT_SIGN.search(file.name) for file in files)
        forced = None if self.options.format == "zip" else self.options.format
        for file in files:
            if is_chat_export and (ACCOUNT_DATA.search(file.name) or not CHAT_EXPORT.search(file.name)):
                self.report.skip("media and account files of a chat export")
            else:
                self._file(file, forced, depth, is_one_of_many=True)

    def _is_slack(self, files: list[ImportFile]) -> bool:
        """Whether this is a Slack export, whose lists of users and channels would otherwise be taken for tables."""
        names = {file.path.name for file in files}
        has_days = any(SLACK_DAY.fullmatch(name) for name in names)
        return has_days and {"channels.json", "users.json"} <= names and "content" not in self.options.columns

    def _file(self, file: ImportFile, format: str | None, depth: int = 0, is_one_of_many: bool = False) -> None:
        with self._blaming(file.name):
            validation.check_limit(file.size, "MAX_IMPORT_BYTES", "bytes")
            format = format or formats.detect(file)
            if format is None and is_one_of_many:
                self.report.skip(f"files of the type {file.path.suffix[:20] or '(none)'}")
            elif format is None:
                raise InvalidInput("its format is unknown; name it with --format, or save it as CSV, xlsx, docx or PDF")
            elif not file.size and format in ("zip", "docx", "pdf", "pptx", "odt", "epub", "rtf"):
                raise InvalidInput("the file is empty")
            elif format == "zip":
                with archives.in_zip(file, depth) as members:
                    self._several(members, depth + 1, file.name)
                self._look_for_missing(file.identity or file.name)
            elif format == "export" and not self.takes_exports:
                raise InvalidInput("an export cannot be imported here; use `memoryctl import`")
            elif format == "export":
                restore.restore(file, self.developer_id, self.options, self.report, self.progress)
            else:
                is_a_table = format in ("csv", "tsv", "xlsx", "json")
                self._store(file.name, partial(formats.reader, file, format, self.options), is_a_table and key_of(file))

    def _store(self, name: str, open_reader: Callable[[], Callable[[], ParsedRows]], table: Any = None) -> None:
        with self._blaming(name):
            reader, sound, refused, chatted = open_reader(), 0, self.report.refused, False

            def read() -> ParsedRows:
                return ((where, attempt(allowed, found)) for where, found in reader())

            for where, found in read():
                if isinstance(found, InvalidInput):
                    self.report.refuse(", ".join(filter(None, [name, where])), found)
                chatted |= isinstance(found, Chat) and bool(found.title)  # a chat export only ever adds
                sound += not isinstance(found, InvalidInput | Skipped)
            if self.report.refused > refused and not self.options.skip_bad:
                if sound:
                    self.report.skip("sound records of a file that has bad ones (--skip-bad stores them)", sound)
                return
            loader = Loader(self.developer_id or DEFAULT_DEVELOPER, self.report, self.options.dry_run, self.stored)
            if table and not chatted:
                loader.table = Table(loader.developer_id, table, self.options, self.report)
                rows = (found for _, found in read() if isinstance(found, NewMemory))
                loader.table.compare(rows, has_bad_rows=self.report.refused > refused)
            advance = self.progress(name, sound)
            for _, found in read():
                if isinstance(found, Skipped):
                    self.report.skip(found.reason)
                elif not isinstance(found, InvalidInput):
                    loader.add(found)
                    advance(1)
            loader.finish()
            self._docs |= loader.docs

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        """A file that cannot be read is refused, and the others go on."""
        try:
            yield
        except (DatabaseError, Unavailable):
            raise
        except (MemoryStoreError, ImportError) as error:
            self.report.refuse(name, error)
        except UnicodeError:
            self.report.refuse(
                name, "it is not in the encoding that it seems to be; name the right one with --encoding"
            )
        except BadZipFile:
            self.report.refuse(name, "it is not what its name says, or may be damaged or cut short; save it again")
        except Exception as error:  # the libraries for zip, xlsx, PDF and Word raise all sorts on a damaged file
            self.report.refuse(name, f"it cannot be read, and may be damaged ({type(error).__name__}: {error})")
