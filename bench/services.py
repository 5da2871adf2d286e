"""`python -m bench.services`: fetches OpenSearch and SeaweedFS, so that their tests run."""

from bench import opensearch_server, seaweed_server

if __name__ == "__main__":
    opensearch_server.install()
    seaweed_server.install()
