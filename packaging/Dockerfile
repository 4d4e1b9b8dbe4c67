# From the top of the source: docker build -f packaging/Dockerfile -t lariat .
FROM debian:12 AS build
COPY . /source
RUN cp "$(/source/packaging/build-deb)" /lariat.deb

FROM debian:12-slim
RUN --mount=from=build,source=/lariat.deb,target=/lariat.deb \
    apt-get update && \
    apt-get install -y --no-install-recommends /lariat.deb && \
    rm -rf /var/lib/apt/lists/*
USER 65534:65534
ENTRYPOINT ["lariat"]
