# Build from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/observatory \
 && /opt/observatory/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/observatory /opt/observatory
RUN useradd --uid 10001 --create-home --home-dir /var/lib/observatory observatory
ENV PATH=/opt/observatory/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/observatory
CMD ["observatory", "--help"]
