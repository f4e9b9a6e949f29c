# Moves the index into OpenSearch, and the vectors into pgvector: see docs/guides/cluster.md.
x-with-opensearch: &with-opensearch
  environment:
    OPENSEARCH_URL: http://opensearch:9200/orbweave
  depends_on:
    opensearch: { condition: service_healthy }

services:
  web: *with-opensearch
  worker: *with-opensearch
  migrate: *with-opensearch

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms${OPENSEARCH_HEAP:-1g} -Xmx${OPENSEARCH_HEAP:-1g}
      # It asks for no password, so its port must stay unpublished.
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    ulimits:
      nofile: 65536
    volumes: ["index:/usr/share/opensearch/data"]
    healthcheck:
      test: curl --fail --silent 'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s'
      interval: 5s
      retries: 60

volumes:
  index:
