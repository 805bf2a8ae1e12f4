"""Keeping the exported site true between cycles as well as after them."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Final

import structlog

from common.errors import ObservatoryError
from prober.do_not_list import DoNotListFile
from publish.web.export import export_site
from storage.cycles import Status, all_cycles
from storage.database import Database

_POLL_SECONDS: Final = 2.0
_LAST_RETRY: Final = 900.0
log: Final = structlog.get_logger()


class Exporter:
    def __init__(
        self, database: Callable[[], Database], folder: Path, do_not_list: Path | None
    ) -> None:
        self._database, self._folder = database, folder
        self._removal_file = DoNotListFile(do_not_list)
        self._exported: object = None
        self._stopping = False

    def mark_outdated(self) -> None:
        self._exported = None

    async def catch_up(self) -> None:
        """Export if a cycle was published or withdrawn, or the do-not-list has changed."""
        try:
            await asyncio.to_thread(self._export_if_outdated)
        except asyncio.CancelledError:
            self._stopping = True
            raise

    async def keep_up(self) -> None:
        pause = _POLL_SECONDS
        while True:
            try:
                await self.catch_up()
                pause = _POLL_SECONDS
            except Exception as error:
                pause = min(pause * 2, _LAST_RETRY)
                unforeseen = not isinstance(error, ObservatoryError)
                log.error(
                    f"the export failed: {error}", retry_in_seconds=pause, exc_info=unforeseen
                )
            await asyncio.sleep(pause)

    def _export_if_outdated(self) -> None:
        with self._database().read() as connection:
            cycles = all_cycles(connection)
        complete = [(x.id, x.is_published) for x in cycles if x.status == Status.COMPLETE]
        now = complete, self._removal_file.current().entries
        if complete and now != self._exported:
            done = export_site(self._database(), self._folder, progress=self._stop_if_asked)
            self._exported = now
            log.info("exported the site", files=done.files, folder=str(self._folder))

    def _stop_if_asked(self, _: int) -> None:
        if self._stopping:
            raise ObservatoryError("the export was stopped")
