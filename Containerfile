# The watcher and the page in one unprivileged container. compose.yaml runs it.
ARG BASE=docker.io/library/debian:13-slim

FROM $BASE AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 tzdata \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++ python3-dev python3-venv
COPY pyproject.toml setup.py README.md /source/
COPY cpp /source/cpp
COPY spamsvm /source/spamsvm
RUN python3 -m venv /opt/spamsvm && /opt/spamsvm/bin/pip install --no-cache-dir /source

FROM python
COPY --from=build /opt/spamsvm /opt/spamsvm
RUN useradd --uid 1783 --user-group --home-dir /data spamsvm \
    && install --directory --owner spamsvm --group spamsvm --mode 700 /data
ENV PATH=/opt/spamsvm/bin:$PATH HOME=/data SPAMSVM_MODEL=/data/model XDG_CONFIG_HOME=/data/config
USER 1783:1783
VOLUME /data
EXPOSE 8783
HEALTHCHECK --interval=5m --timeout=2m CMD ["spamsvm", "doctor"]
ENTRYPOINT ["spamsvm"]
CMD ["web", "--watch", "--host", "0.0.0.0"]
