# Two servers and two more spiders on OpenSearch, PostgreSQL and S3. docs/scaling.md explains it.
# Only the servers are reachable from outside, since OpenSearch runs without its security plug-in.
name: findwell

x-findwell: &findwell
  build: { context: ., args: { EXTRAS: scale } }
  restart: unless-stopped
  stop_grace_period: 60s
  configs: [{ source: settings, target: /etc/findwell.toml }]
  environment: &environment
    FINDWELL_CONFIG: /etc/findwell.toml
    FINDWELL_ADMIN_KEY: ${FINDWELL_ADMIN_KEY:?Set the operator's key in .env}
    PGPASSWORD: &database-password ${DATABASE_PASSWORD:?Set a password for PostgreSQL in .env}
    AWS_SECRET_ACCESS_KEY: &store-password ${STORE_PASSWORD:?Set a password for S3 in .env}
    AWS_ACCESS_KEY_ID: findwell
  depends_on:
    node1: &healthy { condition: service_healthy }
    node2: *healthy
    node3: *healthy
    database: *healthy
    store: *healthy

x-node: &node
  image: opensearchproject/opensearch:3.5.0
  restart: unless-stopped
  environment:
    discovery.seed_hosts: node1,node2,node3
    cluster.initial_cluster_manager_nodes: node1,node2,node3
    OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    DISABLE_SECURITY_PLUGIN: "true"
    DISABLE_INSTALL_DEMO_CONFIG: "true"
  ulimits: { nofile: 65536 }
  healthcheck:
    test: curl -fs 'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=3s'
    interval: 5s
    start_period: 3m

services:
  server1: { <<: *findwell, ports: ["127.0.0.1:4199:4199"] }
  server2: { <<: *findwell, ports: ["127.0.0.1:4200:4199"] }
  spiders:
    <<: *findwell
    command: [crawl, --join]
    deploy: { replicas: 2 }
    environment:
      <<: *environment
      FINDWELL_URL: http://server1:4199,http://server2:4199
    depends_on: { server1: *healthy, server2: *healthy }
    healthcheck: { disable: true }

  node1: { <<: *node, hostname: node1, volumes: ["node1:/usr/share/opensearch/data"] }
  node2: { <<: *node, hostname: node2, volumes: ["node2:/usr/share/opensearch/data"] }
  node3: { <<: *node, hostname: node3, volumes: ["node3:/usr/share/opensearch/data"] }

  database:
    image: postgres:15
    restart: unless-stopped
    environment: { POSTGRES_USER: findwell, POSTGRES_PASSWORD: *database-password }
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: { test: pg_isready -h 127.0.0.1 -U findwell, interval: 5s, start_period: 1m }

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -s3 -dir=/data -volume.max=0 -master.volumeSizeLimitMB=1024 -master.telemetry=false
    environment: { AWS_ACCESS_KEY_ID: findwell, AWS_SECRET_ACCESS_KEY: *store-password }
    volumes: ["store:/data"]
    healthcheck:
      # It also makes the bucket.
      test: >-
        echo s3.bucket.list | weed shell | grep -qw findwell ||
        { echo s3.bucket.create -name findwell | weed shell; false; }
      interval: 10s
      start_period: 2m

configs:
  settings:
    content: |
      [crawl]
      database = "postgresql://findwell@database/findwell"

      [engine]
      url = ["http://node1:9200", "http://node2:9200", "http://node3:9200"]
      shards = 3

      [storage]
      url = "s3://findwell"
      endpoint = "http://store:8333"
      region = "local"

volumes: { node1: {}, node2: {}, node3: {}, database: {}, store: {} }
