# A local stack: `docker compose up --build`. It has no authentication and a
# fixed database password, so every port is published on loopback only.
#
#   Temporal  localhost:7233
#   Web UI    http://localhost:8233
#   Metrics   http://localhost:9464/metrics
#   Fixture   http://localhost:8901 (the worker reaches it as http://fixture:8901)
name: pollkeeper

x-probe: &probe
  interval: 3s
  timeout: 3s
  retries: 40

x-setup-job: &setup-job
  image: temporalio/admin-tools:1.32.1
  restart: on-failure:5
  entrypoint: [/bin/sh]
  volumes:
    - ./deploy:/deploy:ro

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: temporal
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *probe
      # Over TCP, because the image's first-run server listens on a socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]

  schema:
    <<: *setup-job
    command: [/deploy/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: temporal
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: temporal
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamicconfig.yaml
      LOG_LEVEL: warn
    volumes:
      - ./deploy:/deploy:ro
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      schema: {condition: service_completed_successfully}

  namespace:
    <<: *setup-job
    command: [/deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: {condition: service_healthy}

  ui:
    image: temporalio/ui:2.54.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
    depends_on:
      temporal: {condition: service_healthy}

  worker:
    build: {context: ., target: worker}
    restart: unless-stopped
    command: [--config, /deploy/worker.yaml, --listen, ":9464", --log-format, json]
    environment:
      DATABASE_URL: postgres://temporal:temporal@postgres/pollkeeper?sslmode=disable
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./deploy:/deploy:ro
    ports:
      - 127.0.0.1:9464:9464
    healthcheck:
      <<: *probe
      test: [CMD, worker, --check-ready, "127.0.0.1:9464"]
    depends_on:
      namespace: {condition: service_completed_successfully}

  fixture:
    build: {context: ., target: fixture}
    restart: unless-stopped
    ports:
      - 127.0.0.1:8901:8901
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8901/healthz"]

volumes:
  postgres:
