package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations that add, list and revoke devices. */
@OperationGroup.Listed(as = "access")
public final class AccessOperations implements OperationGroup {
  public static final Operation<CreatePairing, PairingCode> CREATE_PAIRING =
      new Operation<>(
          "pairing.create",
          Role.OWNER,
          CreatePairing.class,
          PairingCode.class,
          "Makes a code that pairs one device, and a link that holds it. The default role is driver. With `sameMachine`, the link is for a browser beside the gateway.");
  public static final Operation<PairingRef, PairingProgress> PAIRING =
      new Operation<>(
          "pairing.get",
          Role.OWNER,
          PairingRef.class,
          PairingProgress.class,
          "Says whether a code still `waits`, or names the device that has used it.");

  public static final Operation<RedeemPairing, IssuedToken> REDEEM =
      new Operation<>(
              "pairing.redeem",
              Role.OBSERVER,
              RedeemPairing.class,
              IssuedToken.class,
              "Exchanges a pairing code for a new device and its token. Over HTTP it needs no token.")
          .openTo(Guests.ANYONE);

  public static final Operation<CreateShare, ShareLink> SHARE =
      new Operation<>(
          "share.create",
          Role.OWNER,
          CreateShare.class,
          ShareLink.class,
          "Makes a device that is tied to one session, as an observer (the default) or a driver, and a link that holds its token. It expires after `seconds`: a day by default, and at most 30 days.");

  public static final Operation<ListDevices, DeviceList> DEVICES =
      new Operation<>(
          "device.list",
          Role.OWNER,
          ListDevices.class,
          DeviceList.class,
          "Lists devices, tokens and share links, oldest first. With `all`, also those that are revoked or have expired.");

  public static final Operation<RevokeDevice, Revocation> REVOKE =
      new Operation<>(
          "device.revoke",
          Role.OWNER,
          RevokeDevice.class,
          Revocation.class,
          "Ends a device's token, connections and leases at once, with the devices, share links and pairing codes that it made, and their waiting prompts and `allow` rules. With `dryRun`, only lists these.");

  public static final Operation<ReinstateDevice, DeviceList> REINSTATE =
      new Operation<>(
          "device.reinstate",
          Role.OWNER,
          ReinstateDevice.class,
          DeviceList.class,
          "Gives access back to a device that was suspended after a restore or a loss of commits, and returns the device.");

  public static final Operation<RenewToken, IssuedToken> RENEW =
      new Operation<>(
              "device.renew",
              Role.OBSERVER,
              RenewToken.class,
              IssuedToken.class,
              "Trades the token in a cookie of Stayline 0.1.0 for one that was never in a cookie. The web app calls it, and over HTTP it needs no token.")
          .openTo(Guests.ANYONE);

  public static final Operation<None, None> LEAVE =
      new Operation<>(
          "device.leave",
          Role.OBSERVER,
          None.class,
          None.class,
          "Ends the caller's own token and unused pairing codes. Its prompts, its rules and the devices that it made stay.");

  public static final Operation<ReadAudit, AuditPage> AUDIT =
      new Operation<>(
          "audit.list",
          Role.OWNER,
          ReadAudit.class,
          AuditPage.class,
          "Lists pairings, revocations, claims, approvals and changes of policy, newest first. Pass the last `id` as `before` for the next page.");

  /** The first message on a WebSocket at {@code /rpc}, with {@link Ready}. */
  public static final String READY = "gateway.ready";

  private static final int MAX_SHARE_SECONDS = 30 * 24 * 3600;

  private AccessOperations() {}

  /** Who the connection is. Only a share link has a {@code sessionId}. */
  public record Ready(
      String version, String deviceId, String name, Role role, @Nullable String sessionId) {}

  public record CreatePairing(@Nullable Role role, @Nullable Boolean sameMachine) {
    public CreatePairing(@Nullable Role role) {
      this(role, null);
    }
  }

  public record PairingCode(
      String code, String url, String expiresAt, Role role, String pairingId) {}

  public record PairingRef(String pairingId) {}

  public record PairingProgress(boolean waits, @Nullable String deviceName) {}

  /** The kind is a word of the device's choosing, such as {@code phone}. */
  public record RedeemPairing(String code, String name, @Nullable String kind) {
    public RedeemPairing {
      checkName(name);
      if (kind != null && !kind.matches("[a-z][a-z0-9-]{0,31}")) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'kind' must be a lower-case word, such as cli, browser or phone");
      }
    }
  }

  public record CreateShare(
      String sessionId, @Nullable Role role, @Nullable Integer seconds, @Nullable String name) {
    public CreateShare {
      if (name != null) {
        checkName(name);
      }
      if (role == Role.OWNER) {
        throw ErrorCode.INVALID_PARAMS.because("A share link's 'role' is observer or driver");
      }
      if (seconds != null && (seconds < 1 || seconds > MAX_SHARE_SECONDS)) {
        throw ErrorCode.INVALID_PARAMS.because("A share link lasts from 1 second to 30 days");
      }
    }
  }

  public record ShareLink(String deviceId, String token, String url, String expiresAt, Role role) {}

  public record ListDevices(@Nullable Boolean all) {}

  public record DeviceList(List<DeviceInfo> devices) {}

  /**
   * A device.
   *
   * @param lastSeenAt right to within ten minutes
   * @param active false once it is revoked or has expired
   * @param suspended whether its token is refused until an owner reinstates it
   * @param connections how many lasting connections it has now
   */
  public record DeviceInfo(
      String deviceId,
      String name,
      String kind,
      Role role,
      @Nullable String sessionId,
      String createdAt,
      String createdBy,
      @Nullable String expiresAt,
      @Nullable String revokedAt,
      @Nullable String lastSeenAt,
      boolean active,
      boolean suspended,
      int connections) {}

  public record RevokeDevice(String deviceId, @Nullable Boolean dryRun) {
    public RevokeDevice(String deviceId) {
      this(deviceId, null);
    }
  }

  /**
   * What goes with a revoked device.
   *
   * @param devices the other devices and share links
   * @param pairingCodes how many unused codes
   * @param keptRules their {@code deny} and {@code ask} rules, which stay, since an agent could do
   *     more without them
   */
  public record Revocation(
      List<DeviceInfo> devices,
      int pairingCodes,
      List<RevokedPrompt> prompts,
      List<DeviceRule> rules,
      List<DeviceRule> keptRules) {}

  /** A prompt that its agent has not been given. The text is its first 200 characters. */
  public record RevokedPrompt(String sessionId, String submissionId, String text) {}

  /** A rule of one session, or with no {@code sessionId} of the gateway. */
  public record DeviceRule(@Nullable String sessionId, Rule rule) {}

  public record ReinstateDevice(String deviceId) {}

  /** The nonce is random text of the caller's, which it repeats if it gets no answer. */
  public record RenewToken(String token, String deviceId, String nonce) {
    public RenewToken {
      if (nonce.length() < 32 || nonce.length() > 128) {
        throw ErrorCode.INVALID_PARAMS.because("'nonce' must be 32 to 128 characters");
      }
    }

    @Override
    public String toString() {
      return "a renewal of " + deviceId;
    }
  }

  public record ReadAudit(
      @Nullable Long before, @Nullable Integer limit, @Nullable String sessionId) {}

  public record AuditPage(List<AuditEntry> entries, boolean more) {}

  /**
   * Something that a device did.
   *
   * @param address where it came from, if that was recorded
   * @param deviceId the device that it was done to
   */
  public record AuditEntry(
      long id,
      String at,
      String action,
      String by,
      String byName,
      @Nullable String address,
      @Nullable String deviceId,
      @Nullable String sessionId,
      String detail) {}

  static void checkName(String name) {
    if (OneLine.of(name).isEmpty()
        || name.length() > 100
        || name.chars().anyMatch(Character::isISOControl)) {
      throw ErrorCode.INVALID_PARAMS.because("'name' must be 1 to 100 characters, on one line");
    }
  }
}
