package dev.stayline.protocol;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The stable error codes, each with its HTTP status. */
public enum ErrorCode {
  PARSE_ERROR(400),
  INVALID_REQUEST(400),
  INVALID_PARAMS(400),
  NEEDS_CONNECTION(400),
  UNAUTHENTICATED(401),
  /** The token is good, but its device is stopped until an owner reinstates it. */
  SUSPENDED(401),
  INVALID_CODE(401),
  FORBIDDEN(403),
  NOT_AVAILABLE(403),
  OUTSIDE_WORKSPACE(403),
  WRONG_ORIGIN(403),
  WRONG_HOST(403),
  NOT_FOUND(404),
  UNKNOWN_CHANNEL(404),
  UNKNOWN_METHOD(404),
  METHOD_NOT_ALLOWED(405),
  NOT_ACCEPTABLE(406),
  UNSUPPORTED_MEDIA_TYPE(415),
  ALREADY_EXISTS(409),
  ALREADY_ANSWERED(409),
  VERSION_CONFLICT(409),
  SESSION_CLOSED(409),
  SESSION_BUSY(409),
  BOUND_REACHED(409),
  CANNOT_RESTORE(409),
  CANCELLED(409),
  NOT_OWNED(409),
  NOT_ATTACHED(409),
  PROMPT_PENDING(409),
  CHANNEL_REFUSED(409),
  CHANNEL_CLOSED(409),
  READ_ONLY(403),
  NOT_A_FILE(409),
  NOT_A_REPOSITORY(409),
  GIT_FAILED(409),
  WORKTREE_DIRTY(409),
  CLEANUP_FAILED(409),
  TERMINAL_ENDED(409),
  TERMINAL_UNAVAILABLE(503),
  MERGE_CONFLICT(409),
  PUSH_REJECTED(409),
  FORGE_FAILED(502),
  SESSION_ARCHIVED(409),
  CHECKSUM_MISMATCH(409),
  RANGE_NOT_SATISFIABLE(416),
  TIMEOUT(504),
  ENOENT(404),
  EACCES(403),
  EEXIST(409),
  EISDIR(409),
  ENOTDIR(409),
  ELOOP(409),
  ENAMETOOLONG(400),
  EROFS(403),
  ENOSPC(507),
  EIO(500),
  TOO_LARGE(413),
  QUEUE_FULL(429),
  RATE_LIMITED(429),
  TOO_MANY_AGENTS(429),
  INTERNAL(500),
  AGENT_UNAVAILABLE(502),
  AGENT_EXITED(502),
  AGENT_ERROR(502),
  AUTH_REQUIRED(502),
  PROVIDER_FAILED(502),
  NO_VOICE(409),
  NO_SANDBOX(409),
  /** Not 429 or 403, which make agents try again or ask for a login. */
  BUDGET_SPENT(400),
  BAD_GRANT(403),
  BAD_RECEIPT(400),
  ROOM_CLOSED(409),
  ROOM_FULL(429),
  NO_RELAY(503),
  NOT_LOCAL(403),
  NO_STACK(409),
  STALE_PROGRAM(409),
  MODULE_UNAVAILABLE(503),
  STORAGE_FAILED(503),
  STOPPING(503),
  HOST_UNREACHABLE(503),
  HOST_DRAINING(503),
  CONNECTION_LOST(503),
  UNREACHABLE(503),
  UNTRUSTED_CERTIFICATE(503),
  AGENT_TIMEOUT(504);

  private final int httpStatus;

  ErrorCode(int httpStatus) {
    this.httpStatus = httpStatus;
  }

  public int httpStatus() {
    return httpStatus;
  }

  /**
   * Returns the code as it is written on the wire, such as {@code not-found}. A file's error keeps
   * its errno name.
   */
  public String code() {
    return name().startsWith("E") && !name().contains("_")
        ? name()
        : name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Finds a code by its wire form. A newer gateway may use one that is not listed here. */
  public static Optional<ErrorCode> of(String code) {
    return Arrays.stream(values()).filter(known -> known.code().equals(code)).findFirst();
  }

  /** Returns a failure whose message names the cause and what to try. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of every client.
  public StaylineException because(String format, @Nullable Object... arguments) {
    return new StaylineException(new Failure(code(), format.formatted(arguments), null));
  }
}
