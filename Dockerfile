# One image for the four services and the command line. Its Postgres client must be no older than the server.
ARG NODE_IMAGE=node:26-trixie-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/bursar
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit
COPY . .
RUN npm run --silent build \
  && npm prune --omit=dev --ignore-scripts --no-audit \
  && find packages services -type f ! -name '*.sh' -delete \
  && find packages services -type d -empty -delete

FROM ${NODE_IMAGE}
RUN apt-get update \
  && apt-get install -y --no-install-recommends acl btrfs-progs e2fsprogs mount postgresql-client xfsprogs \
  && rm -rf /var/lib/apt/lists/* \
  && groupadd --system --gid 864 bursar \
  && useradd --system --uid 864 --gid 864 --no-create-home --shell /usr/sbin/nologin bursar \
  && install -d -m 711 /var/lib/bursar \
  && ln -s /opt/bursar/bin/bursar.js /usr/local/bin/bursar
COPY --from=build /opt/bursar /opt/bursar
ENV BURSAR_DIR=/var/lib/bursar BURSAR_LISTEN=http://0.0.0.0:8640 MALLOC_MMAP_THRESHOLD_=131072
USER bursar
HEALTHCHECK --interval=5s --timeout=5s --start-period=120s CMD ["bash", "/opt/bursar/infra/docker/is-ready.sh"]
ENTRYPOINT ["bursar"]
