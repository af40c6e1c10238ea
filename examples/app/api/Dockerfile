ARG BASE=node:24-slim
FROM $BASE
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev
COPY migrations migrations
COPY server.ts migrate.ts ./
USER 1000
CMD ["node", "server.ts"]
