# Checks a list's links every week, with no server. It opens no issue and contacts no one.
# Copy it to .github/workflows/ in the list's repository, and see docs/maintainers.md.
name: Check the list

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
    inputs:
      held:
        description: What to do with a cycle that an earlier run left held
        type: choice
        options: [leave, accept, abandon]
        default: leave

# Two runs at once would ask each host twice as often.
concurrency:
  group: observatory

permissions: {}

env:
  LIST: README.md
  MIN_CHECKS: "1"
  OBSERVATORY_CONTACT: ${{ github.server_url }}/${{ github.repository }}
  OBSERVATORY_DATABASE_URL: sqlite:///observatory-data/observatory.db
  OBSERVATORY_VANTAGE: GitHub Actions
  OBSERVATORY_WINDOW: 5h # GitHub ends a job after six hours

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install Agent Observatory
        env:
          PACKAGE: ${{ vars.OBSERVATORY_PACKAGE }}
        run: |
          : "${PACKAGE:?set the repository variable OBSERVATORY_PACKAGE to a git+https address}"
          pip install --quiet "agent-observatory[xlsx] @ $PACKAGE"

      # An artifact lasts 90 days, where a cache is dropped after a week without use.
      # One made by a pull request from a fork is never taken.
      - name: Find the database of the last run
        id: earlier
        env:
          GH_TOKEN: ${{ github.token }}
          NEWEST: >-
            .artifacts
            | map(select(.expired | not))
            | map(select(.workflow_run | .head_repository_id == .repository_id))
            | max_by(.created_at) | .workflow_run.id // empty
        run: |
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=observatory-data" --jq "$NEWEST")
          echo "run=$run" >> "$GITHUB_OUTPUT"

      - uses: actions/download-artifact@v5
        if: steps.earlier.outputs.run
        with:
          name: observatory-data
          path: observatory-data
          run-id: ${{ steps.earlier.outputs.run }}
          github-token: ${{ github.token }}

      - name: Check every address
        id: cycle
        env:
          HELD: ${{ inputs.held }}
        run: |
          case "$HELD" in accept | abandon) observatory cycle "$HELD" ;; esac
          observatory run "$LIST"

      # Also after a failure, since the database holds what hosts have asked of us.
      - uses: actions/upload-artifact@v4
        if: always() && steps.cycle.outcome != 'skipped'
        with:
          name: observatory-data
          path: observatory-data
          overwrite: true

      - name: Write the findings
        run: |
          observatory attention --min-checks "$MIN_CHECKS" --format markdown >> "$GITHUB_STEP_SUMMARY"
          observatory attention --min-checks "$MIN_CHECKS" --format github

      - name: Export the site
        if: vars.OBSERVATORY_PAGES == 'true'
        run: observatory export observatory-site

      - uses: actions/upload-pages-artifact@v4
        if: vars.OBSERVATORY_PAGES == 'true'
        with:
          path: observatory-site

  publish:
    needs: check
    if: vars.OBSERVATORY_PAGES == 'true'
    runs-on: ubuntu-latest
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v4
        id: deployment
