"""Benchmarks. Each runs as `python -m bench.NAME` and compares figures taken in one run.

They share these parts:

- `corpus`: seven Debian documentation sites, as folders and as `Pages` records;
- `sites`: folders served on loopback by nginx;
- `applications`: a Docsify manual and a Vue application, with their libraries from npm;
- `findwell_server` and `opensearch_server`: real servers on free loopback ports;
- `simulated_spider` and `delaying_proxy`: work on the crawl state alone, and a distant database;
- `queries` and `load`: seeded queries, and clients that replay them and check every answer;
- `contenders`: Findwell and OpenSearch behind one interface;
- `profiles`: a server's processor time by language, and the heap that it allocates;
- `report`: tables of figures with their spread.

docs/performance.md gives the method of `speed`, `scale`, `facets` and `readers`, and
docs/scaling.md that of `on_opensearch` and `cluster`.
"""
