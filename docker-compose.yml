# docker compose up --build
#
# Unless ALLOT_ADMIN_KEY is set, the first start prints an admin key once: see
# `docker compose logs api`. The stores are on a network that only the API joins.
services:
  api:
    build: .
    environment:
      DATABASE_URL: postgres://allot:${POSTGRES_PASSWORD:-allot}@postgres:5432/allot?sslmode=disable
      REDIS_URL: redis://redis:6379
      ALLOT_ADMIN_KEY:
      ALLOT_WEBHOOK_ALLOW:
      ALLOT_CORS_ORIGINS:
    ports:
      - "127.0.0.1:${ALLOT_PORT:-8080}:8080"
    networks: [default, stores]
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17-bookworm
    # Until it has log files to reuse, it would otherwise stop all commits to fill each new one with zeros.
    command: [postgres, -c, wal_init_zero=off]
    environment:
      POSTGRES_USER: allot
      # It is also part of DATABASE_URL above, so keep to letters and digits.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-allot}
      POSTGRES_DB: allot
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [stores]
    shm_size: 256m
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=allot, --dbname=allot]
      interval: 2s
      timeout: 5s
      retries: 30
    stop_grace_period: 30s
    restart: unless-stopped

  redis:
    image: redis:7.2-bookworm
    # The read model is rebuilt from Postgres, so nothing is saved.
    command: [redis-server, --save, "", --appendonly, "no"]
    networks: [stores]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      timeout: 5s
      retries: 30
    restart: unless-stopped

networks:
  stores:
    internal: true

volumes:
  postgres:
