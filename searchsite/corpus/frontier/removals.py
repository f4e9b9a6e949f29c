"""Removals that a pass has held back."""

from django.utils import timezone

from searchsite.corpus.locking import writing
from searchsite.corpus.models import Site
from searchsite.corpus.outcomes import Outcome
from searchsite.corpus.writer import PageWriter


def confirm(site: Site) -> int:
    """Carry out what was held back, and return the number of pages. Refresh the index afterwards."""
    with writing() as installation:
        waiting = site.urls.filter(loss__isnull=False)
        answers = [Outcome(**loss) for loss in waiting.values_list("loss", flat=True) if loss]
        PageWriter().write(installation, answers)
        waiting.update(loss=None)
        Site.objects.filter(id=site.id).update(held_back=0, held_back_since=None, due_at=timezone.now())
    return len(answers)
