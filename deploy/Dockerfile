# From the top of the checkout:
#   docker build -f deploy/Dockerfile -t keeper-bench .
#   docker run --rm keeper-bench --config /examples/example.yaml --hosts HOST:PORT \
#       --output - >result.json
# For several machines, see docs/shards.md.

FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/packages.sh scripts/
RUN scripts/packages.sh install build package
COPY . .
RUN make package PACKAGE_DIR=/package

FROM debian:12-slim
COPY --from=build /package /package
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        /package/*.deb ca-certificates \
    && apt-get clean && rm -rf /package /var/lib/apt/lists/*
# The slim image drops what a package puts in /usr/share/doc.
COPY examples /examples
# A number, so that Kubernetes can verify runAsNonRoot. It is Debian's "nobody".
USER 65534:65534
ENTRYPOINT ["keeper-bench"]
CMD ["--help"]
