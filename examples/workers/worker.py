"""Serves the refund agent's tools, one call at a time. See docs/reference/worker-protocol.md.

BELAY_KEY=$(cat .belay/admin.key) python3 examples/workers/worker.py
"""

import http.client, json, os, sys, threading, time, urllib.error, urllib.request, uuid

URL = os.environ.get("BELAY_URL", "http://127.0.0.1:7420")
KEY = os.environ.get("BELAY_KEY") or sys.exit("Set BELAY_KEY to a key with the role worker.")
TOTALS = {"A-25": 25, "A-4000": 4000, "A-13": 13}


class ToolError(Exception):
    """The tool surely changed nothing."""


class Refused(Exception):
    """Belay would refuse the same request again."""


def lookup_order(args, _lost):
    if args["orderId"] not in TOTALS:
        raise ToolError(f"There is no order {args['orderId']}.")
    return {"orderId": args["orderId"], "total": TOTALS[args["orderId"]]}


def issue_refund(args, lost):
    if args["amount"] > lookup_order(args, lost)["total"]:
        raise ToolError("That is more than the order cost.")
    # From here on, this plays a slow payment service that hangs up on one order.
    if lost.wait(2):
        raise ToolError("Stopped before paying.")
    print("Paid", args["orderId"], flush=True)
    if args["orderId"] == "A-13":
        raise ConnectionError("The payment service hung up.")
    return {"refundId": f"refund-{args['orderId']}", "amount": args["amount"]}


TOOLS = {"lookup_order": lookup_order, "issue_refund": issue_refund}


def post(route, body):
    """Repeats the very same request until Belay answers it."""
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{URL}/v1/tool-calls/{route}", json.dumps(body).encode(), headers)
    while True:
        try:
            with urllib.request.urlopen(request, timeout=body.get("waitSeconds", 0) + 10) as answer:
                return json.load(answer)["items"]
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429:
                raise Refused(error.read().decode()) from None
            print(f"Repeating a {route}: {error}", file=sys.stderr)
            time.sleep(1)


def serve(call):
    lease = {"id": call["id"], "lease": call["lease"]}
    done, lost = threading.Event(), threading.Event()

    def renew():
        try:
            while not done.wait(min(call["leaseSeconds"] / 3, 1)):
                if not post("heartbeat", {"items": [lease]})[0]["held"]:
                    break
        finally:
            lost.set()

    threading.Thread(target=renew, daemon=True).start()
    try:
        result = TOOLS[call["tool"]](call["arguments"], lost)
        post("settle", {"items": [{**lease, "result": result}]})
    except Exception as error:  # Also a result that Belay refused: its effect has happened.
        failure = {"message": str(error), "outcomeUnknown": not isinstance(error, ToolError)}
        post("settle", {"items": [{**lease, "error": failure}]})
    finally:
        done.set()


while True:
    # post() keeps this claimId until it is answered, so a lost answer strands no call.
    claim = {"tools": list(TOOLS), "max": 1, "waitSeconds": 20, "claimId": str(uuid.uuid4())}
    for claimed in post("claim", claim):
        serve(claimed)
