from typing import Any

from searchsite.corpus.models import Word
from searchsite.crawls import reports
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search import refresh
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "Rebuild the index and the ranks from the stored pages."

    def handle(self, *args: Any, **options: Any) -> None:
        refresh.rebuild_all()
        pages, _ = reports.size()
        self.say(f"Indexed {counted(pages, 'page')}, and ranked {counted(Word.objects.count(), 'word')}.")
