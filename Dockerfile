FROM node:24-bookworm-slim AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
# The clouds' packages and Qdrant's client come too. The build has copied all that is used of pdf.js.
# --omit alone would keep the bundled packages, since the lock file has them as the projects' dependencies.
RUN npm pkg delete devDependencies peerDependenciesMeta peerDependencies.@huggingface/transformers \
    && npm ci --omit=dev --workspaces=false --ignore-scripts \
    && rm -rf node_modules/pdfjs-dist node_modules/@napi-rs/canvas*

FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --include=dev --workspaces=false --ignore-scripts
COPY . .
RUN node tools/package/code.mjs \
    && mkdir bin \
    && ln -s ../dist/esm/apps/cli/src/main.js bin/belay

# Every service is this image with another argument. Root owns its files, and it writes none.
FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=dependencies /app/ ./
COPY --from=build /src/dist/esm/ dist/esm/
COPY --from=build /src/bin/ bin/
ENV NODE_ENV=production PATH=/app/bin:$PATH
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 7420
ENTRYPOINT ["belay"]
CMD ["serve", "all"]
