// Serves the refund agent's tools, one call at a time. See docs/reference/worker-protocol.md.
// Java has no JSON, so JARS is a folder with jackson-databind, -core and -annotations 2.x.
//
// BELAY_KEY=$(cat .belay/admin.key) java -cp "$JARS/*" examples/workers/Worker.java

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;

public class Worker {
  static final String URL = System.getenv().getOrDefault("BELAY_URL", "http://127.0.0.1:7420");
  static final String KEY = System.getenv("BELAY_KEY");
  static final ObjectMapper JSON = new ObjectMapper();
  static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  static final Map<String, Integer> TOTALS = Map.of("A-25", 25, "A-4000", 4000, "A-13", 13);
  static final Map<String, Tool> TOOLS =
      Map.of("lookup_order", Worker::lookupOrder, "issue_refund", Worker::issueRefund);

  interface Tool {
    Object run(JsonNode args, CountDownLatch lost) throws Exception;
  }

  /** The tool surely changed nothing. */
  static class ToolError extends Exception {
    ToolError(String message) {
      super(message);
    }
  }

  static int totalOf(String orderId) throws ToolError {
    if (!TOTALS.containsKey(orderId)) throw new ToolError("There is no order " + orderId + ".");
    return TOTALS.get(orderId);
  }

  static Object lookupOrder(JsonNode args, CountDownLatch lost) throws ToolError {
    var orderId = args.get("orderId").asText();
    return Map.of("orderId", orderId, "total", totalOf(orderId));
  }

  static Object issueRefund(JsonNode args, CountDownLatch lost) throws Exception {
    var orderId = args.get("orderId").asText();
    if (args.get("amount").asDouble() > totalOf(orderId))
      throw new ToolError("That is more than the order cost.");
    // From here on, this plays a slow payment service that hangs up on one order.
    if (lost.await(2, SECONDS)) throw new ToolError("Stopped before paying.");
    System.out.println("Paid " + orderId);
    if (orderId.equals("A-13")) throw new IOException("The payment service hung up.");
    return Map.of("refundId", "refund-" + orderId, "amount", args.get("amount"));
  }

  /** Repeats the very same request until Belay answers it. */
  static JsonNode post(String route, Object body) throws Exception {
    var request =
        HttpRequest.newBuilder(URI.create(URL + "/v1/tool-calls/" + route))
            .headers("Authorization", "Bearer " + KEY, "Content-Type", "application/json")
            .timeout(Duration.ofSeconds(route.equals("claim") ? 30 : 10))
            .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)))
            .build();
    while (true) {
      try {
        var answer = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
        if (answer.statusCode() == 200) return JSON.readTree(answer.body()).get("items");
        if (answer.statusCode() < 500 && answer.statusCode() != 429)
          throw new IllegalStateException(answer.body());
        throw new IOException("status " + answer.statusCode());
      } catch (IOException error) {
        System.err.println("Repeating a " + route + ": " + error);
        Thread.sleep(1000);
      }
    }
  }

  static void renew(JsonNode call, CountDownLatch done, CountDownLatch lost) {
    var body = Map.of("items", List.of(Map.of("id", call.get("id"), "lease", call.get("lease"))));
    var pause = (long) Math.min(call.get("leaseSeconds").asDouble() * 1000 / 3, 1000);
    try {
      while (!done.await(pause, MILLISECONDS))
        if (!post("heartbeat", body).get(0).get("held").asBoolean()) break;
    } catch (Exception error) {
      error.printStackTrace();
    }
    lost.countDown();
  }

  static void settle(JsonNode call, String field, Object outcome) throws Exception {
    var item = JSON.createObjectNode().putPOJO(field, outcome);
    item.putPOJO("id", call.get("id")).putPOJO("lease", call.get("lease"));
    post("settle", Map.of("items", List.of(item)));
  }

  static void serve(JsonNode call) throws Exception {
    CountDownLatch done = new CountDownLatch(1), lost = new CountDownLatch(1);
    new Thread(() -> renew(call, done, lost)).start();
    try {
      settle(call, "result", TOOLS.get(call.get("tool").asText()).run(call.get("arguments"), lost));
    } catch (Exception error) { // Also a result that Belay refused: its effect has happened.
      var message = Objects.toString(error.getMessage(), error.toString());
      var isUnknown = !(error instanceof ToolError);
      settle(call, "error", Map.of("message", message, "outcomeUnknown", isUnknown));
    } finally {
      done.countDown();
    }
  }

  public static void main(String[] args) throws Exception {
    Objects.requireNonNull(KEY, "Set BELAY_KEY to a key with the role worker.");
    while (true) {
      // post() keeps this claimId until it is answered, so a lost answer strands no call.
      var claimId = UUID.randomUUID().toString();
      var claim = Map.of("tools", TOOLS.keySet(), "max", 1, "waitSeconds", 20, "claimId", claimId);
      for (var call : post("claim", claim)) serve(call);
    }
  }
}
