"""Which hosts share an owner's servers."""

from functools import lru_cache
from typing import Final

from tldextract import TLDExtract

# The bundled list, never downloaded. Its private part is left out, so `vercel.app` is one domain.
_SUFFIXES: Final = TLDExtract(cache_dir=None, suffix_list_urls=())


@lru_cache(maxsize=8192)
def registrable_domain(host: str) -> str:
    """A host under no public suffix is its own."""
    return _SUFFIXES.extract_str(host).top_domain_under_public_suffix or host
