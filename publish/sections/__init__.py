"""The parts of the site. Each module or package here has a `section`, and is found by itself.

A package's `templates/x.html` is the template `<package>/x.html`, and its `style.css` joins the
site's one stylesheet.
"""

import importlib
import pkgutil
from functools import cache

from publish.web.section import Section


@cache
def all_sections() -> dict[str, Section]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}").section for name in names}
