# From the top of the source: docker build -f packaging/Dockerfile -t lariat .
# Debian 12 will not do: its librdkafka cannot log in to Kafka 4 with SCRAM.
FROM debian:13 AS build
COPY . /source
RUN cp "$(/source/packaging/build-deb)" /lariat.deb && test -f /source/build/duckdb/libduckdb.so

FROM debian:13-slim
RUN --mount=from=build,source=/lariat.deb,target=/lariat.deb \
    apt-get update && \
    apt-get install -y --no-install-recommends /lariat.deb && \
    rm -rf /var/lib/apt/lists/*
USER 65534:65534
ENTRYPOINT ["lariat"]
