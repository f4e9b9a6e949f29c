# A small cluster: see docs/guides/cluster.md.
x-orbweave: &orbweave
  build: { context: ., args: [WITH_CHROMIUM] }
  init: true
  restart: unless-stopped
  volumes: ["home:/data"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # For what has no line below, such as ORBWEAVE_CREDENTIAL_<NAME> and https_proxy.
  env_file: [{ path: .env, required: false }]
  environment:
    DATABASE_URL: postgres://orbweave:${POSTGRES_PASSWORD:?}@postgres/orbweave
    REDIS_URL: redis://redis:6379/0
    ORBWEAVE_SECRET_KEY: ${ORBWEAVE_SECRET_KEY:?}
    # A proxy on the host reaches the published port from the network's gateway, and not from 127.0.0.1.
    ORBWEAVE_TRUSTED_PROXY: ${ORBWEAVE_TRUSTED_PROXY:-${SUBNET:-172.16.88}.1}
    # A name with no value is passed on from your shell, or from .env.
    OPENSEARCH_URL:
    ORBWEAVE_OPENSEARCH_SHARDS:
    ORBWEAVE_OPENSEARCH_REPLICAS:
    ORBWEAVE_OPENSEARCH_CA_FILE:
    ORBWEAVE_PUBLIC_URL:
    ORBWEAVE_ALLOWED_HOSTS:
    ORBWEAVE_EMBED_ORIGINS:
    ORBWEAVE_LOGIN_REQUIRED:
    ORBWEAVE_SIGNUP:
    ORBWEAVE_USER_HEADER:
    ORBWEAVE_GROUPS_HEADER:
    ORBWEAVE_OIDC_ISSUER:
    ORBWEAVE_OIDC_CLIENT_ID:
    ORBWEAVE_OIDC_CLIENT_SECRET:
    ORBWEAVE_OIDC_GROUPS_CLAIM:
    ORBWEAVE_OIDC_ALLOW:
    ORBWEAVE_NAME:
    ORBWEAVE_LOGO:
    ORBWEAVE_RATE_LIMITS:
    ORBWEAVE_PAGES_PER_WORD:
    ORBWEAVE_RANK_WEIGHTS:
    ORBWEAVE_SEARCH_WEIGHTS:
    ORBWEAVE_QUERY_LOG:
    ORBWEAVE_QUERY_LOG_DAYS:
    ORBWEAVE_EMBEDDINGS:
    ORBWEAVE_EMBEDDINGS_MODEL:
    ORBWEAVE_EMBEDDINGS_KEY:
    ORBWEAVE_EMBEDDINGS_LANGUAGES:
    ORBWEAVE_EMBEDDINGS_QUERY_PREFIX:
    ORBWEAVE_EMBEDDINGS_PASSAGE_PREFIX:
    ORBWEAVE_CROSS_ENCODER:
    ORBWEAVE_LLM:
    ORBWEAVE_LLM_MODEL:
    ORBWEAVE_LLM_KEY:
    ORBWEAVE_LLM_SECONDS:
    ORBWEAVE_FOLDERS:
    ORBWEAVE_ALLOWED_NETWORKS:
    ORBWEAVE_REVISIT_MIN_SECONDS:
    ORBWEAVE_REVISIT_MAX_SECONDS:
    ORBWEAVE_CRAWLS_AT_ONCE:
    ORBWEAVE_LOOKUPS_AT_ONCE:
    ORBWEAVE_LOOKUP_QUEUE:
    ORBWEAVE_LOOKUP_PAGES_PER_SITE:
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  web:
    <<: *orbweave
    command: serve --host 0.0.0.0 --no-crawls --processes ${WEB_PROCESSES:-2}
    # Whatever reaches this port is trusted as the proxy, so keep it on 127.0.0.1.
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *orbweave
    command: worker
    # Docker's seccomp filter then lets Chromium make its sandbox. The image's user is not root, so no process holds them.
    cap_add: [SYS_ADMIN, SYS_CHROOT]
    deploy: { replicas: "${WORKERS:-2}" }

  migrate:
    <<: *orbweave
    command: migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: pgvector/pgvector:pg15
    restart: unless-stopped
    command: postgres -c max_connections=${POSTGRES_CONNECTIONS:-200}
    shm_size: 256mb
    environment:
      POSTGRES_USER: orbweave
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username orbweave
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]

networks:
  default:
    ipam:
      config: [{ subnet: "${SUBNET:-172.16.88}.0/24", gateway: "${SUBNET:-172.16.88}.1" }]

volumes:
  database:
  home:
