from contextlib import closing
from pkgutil import resolve_name

from searchsite.corpus.models import Site
from searchsite.corpus.sites.source_types import type_of
from searchsite.sources import Source, SourceError


def opened(site: Site) -> closing[Source]:
    """A library is imported with the first source that needs it."""
    if not (known := type_of(site.seed)):
        raise SourceError("no installed package reads this type of source")
    try:
        return closing(resolve_name(known.reader)(site))
    except ModuleNotFoundError as error:
        raise SourceError(f"the package {error.name} is not installed: pip install '.[smb,s3]' adds it") from None
