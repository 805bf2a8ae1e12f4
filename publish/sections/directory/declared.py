"""The section that this package's modules add their routes to."""

from publish.sections.directory.schemas import COMPONENTS
from publish.web.section import Link, Section

section = Section(
    Link("Directory", "directory/index.html", order=30),
    Link("How we rank", "directory/ranking.html", order=84, in_header=False),
    Link("Sources", "directory/about.html", order=85, in_header=False),
    components=COMPONENTS,
)
