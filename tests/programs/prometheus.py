"""What dashboard.bats needs around a Prometheus of its own.

prometheus.py serve FILE           serves the file as node_exporter would, and prints its port
prometheus.py query PORT QUERY     prints the result of a query
prometheus.py panels PORT FILE     prints that of each panel and variable of a dashboard
prometheus.py alerts PORT          prints the health and the state of each rule
"""

import json
import re
import sys
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

# What Grafana would put in
VARIABLES = {"$instance": ".*", "$rule": ".*", "$__rate_interval": "1m", "$__range": "1h"}


class Exporter(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            text = Path(sys.argv[2]).read_bytes()
        except FileNotFoundError:
            text = b""
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


def ask(path, **parameters):
    url = f"http://127.0.0.1:{sys.argv[2]}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return json.load(reply)["data"]


def query(text):
    for name, value in VARIABLES.items():
        text = text.replace(name, value)
    if found := re.fullmatch(r"label_values\((.*), (\w+)\)", text):
        text = f"group by ({found[2]}) ({found[1]})"
    rows = ask("query", query=text)["result"]
    return [{**row["metric"], "value": float(row["value"][1])} for row in rows]


def panels(path):
    dashboard = json.loads(Path(path).read_text())
    variables = [each for each in dashboard["templating"]["list"] if each["type"] == "query"]
    return {each["name"]: query(each["query"]) for each in variables} | {
        panel["title"]: [row for target in panel["targets"] for row in query(target["expr"])]
        for panel in dashboard["panels"]
    }


match sys.argv[1]:
    case "serve":
        server = HTTPServer(("127.0.0.1", 0), Exporter)
        print(server.server_port, flush=True)
        server.serve_forever()
    case "query":
        print(json.dumps(query(sys.argv[3])))
    case "panels":
        print(json.dumps(panels(sys.argv[3])))
    case "alerts":
        rules = [rule for group in ask("rules")["groups"] for rule in group["rules"]]
        print(json.dumps({r["name"]: r["state"] if r["health"] == "ok" else None for r in rules}))
