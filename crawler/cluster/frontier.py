"""A run's passes, shared with other workers through the queue in Redis."""

from collections import Counter
from dataclasses import replace
from typing import Any

from crawler.cluster.queue import Entry, TicketQueue
from searchsite.corpus.frontier.database import PassFrontier
from searchsite.corpus.frontier.leases import offers
from searchsite.corpus.frontier.protocol import Capacity, Plan, Ticket
from searchsite.text.urls import parts_of

LARGEST_RESERVE = 256  # tickets that are left in the queue, on all hosts together


class RoomToFill(Capacity):
    """A run's own room on each host, and as much again for the queue."""

    def ahead(self, host: str, plan: Plan) -> int:
        return 2 * super().ahead(host, plan)


class SharedFrontier(PassFrontier):
    """Takes from the queue what it has room for, whoever put that there. If that is not enough, it fills the queue
    with rows that it leases.

    An entry only names a row. The database hands that row over, and the ticket is made from the row, so a forged
    entry fetches nothing. Redis has no acknowledgements: if an entry is lost, its offer runs out, and the row is
    leased again.
    """

    def __init__(self, *args: Any, queue: TicketQueue, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._queue = queue

    def _lease_from(self, site_ids: list[int], room: Capacity) -> list[Ticket]:
        reserve = min(room.total, LARGEST_RESERVE)
        tickets, left = self._take(site_ids, room)
        is_away = not self._queue.is_reachable
        offers.withdraw(site_ids, of_run=self.run_id if is_away else None)
        if is_away:
            return tickets + super()._lease_from(site_ids, room)
        total = room.total + max(reserve - len(left), 0) if room.total > 0 else 0
        waiting = room.waiting + Counter(entry.host for entry in left)
        if leased := super()._lease_from(site_ids, RoomToFill(total, waiting, room.slow, room.expected)):
            tickets += _counted(self._offer(leased), room)
            tickets += self._take(site_ids, room)[0]
        return tickets

    def _wants_more_of(self, site_id: int, room: Capacity) -> bool:
        """A site's lock is worth taking only once its reserve is used up."""
        return super()._wants_more_of(site_id, Capacity(room.total, room.waiting, room.slow, room.expected))

    def _offer(self, tickets: list[Ticket]) -> list[Ticket]:
        """Returns the tickets that this run must keep."""
        priorities = offers.offer(self.run_id, [ticket.row_id for ticket in tickets])
        self._queue.push((ticket, priorities[ticket.row_id]) for ticket in tickets if ticket.row_id in priorities)
        return [ticket for ticket in tickets if ticket.row_id not in priorities]

    def _take(self, site_ids: list[int], room: Capacity) -> tuple[list[Ticket], list[Entry]]:
        """Returns the tickets, and the entries that there was no room for. Where another worker was quicker, it
        goes on down the queue."""
        tickets: list[Ticket] = []
        if room.total <= 0 or not (entries := self._queue.entries(site_ids)):
            return [], []
        # The sites are read after the entries, so a plan is never older than its ticket: a seed may have moved.
        open_ids = {site.id for site in self._read_sites({entry.site_id for entry in entries})}
        entries = [entry for entry in entries if entry.site_id in open_ids]
        while True:
            chosen, entries = self._split(entries, room)
            if not chosen:
                return tickets, entries
            popped = {entry.row_id: entry for entry in self._queue.pop(chosen)}
            taken = offers.take(self.run_id, open_ids, popped)
            being_written = offers.still_open(open_ids, popped.keys() - {ticket.row_id for ticket in taken})
            self._queue.put_back([popped[row_id] for row_id in being_written])
            tickets += _counted(taken, room)

    def _split(self, entries: list[Entry], room: Capacity) -> tuple[list[Entry], list[Entry]]:
        """The entries that there is room for, and the others."""
        fitting, rest, left = [], [], replace(room, waiting=room.waiting.copy())
        for entry in entries:
            if left.on_host(entry.host, self.plans[entry.site_id]) > 0:
                left.take(entry.host)
                fitting.append(entry)
            else:
                rest.append(entry)
        return fitting, rest


def _counted(tickets: list[Ticket], room: Capacity) -> list[Ticket]:
    for ticket in tickets:
        room.take(parts_of(ticket.url).host)
    return tickets
