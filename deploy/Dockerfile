# One image for every service of docker-compose.yml: Henge, Redis and SeaweedFS.
# Where no registry is reachable, deploy/build-images makes the two images that this starts from.

FROM chrislusf/seaweedfs:4.18 AS seaweedfs

FROM debian:12-slim AS weed
RUN apt-get update && apt-get install -y --no-install-recommends binutils
COPY --from=seaweedfs /usr/bin/weed /weed
RUN strip /weed

# Everything but Henge's own programs.
FROM debian:12-slim AS runtime
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl e2fsprogs redis-server tzdata \
        libarchive13 libbrotli1 libcurl4 libdeflate0 libedit2 libexpat1 libglib2.0-0 libhiredis0.14 libjansson4 liblz4-1 \
        libmicrohttpd12 libmsgpackc2 libpcre2-8-0 libroaring0 libsimdjson14 libsnappy1v5 libsodium23 \
        libicu72 liblzma5 libxxhash0 libzmq5 libzstd1 zlib1g \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 1000 henge \
    && install -d -o henge -g henge -m 700 /data /secrets
COPY --from=weed /weed /usr/local/bin/
COPY deploy/container/ /usr/local/bin/
USER henge
WORKDIR /data
ENTRYPOINT ["henge-service"]
HEALTHCHECK --interval=5s --timeout=5s --retries=3 --start-period=2m CMD ["henge-health"]

FROM debian:12-slim AS build
WORKDIR /src
COPY deploy/install-deps deploy/
RUN deploy/install-deps
COPY . .
RUN deploy/build && strip --strip-debug build/bin/*

FROM runtime
COPY --from=build /src/build/bin/ /usr/local/bin/
# Fails if a library is missing above.
RUN for program in henge henge-broker henge-coordinator henge-historical henge-overlord; do \
        $program --version || exit; \
    done
