# From the repository's root: docker build -f infra/Dockerfile -t agent-outbox .
FROM node:24-bookworm-slim AS build
WORKDIR /build
COPY . .
RUN npm ci --ignore-scripts && npm run build
# The workspaces are in the bundle now.
RUN npm ci --ignore-scripts --omit=dev --workspaces=false

FROM node:24-bookworm-slim
WORKDIR /opt/outbox
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/package.json /build/LICENSE ./
COPY --from=build /build/bin bin
COPY --from=build /build/dist dist
# The code stays root's, and is readable whatever the checkout's umask was.
RUN chmod -R a+rX package.json bin dist \
 && ln -s /opt/outbox/bin/outbox.js /usr/local/bin/outbox \
 && install -d -m 700 -o 1000 -g 1000 /var/lib/outbox
ENV NODE_ENV=production OUTBOX_HOME=/var/lib/outbox OUTBOX_HOST=0.0.0.0
# The base image's `node`, by number so that a runtime can tell that it is not root.
USER 1000:1000
EXPOSE 7480
CMD ["outbox", "--help"]
