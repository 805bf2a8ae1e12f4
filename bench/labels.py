"""Agreement of the topic labels with a list's own categories, beside a keyword baseline.

    python -m bench.labels FILE [--half test|tuning] [--model NAME_OR_FOLDER]

FILE is a JSON array, gzipped or not, of {"name", "description", "category"}. Its categories are
those of the list TensorBlock/awesome-mcp-servers (MIT), which is a yardstick and not the truth.
"""

import argparse
import gzip
import json
import math
import re
import sys
import time
from collections import Counter
from hashlib import sha256
from pathlib import Path

from census.labelling.classifier import Classifier
from census.labelling.model import Embedder
from census.listing import Listing
from census.settings import LabelSettings

# The list's category: our topic, and the baseline's keywords, which match the start of a word.
CATEGORIES = {
    "browser automation, web scraping": (
        "Browsers and scraping",
        "browser playwright puppeteer selenium chrome scrap crawl screenshot fetch html",
    ),
    "cloud platforms, services": (
        "Cloud and infrastructure",
        "cloud aws azure gcp vercel heroku kubernetes docker terraform dns hosting deploy",
    ),
    "code execution": (
        "Code execution",
        "execut sandbox shell terminal command interpreter repl jupyter ssh script",
    ),
    "code analysis, quality": (
        "Code quality",
        "lint static review refactor codebase symbol coverage debug quality dependenc",
    ),
    "communication, messaging": (
        "Communication",
        "email gmail outlook imap slack discord whatsapp telegram wechat messag sms notif chat",
    ),
    "data analysis, business intelligence": (
        "Data analysis",
        "analytic csv excel spreadsheet statistic dashboard tableau metabase chart visuali dataset",
    ),
    "databases": (
        "Databases",
        "database sql postgres mysql mongo redis airtable supabase snowflake bigquery clickhouse",
    ),
    "filesystems": ("Files", "file director folder drive dropbox storage"),
    "finance, crypto": (
        "Finance and crypto",
        "financ stock trading crypto defi blockchain wallet ethereum solana bitcoin payment bank",
    ),
    "gaming": (
        "Games",
        "game gaming chess minecraft pok unity unreal godot steam dice player puzzle",
    ),
    "hardware, iot": (
        "Hardware and IoT",
        "device iot sensor mqtt arduino esp32 serial embedded hardware robot drone printer home",
    ),
    "healthcare, life sciences": (
        "Health and life sciences",
        "medic fhir patient clinic health drug disease fda genom protein bio fitness nutrition",
    ),
    "knowledge management, memory": (
        "Knowledge and memory",
        "memor knowledge rag note obsidian notion wiki flashcard bookmark document",
    ),
    "location, maps": ("Maps and weather", "map geo location weather gis coordinate places"),
    "marketing sales, crm": (
        "Marketing and sales",
        "crm salesforce hubspot ads advertis campaign seo lead outreach marketing sales customer",
    ),
    "multimedia processing": (
        "Media",
        "image video ffmpeg speech audio transcri music ocr pdf 3d animation",
    ),
    "monitoring, observability": (
        "Monitoring",
        "monitor metric logs trace prometheus grafana datadog observab alert incident uptime",
    ),
    "project, task management": (
        "Projects and tasks",
        "task jira linear todo asana clickup trello kanban project ticket calendar sprint",
    ),
    "science, research": (
        "Science and research",
        "paper academic arxiv pubmed scholar math scien physics chemi nasa research",
    ),
    "search": ("Search", "search brave duckduckgo searxng perplexity tavily news wikipedia"),
    "security": (
        "Security",
        "security vulnerab cve penetration malware threat osint authenticat secret encrypt scan",
    ),
    "social media, content platforms": (
        "Social media and publishing",
        "social twitter tweet bluesky linkedin instagram reddit rss youtube tiktok blog wordpress",
    ),
    "travel, transportation": (
        "Travel and transport",
        "flight hotel airbnb train transport transit trip travel aviation airport traffic",
    ),
    "version control": ("Version control", "git commit branch repositor bitbucket merge"),
}


def by_keywords(listing):
    """The topic with the most keywords in the text; none if there is no keyword, or a tie."""
    name = listing.name.rpartition("/")[2]
    words = re.findall(r"[a-z0-9]+", f"{name} {listing.description}".lower())
    hits = Counter(
        {
            topic: sum(word.startswith(tuple(keywords.split())) for word in words)
            for topic, keywords in CATEGORIES.values()
        }
    )
    (topic, best), (_, second) = hits.most_common(2)
    return topic if best > second else None


def half_of(name):
    return "tuning" if sha256(name.encode()).digest()[0] % 2 else "test"


def read_half(path, half):
    data = path.read_bytes()
    rows = json.loads(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)
    return [
        (Listing(name=row["name"], description=row["description"]), CATEGORIES[row["category"]][0])
        for row in rows
        if half_of(row["name"]) == half
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--half", choices=["test", "tuning"], default="test")
    parser.add_argument("--model", default=LabelSettings().label_model)
    arguments = parser.parse_args()
    cases = read_half(arguments.file, arguments.half)
    classifier = Classifier(Embedder(arguments.model))
    methods = {"model": lambda listing: classifier.judge(listing).topic, "keywords": by_keywords}

    print(f"{len(cases):,} listings in the {arguments.half} half; model {classifier.model}")
    print("method    labelled  agree, of labelled  agree, of all  texts per CPU second")
    agreed = {}
    for name, method in methods.items():
        began = time.process_time()
        topics = [method(listing) for listing, _ in cases]
        rate = len(cases) / (time.process_time() - began)
        agreed[name] = [topic == case[1] for topic, case in zip(topics, cases, strict=True)]
        labelled, right = sum(map(bool, topics)), sum(agreed[name])
        shares = labelled / len(cases), right / max(labelled, 1), right / len(cases)
        print("{:8}  {:8.1%}  {:18.1%}  {:13.1%}  {:20,.0f}".format(name, *shares, rate))

    gains = [a - b for a, b in zip(agreed["model"], agreed["keywords"], strict=True)]
    lead = sum(gains) / len(gains)
    margin = 1.96 * math.sqrt(sum((gain - lead) ** 2 for gain in gains)) / len(gains)
    print(f"The model leads by {100 * lead:.1f} ± {100 * margin:.1f} points (95%, paired).")
    return 0 if lead > margin else 1


if __name__ == "__main__":
    sys.exit(main())
