# From the root of the checkout: docker build -f infra/Dockerfile -t kube-sluice .
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && rm -r dist/lambda

# The bundle holds its libraries, so the image needs no node_modules.
FROM node:24-slim
COPY --from=build /source/package.json /source/LICENSE /opt/sluice/
COPY --from=build /source/dist /opt/sluice/dist
RUN ln -s /opt/sluice/dist/sluice.js /usr/local/bin/sluice
# On a large machine, Node 24 would take 90 MiB more for young objects and run no faster.
ENV NODE_OPTIONS=--max-semi-space-size=16
USER 1000:1000
ENTRYPOINT ["sluice"]
CMD ["run"]
