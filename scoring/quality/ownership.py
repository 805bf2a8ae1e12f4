"""What a registry's namespace proves. An entry may name any site or repository, and own neither."""

import re
from functools import lru_cache
from typing import Final

from prober.domains import domain_and_parents, is_handed_out, registrable_domain
from scoring.quality.vendors import Vendor, comparable, vendor_named

_ACCOUNTS: Final = {"io.github.": "github.com", "io.gitlab.": "gitlab.com"}
# No list has every platform. So below a domain that we do not know, only these are its owner's.
_SERVICE_LABELS: Final = frozenset(
    {"agent", "agents", "ai", "api", "app", "dev", "developer", "developers", "docs", "mcp"}
    | {"platform", "tools", "www"}
)
# Known vendors that give each customer a name below their own domain.
_WITH_TENANTS: Final = frozenset(
    {"azure.com", "netlify.com", "salesforce.com", "sentry.io", "slack.com", "zendesk.com"}
)
_GOOGLE_APIS: Final = "googleapis.com"  # on the suffix list, though each API there is Google's
# The rules make these accounts' listings Official, so a like name with another ending will not do.
_DOMAIN_OF_ACCOUNT: Final = {
    "anthropics": "anthropic.com",
    "modelcontextprotocol": "modelcontextprotocol.io",
}
# What a company adds to its name when the plain one is taken on a forge.
_BEFORE: Final = "get|use|try"
_AFTER: Final = "ai|api|app|co|com|corp|data|dev|docs|hq|hub|inc|io|labs?|official|org|oss|tech"


def verified_domain(namespace: str | None) -> str | None:
    """`com.acme` stands for acme.com. `io.github.acme` proves an account, and no domain."""
    if not namespace or namespace.lower().startswith(tuple(_ACCOUNTS)):
        return None
    return ".".join(reversed(namespace.lower().split(".")))


def brand_of(domain: str) -> str:
    """The `acme` of mcp.acme.com and of acme.co.uk."""
    return registrable_domain(domain).partition(".")[0]


def is_vendors(domain: str, vendor: Vendor) -> bool:
    """Whether this is the vendor's own name, and not one that it or a platform hands out."""
    registered = registrable_domain(domain)
    if vendor.domains:
        if registered not in vendor.domains:
            return False
        if registered == _GOOGLE_APIS:
            return domain.partition(".")[2] == registered
        if registered not in _WITH_TENANTS:
            return not is_handed_out(domain)
    elif comparable(brand_of(domain)) != comparable(vendor.name):
        return False
    label = domain.removesuffix(registered).rstrip(".")
    return not label or (label in _SERVICE_LABELS and not is_handed_out(domain))


def owns_repository(namespace: str, forge: str, repository: str) -> bool:
    owner = repository.lower().partition("/")[0]
    if domain := verified_domain(namespace):
        return is_account_of(owner, domain)
    return _account(namespace) == (forge, owner)


def owns_site(namespace: str, host: str) -> bool:
    if domain := verified_domain(namespace):
        if domain in domain_and_parents(host):
            return True
        owner = vendor_named(brand_of(domain))
        same_domain = registrable_domain(domain) == registrable_domain(host)
        return same_domain and is_vendors(domain, owner) and is_vendors(host, owner)
    forge, account = _account(namespace)
    return host == f"{account}.{forge.replace('.com', '.io')}" or is_account_of(account, host)


@lru_cache(maxsize=4096)
def is_account_of(account: str, domain: str) -> bool:
    """Whether a forge's account has the name of a domain's owner, as `acme-labs` and acme.ai."""
    if own := _DOMAIN_OF_ACCOUNT.get(account.lower()):
        return own in domain_and_parents(domain)
    if (known := vendor_named(account)).domains:
        return is_vendors(domain, known)
    brand, _, suffix = registrable_domain(domain).partition(".")
    usual = f"({_BEFORE})?{comparable(brand)}({comparable(suffix)})?({_AFTER})?"
    name = comparable(account)
    if comparable(brand) not in name:  # spares compiling a pattern for most
        return False
    return re.fullmatch(usual, name) is not None and is_vendors(domain, vendor_named(brand))


def is_well_known(account: str) -> bool:
    return account.lower() in _DOMAIN_OF_ACCOUNT or bool(vendor_named(account).domains)


def plain_name(account: str) -> str:
    """The `acme` of `acmehq` and of `acme-labs`."""
    return re.sub(f"(?:{_AFTER})$", "", comparable(account))


def _account(namespace: str) -> tuple[str, str]:
    """The forge and the account, of a namespace that has no domain."""
    lower = namespace.lower()
    prefix = next(filter(lower.startswith, _ACCOUNTS))
    return _ACCOUNTS[prefix], lower.removeprefix(prefix)
