package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** HTTP over a plain socket, so that a test can send any header. */
public record Web(Rig rig) {
  public record Reply(int status, String head, String body) {
    public JsonNode json() {
      return Json.MAPPER.readTree(body);
    }

    /** Returns the problem's code, or else the status. */
    public String code() {
      return status < 400 ? Integer.toString(status) : json().path("code").stringValue();
    }
  }

  public static final String UPGRADE =
      "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";

  public static String bearer(String token) {
    return token == null ? "Accept: */*" : "Authorization: Bearer " + token;
  }

  public Socket socket() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), URI.create(rig.gateway().url()).getPort());
  }

  /** Single quotes in the parameters stand for double ones. */
  public Reply call(String operation, String params, String... headers) throws IOException {
    return send("POST /api/v1/" + operation, params.replace('\'', '"'), headers);
  }

  public Reply send(String methodAndPath, String body, String... headers) throws IOException {
    try (Socket socket = socket()) {
      String given = Stream.of(headers).map(header -> header + "\r\n").collect(joining());
      String host = given.contains("Host:") ? "" : "Host: 127.0.0.1:" + socket.getPort() + "\r\n";
      socket
          .getOutputStream()
          .write(
              "%s HTTP/1.1\r\n%s%sContent-Length: %d\r\n\r\n%s"
                  .formatted(methodAndPath, host, given, body.getBytes(UTF_8).length, body)
                  .getBytes(UTF_8));
      return read(new BufferedInputStream(socket.getInputStream()));
    }
  }

  public static Reply read(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (!head.toString().endsWith("\r\n\r\n")) {
      head.append((char) new DataInputStream(in).readUnsignedByte());
    }
    Matcher length = Pattern.compile("content-length: (\\d+)").matcher(head);
    return new Reply(
        Integer.parseInt(head.substring(9, 12)),
        head.toString(),
        new String(in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0), UTF_8));
  }
}
