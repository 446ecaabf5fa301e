# Needs POSTGRES_PASSWORD and DJANGO_SECRET_KEY, in the environment or in .env. See docs/operations.md.
x-app: &app
  build: .
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://memory@db/memory
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    DJANGO_SECRET_KEY: ${DJANGO_SECRET_KEY:?set DJANGO_SECRET_KEY}
    CELERY_BROKER_URL: redis://redis:6379/0
    MEMORY_HTTPS: ${MEMORY_HTTPS:-true}
  volumes:
    - app:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  db:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - db:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "memory"]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

  migrate:
    <<: *app
    restart: "no"
    command: python manage.py migrate --no-input
    depends_on:
      db:
        condition: service_healthy

  web:
    <<: *app
    command: python manage.py memory_serve --host 0.0.0.0 --port 8000 --no-upkeep
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://localhost:8000/api/v1/healthz')"]
      interval: 10s
      start_period: 120s

  worker:
    <<: *app
    command: celery -A project worker --concurrency 2
    healthcheck:
      test: ["CMD-SHELL", "celery -A project inspect ping -d celery@$$HOSTNAME"]
      interval: 60s
      timeout: 30s

  beat:
    <<: *app
    command: celery -A project beat

volumes:
  app:
  db:
