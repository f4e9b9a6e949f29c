from django.dispatch import Signal

# A restricted site has let go of the pages at `addresses`. Sent under the write lock.
restricted_pages_removed = Signal()

# A takedown has hidden the pages at `addresses`. `takedowns.forbid` tells which other text must go.
pages_taken_down = Signal()
