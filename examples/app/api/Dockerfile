ARG BASE=node:26-slim
FROM $BASE
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev
COPY migrations migrations
COPY server.ts migrate.ts ./
USER 1000
CMD ["node", "server.ts"]
