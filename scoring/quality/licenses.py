"""From an SPDX identifier to the class of license that the score knows."""

import re
from typing import Final

NO_LICENSE: Final = "none"  # looked for, and there is no license file

# The first match wins. Each pattern is a family: a version or a variant may follow a hyphen.
_FAMILIES: Final = tuple(
    (license_class, re.compile(rf"({pattern})([-+].*)?", re.IGNORECASE))
    for license_class, pattern in (
        ("proprietary", r"CC-BY-N[CD]|BUSL|SSPL|Elastic|PolyForm|FSL|BSD-3-Clause-No"),
        ("copyleft", r"[AL]?GPL|MPL|EPL|EUPL|OSL|CDDL|CECILL|GFDL|CC-BY-SA|MS-RL|ODbL|OFL|LPPL"),
        (
            "permissive",
            r"MIT|Apache|0?BSD|ISC|Unlicense|CC0|CC-BY|Zlib|BSL|WTFPL|UPL|AFL|ECL|NCSA|MS-PL"
            r"|PostgreSQL|Artistic-2\.0|BlueOak|MulanPSL|Python|PSF",
        ),
    )
)


def license_class(spdx_id: str | None) -> str | None:
    """None for a license that is not recognised, such as GitHub's NOASSERTION."""
    if spdx_id is None or spdx_id == NO_LICENSE:
        return spdx_id
    return next((name for name, family in _FAMILIES if family.fullmatch(spdx_id)), None)
