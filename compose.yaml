# The server with PostgreSQL: DB_PASSWORD=... docker compose up
services:
  arena:
    build:
      context: .
      args:
        EXTRAS: ${EXTRAS:-serve}
    environment:
      LONGGAME_DB: postgresql://longgame@database/longgame
      PGPASSWORD: ${DB_PASSWORD:?Choose a DB_PASSWORD}
      LONGGAME_TOKEN:
    ports:
      - ${ADDRESS:-127.0.0.1}:8000:8000
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: longgame
      POSTGRES_PASSWORD: ${DB_PASSWORD:?Choose a DB_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "longgame"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
