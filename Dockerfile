# A glibc image, since sodium-native comes as a prebuilt binary.
FROM node:26-trixie-slim AS base
WORKDIR /app
COPY package.json package-lock.json ./

FROM base AS build
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build

FROM base AS dependencies
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM base
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY LICENSE ./
COPY conformance conformance
# The service can write its store, and not its own code, whatever the modes in the clone were.
RUN chmod -R a+rX,go-w package.json conformance \
  && ln -s /app/dist/cli/main.js /usr/local/bin/warranto \
  && install -d -o node -g node -m 700 /var/lib/warranto
ENV NODE_ENV=production
USER node
# Mount the configuration's folder here, where every command looks for warranto.yaml.
WORKDIR /etc/warranto
# For `store: sqlite:/var/lib/warranto/warranto.db`.
VOLUME /var/lib/warranto
EXPOSE 8470
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8470/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# No shell stands between, so SIGTERM and SIGHUP reach Node.
ENTRYPOINT ["warranto"]
CMD ["serve", "--host", "0.0.0.0"]
